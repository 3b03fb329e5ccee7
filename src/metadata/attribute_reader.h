// The arguments of a custom attribute (ECMA-335 II.23.3): the constructor's, whose types its signature gives, then
// the named ones, which carry their types.
#pragma once

#include <optional>
#include <string_view>

#include "metadata/blob_reader.h"

namespace hearth::metadata {

enum class ArgumentKind : u8 {
  Boolean = 0x02,
  Char,
  I1,
  U1,
  I2,
  U2,
  I4,
  U4,
  I8,
  U8,
  R4,
  R8,
  String,
  Array = 0x1D,  // a length, then the elements
  Type = 0x50,   // its name, as a string
  Boxed = 0x51,  // an ArgumentType, then the value
  Enum = 0x55,   // the underlying integer
};

// The size of a Boolean, Char or number, and 0 for the other kinds.
size_t primitiveSize(ArgumentKind kind);

struct ArgumentType {
  ArgumentKind kind;  // of the elements, if `isArray`
  bool isArray = false;
  std::string_view enumName;
};

struct NamedArgument {
  bool isProperty;
  ArgumentType type;
  std::string_view name;
};

// Numbers are read with `read<T>()`. Damage raises BadImageFormat.
class AttributeReader : public BlobReader {
 public:
  using BlobReader::BlobReader;

  // A reader at the first argument of a CustomAttribute row's value.
  static AttributeReader afterProlog(Blob value);

  // These return nothing for null. A length is at most the number of bytes left.
  std::optional<std::string_view> readString();
  std::optional<u32> readArrayLength();

  ArgumentType readType();
  u32 readNamedArgumentCount();
  // Its value follows.
  NamedArgument readNamedArgument();

  // Call it where the named arguments start. Stops at the value of the one that has this name. The size of an enum is
  // not in the blob, so this serves only attributes whose enums are 32 bits wide, as those of the framework are.
  bool seekNamedArgument(std::string_view name);

 private:
  void skipValue(const ArgumentType& type, u32 depth);
};

}  // namespace hearth::metadata
