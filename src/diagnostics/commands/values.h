// Reads fields and elements out of the bytes of objects and statics.
#pragma once

#include "diagnostics/commands/output.h"

namespace hearth::diagnostics {

// Hexadecimal, with or without "0x".
Address parseObjectAddress(std::string_view text);
// If no object starts there, the failure says what the address is instead.
HeapObject requireObject(const Snapshot& snapshot, Address address);

// The type's own instance fields, by offset.
std::vector<const FieldInfo*> instanceFieldsOf(const TypeInfo& type);

// "_items", "[3].value": the place in an object's data at which a reference lies.
std::string placeName(const Snapshot& snapshot, const TypeInfo& type, u64 offset);

class ValueReader {
 public:
  // Unless it shows all, it shortens strings and arrays.
  ValueReader(const Snapshot& snapshot, bool showsAll) : snapshot_(snapshot), showsAll_(showsAll) {}

  // Adds "value" to the entry. A reference also gets "valueType", a string "text", and a struct "fields" instead.
  void addValue(Json& entry, const ValueShape& shape, Bytes bytes, u32 depth = 0);

  // Adds "fields", "elements" or "text".
  void addContents(Json& entry, const HeapObject& object);

 private:
  Json fieldsOf(const TypeInfo& type, Bytes data, u64 firstOffset, u32 depth);
  void addElements(Json& entry, const ValueShape& shape, Bytes data, u64 count, u32 depth);
  void addText(Json& entry, const HeapObject& string, size_t limit) const;

  const Snapshot& snapshot_;
  bool showsAll_;
  u64 nestedValues_ = 0;
};

// One line for what `addValue` or `addContents` has added.
std::string valueText(const Json& entry);

}  // namespace hearth::diagnostics
