// System.Signature: the types of a method, field or property, and the custom modifiers in its blob.
//
// CoreLib names a type within a signature by the offset of its first modifier. The offset is -1 below a generic
// parameter, where the blob says nothing.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "runtime/reflection_objects.h"
#include "types/field_desc.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/object.h"
#include "types/signature_comparer.h"

namespace hearth::corelib {
namespace {

using metadata::Blob;
using metadata::SignatureKind;
using metadata::SignatureReader;

constexpr const char* kClass = "System.Signature";
constexpr i32 kNoOffset = -1;

constinit NamedField<Object*> parametersField("_arguments");
constinit NamedField<Object*> declaringTypeField("_declaringType");
constinit NamedField<Object*> resultField("_returnTypeORfieldType");
constinit NamedField<const u8*> blobField("_sig");
constinit NamedField<u32> blobSizeField("_csig");
constinit NamedField<u32> conventionField("_managedCallingConventionAndArgIteratorFlags");
constinit NamedField<MethodDesc*> methodField("_pMethod");

void setTypes(Object* self, const MethodSignature& signature) {
  // System.Reflection.CallingConventions
  constexpr u32 kStandard = 0x1, kVarArgs = 0x2, kHasThis = 0x20, kExplicitThis = 0x40;
  resultField.set(self, typeObject(signature.returnType));
  parametersField.set(self, typeArray(signature.parameters));
  conventionField.set(self, (signature.convention == CallingConvention::VarArg ? kVarArgs : kStandard) |
                                (signature.hasThis ? kHasThis : 0) | (signature.explicitThis ? kExplicitThis : 0));
}

// For a property or a constant, which have no descriptor.
void setTypesFromBlob(Object* self, Blob blob) {
  MethodTable* owner = typeOfTypeObject(declaringTypeField.get(self)).asMethodTable();
  SignatureReader reader(blob);
  auto readType = [&] { return owner->module()->readType(reader, owner->genericContext()); };
  if (reader.peekKind() == SignatureKind::Field) {
    reader.readFieldHeader();
    return resultField.set(self, typeObject(readType()));
  }
  const metadata::MethodSignatureHeader header = reader.readMethodHeader();
  const TypeHandle result = readType();
  std::vector<TypeHandle> parameters(header.parameterCount);
  for (TypeHandle& parameter : parameters) parameter = readType();
  setTypes(self, {.returnType = result, .parameters = parameters, .hasThis = header.hasThis()});
}

void initialize(ObjectHandleOnStack signature, const u8* bytes, u32 size, FieldDesc* field, MethodDesc* method) {
  Object* self = signature.get();
  const Blob blob = method != nullptr  ? method->signatureBlob()
                    : field != nullptr ? field->signatureBlob()
                                       : Blob(bytes, size);
  blobField.set(self, blob.data());
  blobSizeField.set(self, static_cast<u32>(blob.size()));
  methodField.set(self, method);
  // A dynamic method brings its own types.
  if (resultField.get(self) != nullptr) return;
  if (method != nullptr) {
    setTypes(self, method->signature());
  } else if (field != nullptr) {
    resultField.set(self, typeObject(field->type()));
  } else {
    setTypesFromBlob(self, blob);
  }
}

Bool32 areEqual(const u8* first, u32 firstSize, QCallTypeHandle firstOwner, const u8* second, u32 secondSize,
                QCallTypeHandle secondOwner) {
  return signaturesMatch({first, firstSize}, {.module = firstOwner.handle.module()}, {second, secondSize},
                         {.module = secondOwner.handle.module()});
}

i32 offsetAfterTypes(SignatureReader reader, const u8* start, u32 count) {
  for (; count > 0; --count) reader.skipType();
  return static_cast<i32>(reader.position() - start);
}

// The result is number 0. An array accessor has no blob.
i32 getParameterOffset(const u8* bytes, u32 size, u32 index) {
  if (size == 0) return 0;
  SignatureReader reader({bytes, size});
  if (reader.peekKind() == SignatureKind::Field) return 1;
  reader.readMethodHeader();
  return offsetAfterTypes(reader, bytes, index);
}

SignatureReader typeAt(Blob blob, u32 offset) {
  SignatureReader reader(blob);
  reader.skip(offset);
  reader.skipModifiers();
  return reader;
}

// Of a type argument, an element, or the result or a parameter of a function pointer.
i32 getInnerTypeOffset(const u8* bytes, u32 size, u32 offset, u32 index) {
  if (size == 0) return kNoOffset;
  SignatureReader reader = typeAt({bytes, size}, offset);
  switch (reader.readElementType()) {
    case ElementType::FnPtr: reader.readMethodHeader(); break;
    case ElementType::GenericInst:
      reader.skipType();
      reader.readCount();
      break;
    case ElementType::Array:
    case ElementType::SzArray:
    case ElementType::Ptr:
    case ElementType::ByRef: break;
    default: return kNoOffset;
  }
  return offsetAfterTypes(reader, bytes, index);
}

i32 getFunctionPointerConvention(const u8* bytes, u32 size, u32 offset) {
  if (size == 0) return 0;
  SignatureReader reader = typeAt({bytes, size}, offset);
  return reader.consume(ElementType::FnPtr) ? static_cast<i32>(reader.peekKind()) : 0;
}

std::vector<TypeHandle> modifiersAt(Object* self, i32 offset, ElementType wanted) {
  SignatureReader reader({blobField.get(self), blobSizeField.get(self)});
  if (offset == kNoOffset || reader.atEnd()) return {};
  reader.skip(static_cast<size_t>(offset));
  const MethodDesc* method = methodField.get(self);
  MethodTable* owner =
      method != nullptr ? method->owner() : typeOfTypeObject(declaringTypeField.get(self)).asMethodTable();
  const GenericContext context = method != nullptr ? method->genericContext() : owner->genericContext();

  std::vector<TypeHandle> modifiers;
  for (;;) {
    const ElementType kind = reader.readElementType();
    if (kind != ElementType::RequiredModifier && kind != ElementType::OptionalModifier) return modifiers;
    const metadata::Token modifier = reader.readTypeToken();
    // Reflection lists them from the innermost.
    if (kind == wanted) modifiers.insert(modifiers.begin(), owner->module()->resolveType(modifier, context));
  }
}

void getModifiers(ObjectHandleOnStack signature, i32 offset, Bool32 required, ObjectHandleOnStack result) {
  const ElementType wanted = required ? ElementType::RequiredModifier : ElementType::OptionalModifier;
  result.set(typeArray(modifiersAt(signature.get(), offset, wanted), CoreType::Type));
}

}  // namespace

HEARTH_BINDINGS(qcall<initialize>("Signature_Init"), qcall<areEqual>("Signature_AreEqual"),
                method<getParameterOffset>(kClass, "GetParameterOffsetInternal"),
                method<getInnerTypeOffset>(kClass, "GetTypeParameterOffsetInternal"),
                method<getFunctionPointerConvention>(kClass, "GetCallingConventionFromFunctionPointerAtOffsetInternal"),
                qcall<getModifiers>("Signature_GetCustomModifiersAtOffset"))

}  // namespace hearth::corelib
