#include "types/signature_decoder.h"

#include <utility>

#include "types/core_types.h"
#include "types/definition_builder.h"
#include "types/load_errors.h"
#include "types/type_factory.h"

namespace hearth {

using metadata::raiseBadImage;
using metadata::SignatureKind;
using metadata::SignatureReader;
using metadata::Table;

namespace {

CallingConvention conventionOf(SignatureKind kind) {
  switch (kind) {
    case SignatureKind::Default:
    case SignatureKind::Property: return CallingConvention::Managed;
    case SignatureKind::VarArg: return CallingConvention::VarArg;
    case SignatureKind::Cdecl: return CallingConvention::Cdecl;
    case SignatureKind::StdCall: return CallingConvention::Stdcall;
    case SignatureKind::ThisCall: return CallingConvention::Thiscall;
    case SignatureKind::FastCall: return CallingConvention::Fastcall;
    case SignatureKind::Unmanaged: return CallingConvention::Unmanaged;
    default: raiseBadImage("a signature is not that of a method");
  }
}

}  // namespace

SignatureDecoder SignatureDecoder::forDynamicMethod(Module* module) {
  SignatureDecoder decoder(module, {});
  decoder.acceptsHandles_ = true;
  return decoder;
}

TypeHandle SignatureDecoder::typeOf(metadata::Token token, u32 depth) {
  if (metadata::tableOf(token) != Table::TypeSpec)
    return TypeFactory::declare(definitionAt(module_->locateType(token)));
  auto& known = module_->caches.typeSpecs;
  if (const TypeHandle type = known.find(metadata::rowOf(token))) return type;
  SignatureDecoder inner(module_, context_);
  SignatureReader reader(module_->metadata().typeSpec(token).signature());
  const TypeHandle type = inner.readType(reader, depth + 1);
  usedContext_ |= inner.usedContext_;
  return inner.usedContext_ ? type : module_->remember(known, token, type);
}

TypeHandle SignatureDecoder::readType(SignatureReader& reader, u32 depth) {
  metadata::checkSignatureDepth(depth);
  const auto readNext = [&] { return readType(reader, depth + 1); };
  switch (const ElementType kind = reader.readElementType()) {
    case ElementType::Var: return readArgument(reader, context_.typeArguments);
    case ElementType::MVar: return readArgument(reader, context_.methodArguments);
    case ElementType::Class:
    case ElementType::ValueType: return readNamedType(reader, kind, depth);
    case ElementType::GenericInst: {
      const MethodTable* generic = readNext().asMethodTable();
      if (generic == nullptr || generic->isArray()) raiseBadImage("what is instantiated is no generic type");
      return TypeFactory::declare(generic->definition(), readTypes(reader, reader.readCount(), depth + 1).view());
    }
    case ElementType::SzArray: return TypeFactory::declareVector(readNext());
    case ElementType::Array: {
      const TypeHandle element = readNext();
      return TypeFactory::declareArray(element, reader.readArrayShape());
    }
    case ElementType::Ptr:
    case ElementType::ByRef: return TypeFactory::declarePointer(kind, readNext());
    case ElementType::FnPtr: {
      MethodSignature signature;
      TypeList parameters = readMethodParts(reader, signature, depth + 1);
      signature.parameters = parameters.view();
      return TypeFactory::declareFunctionPointer(signature);
    }
    case ElementType::RequiredModifier:
    case ElementType::OptionalModifier: reader.readCompressed(); return readNext();
    case ElementType::Pinned:
    case ElementType::Sentinel: return readNext();
    case ElementType::Internal: return readEmbeddedHandle(reader);
    case ElementType::InternalModifier:
      reader.skip(1);
      readEmbeddedHandle(reader);
      return readNext();
    default:
      if (const MethodTable* primitive = primitiveType(kind)) return primitive;
      raiseBadImage("a signature has an unknown element type");
  }
}

TypeList SignatureDecoder::readTypes(SignatureReader& reader, u32 count, u32 depth) {
  TypeList types(count);
  for (TypeHandle& type : types) type = readType(reader, depth);
  return types;
}

MethodSignature SignatureDecoder::readMethod(SignatureReader& reader, Arena& heap) {
  MethodSignature signature;
  signature.parameters = heap.copyArray(readMethodParts(reader, signature, 0).view());
  return signature;
}

MethodTable* SignatureDecoder::readNamedType(SignatureReader& reader, ElementType kind, u32 depth) {
  MethodTable* type = typeOf(reader.readTypeToken(), depth).asMethodTable();
  if (type == nullptr) raiseBadImage("a signature names no class or value type");
  if (type->isValueType() != (kind == ElementType::ValueType)) {
    refuseType(type->definition(), type->isValueType() ? "a signature takes this value type for a class"
                                                       : "a signature takes this class for a value type");
  }
  return type;
}

TypeHandle SignatureDecoder::readArgument(SignatureReader& reader, Instantiation arguments) {
  const u32 index = reader.readCompressed();
  if (index >= arguments.size()) raiseBadImage("a generic parameter is out of range");
  usedContext_ = true;
  return arguments[index];
}

TypeHandle SignatureDecoder::readEmbeddedHandle(SignatureReader& reader) const {
  if (!acceptsHandles_) raiseBadImage("a signature embeds a type handle");
  return TypeHandle::fromBits(reader.read<uintptr_t>());
}

// Fills in all of `signature` but the parameters, which it returns.
TypeList SignatureDecoder::readMethodParts(SignatureReader& reader, MethodSignature& signature, u32 depth) {
  const metadata::MethodSignatureHeader header = reader.readMethodHeader();
  signature.hasThis = header.hasThis();
  signature.explicitThis = header.hasExplicitThis();
  signature.convention = conventionOf(header.kind());
  signature.suppressesGcTransition = signature.isUnmanaged() && readsSuppressGcTransition(reader);
  signature.returnType = readType(reader, depth);
  return readTypes(reader, header.parameterCount, depth);
}

bool SignatureDecoder::readsSuppressGcTransition(SignatureReader reader) const {
  constexpr metadata::TypeName kModifier{"System.Runtime.CompilerServices", "CallConvSuppressGCTransition"};
  while (!acceptsHandles_ &&
         (reader.consume(ElementType::OptionalModifier) || reader.consume(ElementType::RequiredModifier))) {
    const metadata::Token token = reader.readTypeToken();
    if (metadata::tableOf(token) != Table::TypeSpec && module_->metadata().typeNameOf(token) == kModifier) return true;
  }
  return false;
}

}  // namespace hearth
