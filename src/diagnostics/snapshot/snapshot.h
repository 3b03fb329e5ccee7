// A snapshot, opened for reading. Nothing in the file is trusted: whatever does not add up throws InspectionError.
#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <unordered_map>

#include "diagnostics/snapshot/model.h"
#include "support/mapped_file.h"

namespace hearth::diagnostics {

using Bytes = std::span<const u8>;

[[noreturn]] void failDamaged(std::string_view what);

inline Bytes slice(Bytes bytes, u64 offset, u64 size) {
  if (offset > bytes.size() || size > bytes.size() - offset) failDamaged("a value lies outside what holds it");
  return bytes.subspan(offset, size);
}

template <typename T>
T readAt(Bytes bytes, u64 offset = 0) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

struct HeapObject {
  Address address;
  const TypeInfo* type;
  Bytes bytes;  // from the header on, so there are as many as its size

  u32 headerWord() const;
  u32 length() const;  // of an array or a string
  // The fields, the elements or the characters, and how far they lie from the address.
  Bytes data() const;
  u32 dataOffset() const;

  // Calls `visit(u64 offsetInData, Address)` for each reference that is not null.
  template <typename Visit>
  void forEachReference(Visit visit) const {
    if (type->references.empty()) return;
    const Bytes all = data();
    const u64 count = type->componentSize != 0 ? length() : 1;
    for (u64 index = 0; index < count; ++index) {
      for (const u32 inElement : type->references) {
        const u64 offset = index * type->componentSize + inElement;
        if (const auto target = readAt<Address>(all, offset)) visit(offset, target);
      }
    }
  }
};

class Snapshot {
 public:
  explicit Snapshot(MappedFile file);

  Bytes bytes() const { return file_.bytes(); }
  const Description& description() const { return description_; }

  const TypeInfo* findType(Address address) const;
  const TypeInfo& type(Address address) const;
  // Object first, and the type itself last.
  std::vector<const TypeInfo*> lineage(const TypeInfo& type) const;
  const MethodInfo& method(u32 index) const;
  const ThreadInfo* findThread(u32 id) const;
  const ContextInfo* findContext(Address address) const;

  // By ascending address.
  template <typename Visit>
  void forEachObject(Visit visit) const {
    for (const Run& run : runs_) {
      for (u64 offset = 0; offset < run.bytes.size();) {
        const HeapObject object = objectIn(run, offset);
        offset += object.bytes.size();
        visit(object);
      }
    }
  }

  // The object whose bytes, header included, hold the address.
  std::optional<HeapObject> objectAround(Address address) const;
  std::optional<HeapObject> findObject(Address address) const;

 private:
  struct Run {
    Address start;
    Bytes bytes;
  };

  HeapObject objectIn(const Run& run, u64 offset) const;

  MappedFile file_;
  Description description_;
  std::vector<Run> runs_;
  std::unordered_map<Address, const TypeInfo*> types_;
};

}  // namespace hearth::diagnostics
