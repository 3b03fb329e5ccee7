// How the code cache lies on disk. An application has a folder of segments. A segment is written once, by one run, and
// is complete in itself:
//
//   header
//   entries   the code of a method, a loop or a filter, or the profile of a method
//   modules   what each assembly was, and what its references were bound to
//   names     the types, members and literals that entries refer to
//   texts     the characters of the literals
//   index     an open-addressed table from keys to entries
//
// The header has a checksum for the modules, names and texts. Each entry has its own, which is checked when it is used.
// Whatever has passed a checksum is read without further tests.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "runtime/compiled_code.h"
#include "support/integers.h"

namespace hearth::cache {

using Bytes = std::span<const u8>;

struct SegmentHeader {
  u64 checksum;     // of the rest of the header, and the tables
  u64 environment;  // see environment.h
  u64 isWarmed;     // by `hearth warm`
  u64 entryBytes;
  u32 moduleBytes;
  u32 nameCount;
  u32 textBytes;
  u32 indexSize;  // a power of two
};

constexpr u32 kEntryAlignment = 8;

struct IndexSlot {
  u32 tag;       // the high half of the key
  u32 position;  // of the entry in the file, in units of kEntryAlignment; zero in a free slot
};

// Identifies a method in any process. Zero for one that cannot be cached.
using MethodKey = u64;

// What an entry holds of its method.
struct Variant {
  static Variant ofCode(Tier tier, CodeKind kind = CodeKind::Method, u32 part = 0) {
    return {(u64{kind == CodeKind::Method ? 0 : part} << 8) | (static_cast<u64>(kind) << 4) | static_cast<u64>(tier)};
  }
  static Variant ofProfile() { return {0xFF}; }

  [[nodiscard]] u64 keyFor(MethodKey method) const { return method + (bits * 0x9E3779B97F4A7C15); }

  u64 bits;
};

// The names of this entry are methods, in the order in which a run first called them.
constexpr u64 kCallOrderKey = 1;

// A position in the table of names, whose first row is unused.
using NameId = u32;

// It is followed by the modules that must be loaded before it is used, its names, and its payload. The payload takes
// the names in turn and holds none itself, so an entry moves to another segment without being understood.
struct Entry {
  u32 checksum;  // of all that follows
  u32 size;
  u64 key;
  u32 moduleCount;
  u32 nameCount;

  [[nodiscard]] std::span<const u32> modules() const { return {reinterpret_cast<const u32*>(this + 1), moduleCount}; }
  [[nodiscard]] std::span<const NameId> names() const { return {modules().data() + moduleCount, nameCount}; }
  [[nodiscard]] Bytes payload() const {
    return {reinterpret_cast<const u8*>(names().data() + nameCount), reinterpret_cast<const u8*>(this) + size};
  }
  [[nodiscard]] u32 computeChecksum() const;
};

// For each kind: what `first` and `second` are. A type, a list or a method is the NameId of one.
enum class NameKind : u32 {
  Definition,     // a module; a TypeDef row. The type over its own parameters, if it has any.
  List,           // a type; the rest of the list, or zero
  Instantiation,  // a Definition; a list
  Array,          // the element type; the rank, or zero for a vector
  Pointer,        // the type pointed to; ElementType::Ptr or ByRef
  Method,         // the owner; the index among its methods
  GenericMethod,  // a Method; a list
  Unboxing,       // a method; nothing
  Stub,           // a delegate type; a StubIdentity::Kind
  Field,          // the owner; the index among its fields
  Literal,        // nothing; the offset in the texts, of a u32 length and then UTF-16
  Routine,        // nothing; the offset in the executable, of a function that stubs call as a method
};

struct Name {
  NameKind kind : 4;
  u32 first : 28;
  u32 second;

  [[nodiscard]] bool firstIsName() const {
    return kind != NameKind::Definition && kind != NameKind::Literal && kind != NameKind::Routine;
  }
  [[nodiscard]] bool secondIsName() const {
    return kind == NameKind::List || kind == NameKind::Instantiation || kind == NameKind::GenericMethod;
  }
};

inline std::u16string_view literalAt(Bytes texts, Name literal) {
  const auto* length = reinterpret_cast<const u32*>(texts.data() + literal.second);
  return {reinterpret_cast<const char16_t*>(length + 1), *length};
}

// Of a whole file. All zero if it has not been computed.
using ContentHash = std::array<u64, 2>;

struct StoredModule {
  struct Reference {
    u32 row;             // of the AssemblyRef
    u32 target;          // a module, or kNone for one that cannot be cached
    bool isPredictable;  // the host's list decides it, so no managed code has a say
  };

  [[nodiscard]] bool hasSameContentAs(const StoredModule& other) const {
    return (stamp != 0 && stamp == other.stamp) || (content != ContentHash() && content == other.content);
  }

  u64 key = 0;    // tells the modules of one process apart
  u64 stamp = 0;  // see `MappedFile::stamp`
  ContentHash content{};
  std::string name;       // in lower case
  bool isListed = false;  // it is the file that the host listed under that name
  std::vector<Reference> references;
};

// Numbers take seven bits a byte.
class Writer {
 public:
  void number(u64 value) {
    for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<u8>(value | 0x80));
    bytes_.push_back(static_cast<u8>(value));
  }
  void signedNumber(i64 value) { number((static_cast<u64>(value) << 1) ^ static_cast<u64>(value >> 63)); }
  void optional(u32 valueOrNone) { number(valueOrNone + 1); }
  void block(Bytes bytes) {
    number(bytes.size());
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  }

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  void clear() { bytes_.clear(); }

 private:
  std::vector<u8> bytes_;
};

class Reader {
 public:
  explicit Reader(const u8* start) : next_(start) {}

  template <typename T = u32>
  T number() {
    u64 value = *next_++;
    if (value >= 0x80) {
      value &= 0x7F;
      for (u32 shift = 7; next_[-1] >= 0x80; shift += 7) value |= u64{*next_++ & 0x7FU} << shift;
    }
    return static_cast<T>(value);
  }
  i64 signedNumber() {
    const u64 folded = number<u64>();
    return static_cast<i64>((folded >> 1) ^ -(folded & 1));
  }
  u32 optional() { return number() - 1; }
  Bytes block() {
    const u32 size = number();
    next_ += size;
    return {next_ - size, size};
  }

  [[nodiscard]] const u8* position() const { return next_; }

 private:
  const u8* next_;
};

void writeModules(Writer& writer, std::span<const StoredModule> modules);
std::vector<StoredModule> readModules(Reader reader);

// `tables` are the modules, the names and the texts.
u64 computeChecksum(const SegmentHeader& header, std::span<const Bytes, 3> tables);

template <typename T>
Bytes bytesOf(std::span<const T> values) {
  return {reinterpret_cast<const u8*>(values.data()), values.size_bytes()};
}

}  // namespace hearth::cache
