// The metadata, IL and field data of a module that Reflection.Emit builds.
//
// Its tables and heaps have the format of an image, with every index four bytes wide, so rows are read by the same code
// and without a lock. Writers take a lock and only append, or overwrite one cell. What outgrows its block is copied to
// a larger one, and the old block stays until the module goes: no name, blob or list that a reader holds is ever
// invalidated. The address of a block is published before the count that needs it.
//
// Rows arrive in any order, so the lists of members in TypeDef and MethodDef rows are unused. Each row is entered in a
// list of its owner instead. An "RVA" is the number of a method body or of a field's data.
#pragma once

#include <initializer_list>
#include <map>
#include <memory_resource>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "metadata/assembly_name.h"
#include "metadata/metadata.h"
#include "metadata/method_body.h"
#include "support/mutex.h"

namespace hearth::metadata {

class DynamicMetadata final : public Metadata {
 public:
  // The value of a column. Its kind in the schema says whether a number is a token.
  struct Cell {
    Cell(u32 value) : number(value) {}  // NOLINT(google-explicit-constructor)
    Cell(Blob value) : bytes(value) {}  // NOLINT(google-explicit-constructor)
    Cell(std::string_view text);        // NOLINT(google-explicit-constructor)

    u32 number = 0;
    Blob bytes;
  };
  using Cells = std::initializer_list<Cell>;

  DynamicMetadata(const AssemblyName& name, u32 hashAlgorithm);

  TokenList rowsOwnedBy(Table table, Token owner) const override;
  Token ownerOf(Token member) const override;
  Token findType(std::string_view nameSpace, std::string_view name, Token enclosing) const override;

  // These raise Argument for a token that does not fit its column, and InvalidOperation when a table is full.
  Token addType(TypeName name, u32 flags, Token parent, Token enclosing);
  // A Field, MethodDef, Param, Property or Event.
  Token addMember(Table table, Token owner, Cells cells);
  // A row that names its owner in a column, such as a CustomAttribute.
  Token addOwned(Table table, Cells cells);
  // The same for a table in which an owner has one row at most. It replaces the row that the owner has.
  void setOwned(Table table, Cells cells);
  // A reference, a specification or a signature. An equal row is used again.
  Token intern(Table table, Cells cells);
  Token addAssemblyRef(const AssemblyName& name);
  Token internUserString(std::u16string_view text);

  void setParent(Token type, Token parent);
  // Clears `mask`, then sets `flags`, in a TypeDef or a member.
  void changeFlags(Token token, u32 flags, u32 mask = 0);
  void changeImplFlags(Token method, u32 flags, u32 mask = 0);
  void setMethodBody(Token method, MethodBody body);
  void setFieldData(Token field, Blob data);
  void setImport(Token method, std::string_view library, std::string_view entryPoint, u32 flags);

  MethodBody methodBody(u32 rva) const;
  // Programs may write to it. Raises BadImageFormat if the field has less data.
  u8* fieldData(u32 rva, size_t size) const;

  // A type can be loaded only once it is complete, which is what TypeBuilder.CreateType declares.
  void markComplete(Token type);
  bool isComplete(Token type) const;

 private:
  using Values = std::array<u32, kMaxColumns>;

  template <typename T>
  class GrowingArray {
   public:
    std::span<T> view() const { return {data_, size_}; }
    void append(std::span<const T> elements, std::pmr::memory_resource& memory);

   private:
    T* data_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
  };

  // Equal entries are stored once, so equal rows have equal bytes.
  struct GrowingHeap {
    Heap& published;
    GrowingArray<u8> bytes;
    std::unordered_map<std::string_view, u32> offsets;
  };

  // All of these need the lock.
  u32 addToHeap(GrowingHeap& heap, Blob entry);
  u32 encode(Column column, const Cell& cell);
  Values encode(Table table, Cells cells);
  Token append(Table table, const Values& values);
  void write(Token token, size_t column, u32 value);
  void changeBits(Token token, size_t column, u32 bits, u32 mask);
  void enlist(Token row, Token owner);
  TokenList listOf(Table table, Token owner) const;
  std::span<u8> copy(Blob bytes);

  mutable Mutex lock_;
  std::pmr::monotonic_buffer_resource memory_;
  Guid moduleId_{};
  std::array<GrowingArray<u8>, kTableCount> rows_;
  GrowingHeap stringHeap_{strings_, {}, {}};
  GrowingHeap blobHeap_{blobs_, {}, {}};
  GrowingHeap userStringHeap_{userStrings_, {}, {}};
  std::unordered_map<u64, GrowingArray<Token>> lists_;  // by table and owner
  std::unordered_map<Token, Token> owners_;
  std::map<std::tuple<Token, std::string_view, std::string_view>, Token> typesByName_;
  std::map<std::pair<Table, Values>, Token> interned_;
  std::unordered_set<Token> completeTypes_;
  std::vector<MethodBody> bodies_;
  std::vector<std::span<u8>> fieldData_;
};

}  // namespace hearth::metadata
