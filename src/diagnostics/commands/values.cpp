#include "diagnostics/commands/values.h"

#include <algorithm>
#include <cmath>

#include "diagnostics/failure.h"
#include "diagnostics/type_search.h"
#include "support/text.h"

namespace hearth::diagnostics {
namespace {

constexpr u64 kShownElements = 100;
constexpr size_t kShownCharacters = 4096;
constexpr size_t kShownCharactersOfField = 80;

// Both lie above what the type loader accepts. They bound the work that a damaged snapshot can cause.
constexpr u32 kMaxStructNesting = 256;
constexpr u64 kMaxValuesInStruct = 1'000'000;

u64 readUnsigned(Bytes bytes) {
  if (bytes.empty() || bytes.size() > sizeof(u64)) failDamaged("a number has an impossible size");
  u64 value = 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}

i64 readSigned(Bytes bytes) {
  const u64 value = readUnsigned(bytes);
  const size_t unusedBits = 64 - 8 * bytes.size();
  return static_cast<i64>(value << unusedBits) >> unusedBits;
}

// By way of the shortest text, so that 0.1f stays 0.1. JSON has no numbers for the others.
template <typename Float>
Json floatValue(Float value) {
  if (std::isfinite(value)) return std::strtod(fmt::format("{}", value).c_str(), nullptr);
  return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
}

std::string decodeText(Bytes bytes) {
  std::u16string units(bytes.size() / sizeof(char16_t), u'\0');
  std::memcpy(units.data(), bytes.data(), units.size() * sizeof(char16_t));
  return toUtf8(units);
}

const FieldInfo* fieldAround(const Snapshot& snapshot, const TypeInfo& type, u64 offset) {
  for (const TypeInfo* level : snapshot.lineage(type)) {
    for (const FieldInfo* field : instanceFieldsOf(*level)) {
      if (offset - field->offset < field->shape.size) return field;
    }
  }
  return nullptr;
}

}  // namespace

Address parseObjectAddress(std::string_view text) {
  std::optional<Address> address = parseAddress(text);
  if (!address) address = parseAddress(fmt::format("0x{}", text));
  if (!address) fail("'{}' is not an address; dumpheap lists them, such as 0x7f3a40001028", text);
  if (address == 0) fail("there is no object at 0x0");
  return *address;
}

HeapObject requireObject(const Snapshot& snapshot, Address address) {
  const std::optional<HeapObject> object = snapshot.objectAround(address);
  if (object && object->address == address) return *object;
  if (object) {
    fail("there is no object at {:#x}; it lies inside the {} at {:#x}", address, object->type->name, object->address);
  }
  if (const TypeInfo* type = snapshot.findType(address)) {
    fail("there is no object at {:#x}; it is the MethodTable of {}, which dumpmt shows", address, type->name);
  }
  fail("there is no object at {:#x}", address);
}

std::vector<const FieldInfo*> instanceFieldsOf(const TypeInfo& type) {
  std::vector<const FieldInfo*> fields;
  for (const FieldInfo& field : type.fields) {
    if (field.storage == Storage::Instance) fields.push_back(&field);
  }
  std::ranges::sort(fields, {}, [](const FieldInfo* field) { return std::pair(field->offset, field); });
  return fields;
}

std::string placeName(const Snapshot& snapshot, const TypeInfo& type, u64 offset) {
  std::string name;
  const TypeInfo* holder = &type;
  for (u32 depth = 0; holder != nullptr && depth < kMaxStructNesting; ++depth) {
    ValueShape shape = holder->element;
    if (shape.size != 0) {
      name += fmt::format("[{}]", offset / shape.size);
      offset %= shape.size;
    } else if (const FieldInfo* field = fieldAround(snapshot, *holder, offset)) {
      name += (name.empty() ? "" : ".") + field->name;
      offset -= field->offset;
      shape = field->shape;
    }
    holder = shape.kind == ValueKind::Struct ? &snapshot.type(shape.structType) : nullptr;
  }
  return name;
}

void ValueReader::addValue(Json& entry, const ValueShape& shape, Bytes bytes, u32 depth) {
  nestedValues_ = depth == 0 ? 0 : nestedValues_ + 1;
  if (depth > kMaxStructNesting || nestedValues_ > kMaxValuesInStruct) fail("a struct holds too many values to show");
  switch (shape.kind) {
    case ValueKind::Unknown: entry["value"] = "?"; return;
    case ValueKind::Boolean: entry["value"] = readUnsigned(bytes) != 0; return;
    case ValueKind::Char: entry["value"] = decodeText(bytes); return;
    case ValueKind::Signed: entry["value"] = readSigned(bytes); return;
    case ValueKind::Unsigned: entry["value"] = readUnsigned(bytes); return;
    case ValueKind::Pointer: entry["value"] = hex(readUnsigned(bytes)); return;
    case ValueKind::Float:
      entry["value"] =
          bytes.size() == sizeof(float) ? floatValue(readAt<float>(bytes)) : floatValue(readAt<double>(bytes));
      return;
    case ValueKind::Struct: {
      const TypeInfo& type = snapshot_.type(shape.structType);
      if (type.inlineArrayLength != 0)
        return addElements(entry, type.element, bytes, type.inlineArrayLength, depth + 1);
      entry["fields"] = fieldsOf(type, bytes, 0, depth + 1);
      return;
    }
    case ValueKind::Reference: break;
  }
  const auto address = readAt<Address>(bytes);
  entry["value"] = address != 0 ? Json(hex(address)) : Json();
  if (const std::optional<HeapObject> object = snapshot_.findObject(address)) {
    entry["valueType"] = object->type->name;
    if (object->type->kind == "string") addText(entry, *object, kShownCharactersOfField);
  }
}

void ValueReader::addContents(Json& entry, const HeapObject& object) {
  const TypeInfo& type = *object.type;
  entry["fields"] = type.componentSize == 0 ? fieldsOf(type, object.data(), object.dataOffset(), 0) : Json::array();
  if (type.kind == "string") addText(entry, object, kShownCharacters);
  if (type.kind == "array") addElements(entry, type.element, object.data(), object.length(), 0);
}

Json ValueReader::fieldsOf(const TypeInfo& type, Bytes data, u64 firstOffset, u32 depth) {
  Json fields = Json::array();
  for (const TypeInfo* level : snapshot_.lineage(type)) {
    for (const FieldInfo* field : instanceFieldsOf(*level)) {
      Json entry = {{"name", field->name},
                    {"type", field->type},
                    {"declaringType", level->name},
                    {"offset", firstOffset + field->offset}};
      addValue(entry, field->shape, slice(data, field->offset, field->shape.size), depth);
      fields.push_back(std::move(entry));
    }
  }
  return fields;
}

void ValueReader::addElements(Json& entry, const ValueShape& shape, Bytes data, u64 count, u32 depth) {
  Json elements = Json::array();
  for (u64 index = 0; shape.size != 0 && index < (showsAll_ ? count : std::min(count, kShownElements)); ++index) {
    Json element = {{"index", index}};
    addValue(element, shape, slice(data, index * shape.size, shape.size), depth);
    elements.push_back(std::move(element));
  }
  entry["length"] = count;
  entry["elements"] = std::move(elements);
}

void ValueReader::addText(Json& entry, const HeapObject& string, size_t limit) const {
  const bool isCut = !showsAll_ && string.length() > limit;
  entry["length"] = string.length();
  entry["text"] = decodeText(isCut ? slice(string.data(), 0, limit * sizeof(char16_t)) : string.data());
  if (isCut) entry["isCut"] = true;
}

std::string valueText(const Json& entry) {
  if (entry.contains("text")) {
    const std::string quoted = jsonText(entry["text"]) + (entry.contains("isCut") ? "..." : "");
    return entry.contains("value") ? text("{} {}", entry["value"], quoted) : quoted;
  }
  if (entry.contains("valueType")) return text("{} {}", entry["value"], entry["valueType"]);
  if (entry.contains("value")) return plain(entry["value"]);
  const bool isArray = entry.contains("elements");
  std::string parts;
  for (const Json& part : entry[isArray ? "elements" : "fields"]) {
    parts += text("{}{}{}", parts.empty() ? "" : ", ", isArray ? "" : plain(part["name"]) + " = ", valueText(part));
  }
  if (!isArray) return "{" + parts + "}";
  return "[" + parts + (entry["length"] == entry["elements"].size() ? "]" : ", ...]");
}

}  // namespace hearth::diagnostics
