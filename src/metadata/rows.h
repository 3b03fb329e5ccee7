// Views of the rows of each table. Include metadata/metadata.h, which makes them.
#pragma once

#include <array>
#include <string_view>

#include "metadata/blob_reader.h"
#include "metadata/schema.h"
#include "metadata/signature.h"
#include "metadata/token.h"

namespace hearth::metadata {

class Metadata;

using Guid = std::array<u8, 16>;

// Major, minor, build and revision.
using Version = std::array<u16, 4>;

struct TypeName {
  std::string_view nameSpace;
  std::string_view name;

  // Splits at the last dot. A name may start with one, as in "Namespace..Name".
  static TypeName ofFullName(std::string_view fullName);

  bool operator==(const TypeName&) const = default;
};

class Row {
 public:
  // Raises BadImageFormat unless `token` is a row of `table`.
  Row(const Metadata& metadata, Table table, Token token);

  u32 valueAt(size_t column) const {
    const u8* cell = data_ + layout_->offsets[column];
    return (layout_->wideColumns >> column & 1) != 0 ? loadUnaligned<u32>(cell) : loadUnaligned<u16>(cell);
  }

 protected:
  std::string_view stringAt(size_t column) const;
  Blob blobAt(size_t column) const;
  Guid guidAt(size_t column) const;
  Version versionAt(size_t firstColumn) const;
  Token tokenAt(size_t column, CodedIndex kind) const { return decodeIndex(kind, valueAt(column)); }
  Token tokenAt(size_t column, Table table) const {
    const u32 row = valueAt(column);
    if (row > kMaxRow) raiseBadImage("a token is out of range");
    return row == 0 ? 0 : makeToken(table, row);
  }

 private:
  const Metadata* metadata_;
  const TableLayout* layout_;
  const u8* data_;
};

struct ModuleRow : Row {
  std::string_view name() const { return stringAt(1); }
  Guid mvid() const { return guidAt(2); }
};

struct TypeRefRow : Row {
  Token scope() const { return tokenAt(0, CodedIndex::ResolutionScope); }
  std::string_view name() const { return stringAt(1); }
  std::string_view nameSpace() const { return stringAt(2); }
};

struct TypeDefRow : Row {
  u32 flags() const { return valueAt(0); }
  std::string_view name() const { return stringAt(1); }
  std::string_view nameSpace() const { return stringAt(2); }
  Token extends() const { return tokenAt(3, CodedIndex::TypeDefOrRef); }
};

struct FieldRow : Row {
  u32 flags() const { return valueAt(0); }
  std::string_view name() const { return stringAt(1); }
  Blob signature() const { return blobAt(2); }
};

struct MethodDefRow : Row {
  u32 rva() const { return valueAt(0); }
  u32 implFlags() const { return valueAt(1); }
  u32 flags() const { return valueAt(2); }
  std::string_view name() const { return stringAt(3); }
  Blob signature() const { return blobAt(4); }
};

struct ParamRow : Row {
  u32 flags() const { return valueAt(0); }
  u32 sequence() const { return valueAt(1); }
  std::string_view name() const { return stringAt(2); }
};

struct InterfaceImplRow : Row {
  Token type() const { return tokenAt(0, Table::TypeDef); }
  Token interfaceType() const { return tokenAt(1, CodedIndex::TypeDefOrRef); }
};

struct MemberRefRow : Row {
  Token parent() const { return tokenAt(0, CodedIndex::MemberRefParent); }
  std::string_view name() const { return stringAt(1); }
  Blob signature() const { return blobAt(2); }
};

struct ConstantRow : Row {
  ElementType type() const { return static_cast<ElementType>(valueAt(0) & 0xFF); }
  Token parent() const { return tokenAt(1, CodedIndex::HasConstant); }
  Blob value() const { return blobAt(2); }
};

struct CustomAttributeRow : Row {
  Token parent() const { return tokenAt(0, CodedIndex::HasCustomAttribute); }
  Token constructor() const { return tokenAt(1, CodedIndex::CustomAttributeType); }
  Blob value() const { return blobAt(2); }
};

struct FieldMarshalRow : Row {
  Blob nativeType() const { return blobAt(1); }
};

struct ClassLayoutRow : Row {
  u32 packing() const { return valueAt(0); }
  u32 size() const { return valueAt(1); }
};

struct FieldLayoutRow : Row {
  u32 offset() const { return valueAt(0); }
};

struct StandAloneSigRow : Row {
  Blob signature() const { return blobAt(0); }
};

struct EventRow : Row {
  u32 flags() const { return valueAt(0); }
  std::string_view name() const { return stringAt(1); }
  Token type() const { return tokenAt(2, CodedIndex::TypeDefOrRef); }
};

struct PropertyRow : Row {
  u32 flags() const { return valueAt(0); }
  std::string_view name() const { return stringAt(1); }
  Blob signature() const { return blobAt(2); }
};

struct MethodSemanticsRow : Row {
  u32 semantics() const { return valueAt(0); }
  Token method() const { return tokenAt(1, Table::MethodDef); }
  Token association() const { return tokenAt(2, CodedIndex::HasSemantics); }
};

struct MethodImplRow : Row {
  Token type() const { return tokenAt(0, Table::TypeDef); }
  Token body() const { return tokenAt(1, CodedIndex::MethodDefOrRef); }
  Token declaration() const { return tokenAt(2, CodedIndex::MethodDefOrRef); }
};

struct ModuleRefRow : Row {
  std::string_view name() const { return stringAt(0); }
};

struct TypeSpecRow : Row {
  Blob signature() const { return blobAt(0); }
};

struct ImplMapRow : Row {
  u32 flags() const { return valueAt(0); }
  std::string_view importName() const { return stringAt(2); }
  Token library() const { return tokenAt(3, Table::ModuleRef); }
};

struct FieldRvaRow : Row {
  u32 rva() const { return valueAt(0); }
};

struct AssemblyRow : Row {
  Version version() const { return versionAt(1); }
  u32 hashAlgorithm() const { return valueAt(0); }
  u32 flags() const { return valueAt(5); }
  Blob publicKey() const { return blobAt(6); }
  std::string_view name() const { return stringAt(7); }
  std::string_view culture() const { return stringAt(8); }
};

struct AssemblyRefRow : Row {
  Version version() const { return versionAt(0); }
  u32 flags() const { return valueAt(4); }
  Blob publicKeyOrToken() const { return blobAt(5); }
  std::string_view name() const { return stringAt(6); }
  std::string_view culture() const { return stringAt(7); }
};

struct FileRow : Row {
  u32 flags() const { return valueAt(0); }
  std::string_view name() const { return stringAt(1); }
};

struct ExportedTypeRow : Row {
  u32 flags() const { return valueAt(0); }
  std::string_view name() const { return stringAt(2); }
  std::string_view nameSpace() const { return stringAt(3); }
  Token implementation() const { return tokenAt(4, CodedIndex::Implementation); }
};

struct ManifestResourceRow : Row {
  u32 offset() const { return valueAt(0); }
  u32 flags() const { return valueAt(1); }
  std::string_view name() const { return stringAt(2); }
  Token implementation() const { return tokenAt(3, CodedIndex::Implementation); }
};

struct NestedClassRow : Row {
  Token nested() const { return tokenAt(0, Table::TypeDef); }
  Token enclosing() const { return tokenAt(1, Table::TypeDef); }
};

struct GenericParamRow : Row {
  u32 number() const { return valueAt(0); }
  u32 flags() const { return valueAt(1); }
  Token owner() const { return tokenAt(2, CodedIndex::TypeOrMethodDef); }
  std::string_view name() const { return stringAt(3); }
};

struct MethodSpecRow : Row {
  Token method() const { return tokenAt(0, CodedIndex::MethodDefOrRef); }
  Blob instantiation() const { return blobAt(1); }
};

struct GenericParamConstraintRow : Row {
  Token owner() const { return tokenAt(0, Table::GenericParam); }
  Token constraint() const { return tokenAt(1, CodedIndex::TypeDefOrRef); }
};

}  // namespace hearth::metadata
