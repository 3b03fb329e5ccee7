#include "metadata/attribute_reader.h"

#include "metadata/signature.h"

#include "metadata/primitive_size.h"

namespace hearth::metadata {
namespace {

constexpr u16 kProlog = 0x0001;
constexpr u8 kNullString = 0xFF;
constexpr u32 kNullArray = 0xFFFFFFFF;
constexpr u8 kNamedField = 0x53, kNamedProperty = 0x54;

}  // namespace

size_t primitiveSize(ArgumentKind kind) {
  return kind < ArgumentKind::String ? primitiveSize(static_cast<ElementType>(kind)) : 0;
}

AttributeReader AttributeReader::afterProlog(Blob value) {
  AttributeReader reader(value);
  // An attribute without arguments may have no blob at all.
  if (!reader.atEnd() && reader.read<u16>() != kProlog) raiseBadImage("a custom attribute has no prolog");
  return reader;
}

std::optional<std::string_view> AttributeReader::readString() {
  if (peekByte() == kNullString) {
    skip(1);
    return std::nullopt;
  }
  return asText(readCountedBytes());
}

std::optional<u32> AttributeReader::readArrayLength() {
  const auto length = read<u32>();
  if (length == kNullArray) return std::nullopt;
  if (length > remaining().size()) raiseBadImage("an array in a custom attribute is shorter than it declares");
  return length;
}

ArgumentType AttributeReader::readType() {
  using enum ArgumentKind;
  ArgumentType type{read<ArgumentKind>(), false, {}};
  if (type.kind == Array) type = {read<ArgumentKind>(), true, {}};
  if (type.kind == Enum) {
    type.enumName = readString().value_or("");
    if (type.enumName.empty()) raiseBadImage("an enum in a custom attribute has no name");
  } else if (primitiveSize(type.kind) == 0 && type.kind != String && type.kind != Type && type.kind != Boxed) {
    raiseBadImage("an argument of a custom attribute has an unknown type");
  }
  return type;
}

u32 AttributeReader::readNamedArgumentCount() { return atEnd() ? 0 : read<u16>(); }

NamedArgument AttributeReader::readNamedArgument() {
  const u8 tag = readByte();
  if (tag != kNamedField && tag != kNamedProperty) raiseBadImage("a named argument is neither a field nor a property");
  const ArgumentType type = readType();
  const std::optional<std::string_view> name = readString();
  if (!name) raiseBadImage("a named argument has no name");
  return {tag == kNamedProperty, type, *name};
}

bool AttributeReader::seekNamedArgument(std::string_view name) {
  for (u32 count = readNamedArgumentCount(); count > 0; --count) {
    const NamedArgument argument = readNamedArgument();
    if (argument.name == name) return true;
    skipValue(argument.type, 0);
  }
  return false;
}

void AttributeReader::skipValue(const ArgumentType& type, u32 depth) {
  checkSignatureDepth(depth);
  for (u32 count = type.isArray ? readArrayLength().value_or(0) : 1; count > 0; --count) {
    switch (type.kind) {
      case ArgumentKind::String:
      case ArgumentKind::Type: readString(); break;
      case ArgumentKind::Boxed: skipValue(readType(), depth + 1); break;
      case ArgumentKind::Enum: skip(sizeof(u32)); break;
      default: skip(primitiveSize(type.kind));
    }
  }
}

}  // namespace hearth::metadata
