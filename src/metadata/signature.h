// Reading the signatures of ECMA-335 II.23.2.
#pragma once

#include "metadata/blob_reader.h"
#include "metadata/token.h"

namespace hearth::metadata {

enum class ElementType : u8 {
  End = 0x00,
  Void = 0x01,
  Boolean = 0x02,
  Char = 0x03,
  I1 = 0x04,
  U1 = 0x05,
  I2 = 0x06,
  U2 = 0x07,
  I4 = 0x08,
  U4 = 0x09,
  I8 = 0x0A,
  U8 = 0x0B,
  R4 = 0x0C,
  R8 = 0x0D,
  String = 0x0E,
  Ptr = 0x0F,          // type
  ByRef = 0x10,        // type
  ValueType = 0x11,    // type token
  Class = 0x12,        // type token
  Var = 0x13,          // index
  Array = 0x14,        // type, shape
  GenericInst = 0x15,  // type, count, types
  TypedByRef = 0x16,
  I = 0x18,
  U = 0x19,
  FnPtr = 0x1B,  // method signature
  Object = 0x1C,
  SzArray = 0x1D,           // type
  MVar = 0x1E,              // index
  RequiredModifier = 0x1F,  // type token, type
  OptionalModifier = 0x20,  // type token, type
  Internal = 0x21,          // a type handle of 8 bytes: legal only in the signatures of dynamic methods
  InternalModifier = 0x22,  // likewise: a byte that says "required", a type handle, type
  Sentinel = 0x41,          // precedes the variable arguments
  Pinned = 0x45,            // type
};

// The low four bits of a signature's first byte.
enum class SignatureKind : u8 {
  Default = 0,
  Cdecl = 1,
  StdCall = 2,
  ThisCall = 3,
  FastCall = 4,
  VarArg = 5,
  Field = 6,
  Locals = 7,
  Property = 8,
  Unmanaged = 9,
  MethodSpec = 10,
};

struct MethodSignatureHeader {
  static constexpr u8 kKindMask = 0x0F, kGeneric = 0x10, kHasThis = 0x20, kExplicitThis = 0x40;

  u8 convention;  // the first byte
  u32 genericParameterCount;
  u32 parameterCount;

  SignatureKind kind() const { return static_cast<SignatureKind>(convention & kKindMask); }
  bool hasThis() const { return (convention & kHasThis) != 0; }
  bool hasExplicitThis() const { return (convention & kExplicitThis) != 0; }
};

// How deeply types may nest in a signature. Whatever recurses over one calls `checkSignatureDepth`, and counts a step
// into a TypeSpec as a level, since those can form cycles.
inline constexpr u32 kMaxSignatureDepth = 256;

inline void checkSignatureDepth(u32 depth) {
  if (depth > kMaxSignatureDepth) raiseBadImage("a signature nests types more than 256 deep");
}

// Every count that it returns is at most the number of bytes left, so it is safe to allocate by.
class SignatureReader : public BlobReader {
 public:
  using BlobReader::BlobReader;

  SignatureKind peekKind() const { return static_cast<SignatureKind>(peekByte() & MethodSignatureHeader::kKindMask); }
  // Of a method or property. The return type follows, then the parameters.
  MethodSignatureHeader readMethodHeader();
  // The type follows.
  void readFieldHeader();
  // These return how many types follow.
  u32 readLocalsHeader();
  u32 readMethodSpecHeader();
  u32 readCount();

  ElementType peekElementType() const { return static_cast<ElementType>(peekByte()); }
  ElementType readElementType() { return static_cast<ElementType>(readByte()); }
  // Reads the element type if it is the expected one.
  bool consume(ElementType expected) {
    if (peekElementType() != expected) return false;
    skip(1);
    return true;
  }
  // A TypeDef, TypeRef or TypeSpec.
  Token readTypeToken();
  // What follows the element of an `Array`. Returns the rank: sizes and bounds are no part of a type's identity.
  u32 readArrayShape();

  void skipModifiers();
  // With the modifiers, `Pinned` and `Sentinel` that precede it.
  void skipType(u32 depth = 0);
  void skipMethodSignature(u32 depth = 0);
  // Skips a type, and returns its bytes.
  Blob readTypeBlob();
};

}  // namespace hearth::metadata
