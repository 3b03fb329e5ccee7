#include "metadata/signature.h"

#include "metadata/schema.h"
#include "support/error.h"

namespace hearth::metadata {

u32 SignatureReader::readCount() {
  const u32 count = readCompressed();
  if (count > remaining().size()) raiseBadImage("a signature is shorter than it declares");
  return count;
}

MethodSignatureHeader SignatureReader::readMethodHeader() {
  const SignatureKind kind = peekKind();
  if (kind > SignatureKind::VarArg && kind != SignatureKind::Property && kind != SignatureKind::Unmanaged) {
    raiseBadImage("a method signature was expected");
  }
  MethodSignatureHeader header{readByte(), 0, 0};
  if ((header.convention & MethodSignatureHeader::kGeneric) != 0) {
    // Generic parameters need not occur in the signature, but their numbers have 16 bits.
    header.genericParameterCount = readCompressed();
    if (header.genericParameterCount > 0xFFFF)
      raise(ErrorKind::TypeLoad, "A method has more than 65535 generic parameters.");
  }
  header.parameterCount = readCount();
  return header;
}

void SignatureReader::readFieldHeader() {
  if (peekKind() != SignatureKind::Field) raiseBadImage("a field signature was expected");
  skip(1);
}

u32 SignatureReader::readLocalsHeader() {
  if (peekKind() != SignatureKind::Locals) raiseBadImage("a signature of local variables was expected");
  skip(1);
  return readCount();
}

u32 SignatureReader::readMethodSpecHeader() {
  if (peekKind() != SignatureKind::MethodSpec) raiseBadImage("the type arguments of a method were expected");
  skip(1);
  return readCount();
}

Token SignatureReader::readTypeToken() {
  const Token token = decodeIndex(CodedIndex::TypeDefOrRef, readCompressed());
  if (token == 0) raiseBadImage("a signature names no type");
  return token;
}

u32 SignatureReader::readArrayShape() {
  const u32 rank = readCompressed();
  if (rank == 0) raiseBadImage("an array type has no dimensions");
  for (u32 sizes = readCount(); sizes > 0; --sizes) readCompressed();
  for (u32 lowerBounds = readCount(); lowerBounds > 0; --lowerBounds) readSignedCompressed();
  return rank;
}

void SignatureReader::skipModifiers() {
  for (;;) {
    if (consume(ElementType::RequiredModifier) || consume(ElementType::OptionalModifier)) {
      readTypeToken();
    } else if (consume(ElementType::InternalModifier)) {
      skip(1 + sizeof(void*));
    } else {
      return;
    }
  }
}

void SignatureReader::skipType(u32 depth) {
  checkSignatureDepth(depth);
  do {
    skipModifiers();
  } while (consume(ElementType::Pinned) || consume(ElementType::Sentinel));

  const ElementType type = readElementType();
  if (type >= ElementType::Void && type <= ElementType::String) return;
  switch (type) {
    case ElementType::TypedByRef:
    case ElementType::I:
    case ElementType::U:
    case ElementType::Object: break;
    case ElementType::Ptr:
    case ElementType::ByRef:
    case ElementType::SzArray: skipType(depth + 1); break;
    case ElementType::ValueType:
    case ElementType::Class: readTypeToken(); break;
    case ElementType::Var:
    case ElementType::MVar: readCompressed(); break;
    case ElementType::Array:
      skipType(depth + 1);
      readArrayShape();
      break;
    case ElementType::GenericInst:
      skipType(depth + 1);
      for (u32 arguments = readCount(); arguments > 0; --arguments) skipType(depth + 1);
      break;
    case ElementType::FnPtr: skipMethodSignature(depth + 1); break;
    case ElementType::Internal: skip(sizeof(void*)); break;
    default: raiseBadImage("a signature holds an unknown element type");
  }
}

void SignatureReader::skipMethodSignature(u32 depth) {
  for (u32 types = readMethodHeader().parameterCount + 1; types > 0; --types) skipType(depth);
}

Blob SignatureReader::readTypeBlob() {
  const u8* start = position();
  skipType();
  return {start, position()};
}

}  // namespace hearth::metadata
