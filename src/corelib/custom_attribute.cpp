// System.Reflection.CustomAttribute: turns the arguments in an attribute's blob into objects.
#include <algorithm>

#include "compiler/stubs/reflected_call.h"
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "metadata/attribute_reader.h"
#include "runtime/allocation.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "support/error.h"
#include "types/access.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/object.h"
#include "types/type_loader.h"
#include "types/type_names.h"

namespace hearth::corelib {
namespace {

using metadata::ArgumentKind;
using metadata::AttributeReader;

[[noreturn]] void raiseMalformed() {
  raise(ErrorKind::CustomAttributeFormat, "Binary format of the specified custom attribute was invalid.");
}

// Reports damage in the blob as reflection does. A type that fails to load is a managed exception, and passes.
template <typename Decode>
void decodeOrRaiseMalformed(Decode decode) {
  try {
    decode();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::BadImageFormat) throw;
    raiseMalformed();
  }
}

// Enums count, by their underlying type.
bool isNumber(TypeHandle type) { return metadata::primitiveSize(static_cast<ArgumentKind>(type.elementType())) != 0; }

class ArgumentDecoder {
 public:
  ArgumentDecoder(Module* module, AttributeReader& reader) : module_(module), reader_(reader) {}

  TypeHandle resolve(const metadata::ArgumentType& type) {
    const TypeHandle element = resolveElement(type);
    return type.isArray ? arrayOf(element) : element;
  }

  // Numbers come back boxed.
  Object* readObject(TypeHandle type, u32 depth = 0) {
    metadata::checkSignatureDepth(depth);
    if (isNumber(type)) {
      Object* boxed = newObject(type.asMethodTable());
      std::ranges::copy(reader_.readBytes(type.valueSize()), boxed->data());
      return boxed;
    }
    if (type.elementType() == ElementType::SzArray) return readArray(type.element(), depth + 1);
    if (isCoreType(type, CoreType::Object)) return readObject(resolve(reader_.readType()), depth + 1);
    if (!isCoreType(type, CoreType::String) && !isCoreType(type, CoreType::Type)) raiseMalformed();
    const std::optional<std::string_view> text = reader_.readString();
    if (!text) return nullptr;
    return isCoreType(type, CoreType::String) ? newString(*text) : typeNamed(*text);
  }

 private:
  TypeHandle resolveElement(const metadata::ArgumentType& type) {
    if (type.kind == ArgumentKind::Type) return coreType(CoreType::Type);
    if (type.kind == ArgumentKind::Boxed) return coreType(CoreType::Object);
    if (type.kind != ArgumentKind::Enum) return primitiveType(static_cast<ElementType>(type.kind));
    const TypeHandle named = typeOfTypeObject(typeNamed(type.enumName));
    if (named.isTypeDesc() || !named.asMethodTable()->isEnum()) raiseMalformed();
    return named;
  }

  Object* typeNamed(std::string_view name) {
    static constinit CoreLibMethod resolveName{"System.Reflection.TypeNameResolver",
                                               "GetTypeReferencedByCustomAttribute"};
    return resolveName.call<Object*>(newString(name), moduleObject(module_));
  }

  Array* readArray(TypeHandle element, u32 depth) {
    const std::optional<u32> length = reader_.readArrayLength();
    if (!length) return nullptr;
    if (!isNumber(element) && !element.isReferenceType()) raiseMalformed();
    Array* array = newArrayOf(element, *length);
    if (isNumber(element)) {
      std::ranges::copy(reader_.readBytes(size_t{*length} * element.valueSize()), array->elements());
    } else {
      for (u32 i = 0; i < *length; ++i) setElement(array, i, readObject(element, depth));
    }
    return array;
  }

  Module* module_;
  AttributeReader& reader_;
};

// Leaves `cursor` at the first named argument.
void createInstance(QCallModule module, ObjectHandleOnStack type, ObjectHandleOnStack constructorInfo,
                    const u8** cursor, const u8* end, u32* namedCount, ObjectHandleOnStack result) {
  MethodDesc* constructor = methodHandleOf(constructorInfo.get());
  MethodTable* attributeType = typeOfTypeObject(type.get()).asMethodTable();
  if (attributeType != constructor->owner() || !constructor->isConstructor() || attributeType->isAbstract() ||
      attributeType->isOpen()) {
    raiseMalformed();
  }
  const std::span<const TypeHandle> parameters = constructor->signature().parameters;
  Array* arguments = newArrayOf(coreType(CoreType::Object), parameters.size());
  // The collector does not see `addresses`, so the caller's local holds the arguments during the call.
  result.set(arguments);
  std::vector<void*> addresses(parameters.size());
  decodeOrRaiseMalformed([&] {
    AttributeReader reader = AttributeReader::afterProlog({*cursor, end});
    ArgumentDecoder decoder(module.handle, reader);
    for (size_t i = 0; i < parameters.size(); ++i) {
      Object* value = decoder.readObject(parameters[i]);
      setElement(arguments, i, value);
      addresses[i] = isNumber(parameters[i]) ? static_cast<void*>(value->data()) : arguments->elements<Object*>() + i;
    }
    *namedCount = reader.readNamedArgumentCount();
    *cursor = reader.position();
  });
  Object* instance = newObject(attributeType);
  callManaged(stubs::reflectedCallStub(constructor), instance, addresses.data());
  result.set(instance);
}

void readNamedArgument(QCallModule module, const u8** cursor, const u8* end, StringHandleOnStack name,
                       Bool32* isProperty, ObjectHandleOnStack type, ObjectHandleOnStack value) {
  decodeOrRaiseMalformed([&] {
    AttributeReader reader({*cursor, end});
    ArgumentDecoder decoder(module.handle, reader);
    const metadata::NamedArgument argument = reader.readNamedArgument();
    const TypeHandle argumentType = decoder.resolve(argument.type);
    name.set(newString(argument.name));
    *isProperty = argument.isProperty;
    type.set(typeObject(argumentType));
    value.set(decoder.readObject(argumentType));
    *cursor = reader.position();
  });
}

Bool32 parseAttributeUsage(const u8* bytes, u32 size, u32* targets, Bool32* allowMultiple, Bool32* inherited) noexcept {
  try {
    AttributeReader reader = AttributeReader::afterProlog({bytes, size});
    *targets = reader.read<u32>();
    auto readFlag = [&reader](std::string_view name, bool byDefault) {
      AttributeReader named = reader;
      return named.seekNamedArgument(name) ? named.readByte() != 0 : byDefault;
    };
    *allowMultiple = readFlag("AllowMultiple", false);
    *inherited = readFlag("Inherited", true);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Without `constructor`, the default one is meant. An attribute of an assembly or module has no decorated type.
Bool32 isVisible(QCallTypeHandle attribute, MethodDesc* constructor, QCallTypeHandle decorated, QCallModule module) {
  MethodTable* attributeType = attribute.handle.asMethodTable();
  if (attributeType == nullptr) raiseMalformed();
  MethodTable* from = decorated.handle ? decorated.handle.asMethodTable() : module.handle->moduleType();
  if (constructor == nullptr) constructor = attributeType->defaultConstructor();
  if (constructor != nullptr) return canAccess(from, constructor);
  if (!attributeType->isValueType())
    raise(ErrorKind::MissingMethod, "Method not found: 'Void {}..ctor()'.", typeName(attributeType));
  return canAccess(from, attribute.handle);
}

}  // namespace

HEARTH_BINDINGS(qcall<createInstance>("CustomAttribute_CreateCustomAttributeInstance"),
                qcall<readNamedArgument>("CustomAttribute_CreatePropertyOrFieldData"),
                qcall<parseAttributeUsage>("CustomAttribute_ParseAttributeUsageAttribute"),
                qcall<isVisible>("RuntimeMethodHandle_IsCAVisibleFromDecoratedType"))

}  // namespace hearth::corelib
