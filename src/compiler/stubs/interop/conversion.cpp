#include "compiler/stubs/interop/conversion.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "compiler/stubs/interop/callbacks.h"
#include "compiler/stubs/stub_methods.h"
#include "gc/barrier.h"
#include "runtime/allocation.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"
#include "support/error.h"
#include "support/text.h"
#include "types/field_desc.h"
#include "types/members.h"
#include "types/module.h"
#include "types/object.h"
#include "types/type_names.h"

namespace hearth::interop {
namespace {

using metadata::loadUnaligned;

constexpr const char* kMarshal = "System.Runtime.InteropServices.Marshal";
constinit CoreLibMethod stringToBStr{kMarshal, "StringToBSTR"};
constinit CoreLibMethod bStrToString{kMarshal, "PtrToStringBSTR"};
constinit CoreLibMethod freeBStr{kMarshal, "FreeBSTR"};
constinit CoreLibMethod stringToAnsiBStr{"System.StubHelpers.AnsiBSTRMarshaler", "ConvertToNative"};
constinit CoreLibMethod toCurrency{"System.Decimal", "ToOACurrency"};
constinit CoreLibMethod fromCurrency{"System.Decimal", "FromOACurrency"};
constinit CoreLibMethod dateToNative{"System.StubHelpers.DateMarshaler", "ConvertToNative"};
constinit CoreLibMethod dateToTicks{"System.StubHelpers.DateMarshaler", "ConvertToManaged"};
constinit CoreLibMethod builderCapacity{"System.Text.StringBuilder", "get_Capacity"};
constinit CoreLibMethod builderText{"System.Text.StringBuilder", "ToString", ""};
constinit CoreLibMethod builderReplace{"System.Text.StringBuilder", "ReplaceBufferInternal"};
constexpr const char* kCustomMarshaler = "System.Runtime.InteropServices.ICustomMarshaler";
constinit CoreLibMethod customToNative{kCustomMarshaler, "MarshalManagedToNative"};
constinit CoreLibMethod customToManaged{kCustomMarshaler, "MarshalNativeToManaged"};
constinit CoreLibMethod customRelease{kCustomMarshaler, "CleanUpNativeData"};
constinit NamedField<void*> safeHandleValue("handle");
constinit NamedField<void*> criticalHandleValue("handle");

// A UTF-16 unit takes at most this many bytes in UTF-8.
constexpr size_t kMaxUtf8PerChar = 3;

template <typename T>
void storeUnaligned(void* address, T value) {
  std::memcpy(address, static_cast<const void*>(&value), sizeof(T));  // NOLINT(bugprone-sizeof-expression)
}

u8* allocateZeroed(size_t size) {
  void* memory = std::calloc(std::max<size_t>(size, 1), 1);
  if (memory == nullptr) raise(ErrorKind::OutOfMemory);
  return static_cast<u8*>(memory);
}

size_t unitSize(const NativeType& text) { return text.isWide ? sizeof(char16_t) : 1; }

// The bytes of the text, without a terminator.
std::string encode(const NativeType& type, std::u16string_view text) {
  if (!type.isWide) return toUtf8(text);
  return {reinterpret_cast<const char*>(text.data()), text.size() * sizeof(char16_t)};
}

// Up to a terminator, or `limit` units.
std::u16string decode(const NativeType& type, const u8* native, size_t limit = SIZE_MAX) {
  const auto* narrow = reinterpret_cast<const char*>(native);
  if (!type.isWide) return toUtf16({narrow, strnlen(narrow, limit)});
  std::u16string text;
  for (; text.size() < limit && loadUnaligned<char16_t>(native) != 0; native += sizeof(char16_t)) {
    text += loadUnaligned<char16_t>(native);
  }
  return text;
}

u8* copyOf(const void* bytes, size_t size, size_t terminatorSize = 0) {
  return static_cast<u8*>(std::memcpy(allocateZeroed(size + terminatorSize), bytes, size));
}

void elementsToNative(const NativeType& element, Array* array, u8* native, size_t count) {
  const size_t stride = array->methodTable()->componentSize();
  for (size_t i = 0; i < count; ++i) toNative(element, array->elements() + i * stride, native + i * element.size);
}

void elementsToManaged(const NativeType& element, Array* array, const u8* native) {
  const size_t stride = array->methodTable()->componentSize();
  for (size_t i = 0; i < array->length(); ++i)
    toManaged(element, array->elements() + i * stride, native + i * element.size);
}

void releaseElements(const NativeType& element, u8* native, size_t count) {
  if (element.isBlittable()) return;
  for (size_t i = 0; i < count; ++i) release(element, native + i * element.size);
}

// The stub keeps the address on its stack, which holds the array in place.
u8* addressInArray(MethodTable* arrayWithOffset, const u8* value) {
  auto* array = loadUnaligned<Array*>(value + requireField(arrayWithOffset, "m_array")->offset());
  const auto offset = loadUnaligned<i32>(value + requireField(arrayWithOffset, "m_offset")->offset());
  return array != nullptr ? array->elements() + offset : nullptr;
}

void*& handleValue(const NativeType& type, Object* handle) {
  return *(type.kind == NativeKind::SafeHandle ? safeHandleValue : criticalHandleValue).address(handle);
}

Object* newHandleObject(const NativeType& type, void* value) {
  MethodTable* table = type.managed.asMethodTable();
  MethodDesc* constructor = table->defaultConstructor();
  if (constructor == nullptr) raise(ErrorKind::MissingMethod, "Method not found: '{}..ctor'.", typeName(table));
  Object* handle = newObject(table);
  callManaged(constructor, handle);
  handleValue(type, handle) = value;
  return handle;
}

Object* marshalerOf(const NativeType& type) {
  CustomMarshaler& custom = *type.marshaler;
  return *stubs::makeOnce(custom.instance, [&] {
    const TypeHandle cookie[] = {coreType(CoreType::String)};
    MethodTable* table = stubs::typeFromName(custom.typeName, custom.module).asMethodTable();
    MethodDesc* factory = table != nullptr ? findMethod(table, "GetInstance", cookie) : nullptr;
    Object* instance =
        factory != nullptr && factory->isStatic() ? callManaged<Object*>(factory, newString(custom.cookie)) : nullptr;
    if (instance == nullptr)
      raise(ErrorKind::MarshalDirective,
            "The custom marshaler '{}' has no static GetInstance(string) that returns one.", custom.typeName);
    return newContextRoot(custom.module->loadContext(), instance);
  });
}

// For the kinds whose native form is one pointer, and whose managed form is an object that is not null.
void newPointerTo(const NativeType& type, Object* object, u8* native) {
  if (isBuffer(type)) {
    u8* buffer = allocateBuffer(type, object);
    storeUnaligned(native, buffer);
    copyToBuffer(type, object, buffer);
  } else if (type.kind == NativeKind::String) {
    const std::string bytes = encode(type, static_cast<String*>(object)->view());
    storeUnaligned(native, copyOf(bytes.data(), bytes.size(), unitSize(type)));
  } else if (type.kind == NativeKind::BStr) {
    storeUnaligned(native, stringToBStr.call<void*>(object));
  } else if (type.kind == NativeKind::AnsiBStr) {
    storeUnaligned(native, stringToAnsiBStr.call<void*>(/*flags=*/0, object));
  } else if (type.kind == NativeKind::Custom) {
    storeUnaligned(native, customToNative.callVirtual<void*>(marshalerOf(type), object));
  } else if (type.kind == NativeKind::Delegate) {
    storeUnaligned(native, functionPointerFor(object));
  } else {
    storeUnaligned(native, handleValue(type, object));
  }
}

void objectToNative(const NativeType& type, Object* object, u8* native) {
  std::memset(native, 0, type.size);
  if (object == nullptr) return;
  if (type.kind == NativeKind::FixedString) {
    const std::string bytes = encode(type, static_cast<String*>(object)->view());
    std::copy_n(bytes.data(), std::min<size_t>(bytes.size(), type.size - unitSize(type)), native);
  } else if (type.kind == NativeKind::FixedArray) {
    if (static_cast<Array*>(object)->length() < type.count) {
      raise(ErrorKind::Argument,
            "Type could not be marshaled because the length of an embedded array instance does not match the declared "
            "length in the layout.");
    }
    elementsToNative(*type.element, static_cast<Array*>(object), native, type.count);
  } else if (type.kind == NativeKind::InlineClass) {
    toNative(*type.element, object->data(), native);
  } else {
    newPointerTo(type, object, native);
  }
}

Object* objectFromBuffer(const NativeType& type, const u8* buffer, i64 count) {
  MethodTable* table = type.managed.asMethodTable();
  Object* object = table->isArray() ? newArray(table, count) : newObject(table);
  if (type.kind == NativeKind::StringBuilder) callManaged(table->defaultConstructor(), object);
  copyFromBuffer(type, object, buffer);
  return object;
}

Object* objectFromNative(const NativeType& type, Object* previous, const u8* native, i64 count) {
  if (type.kind == NativeKind::FixedString) return newString(decode(type, native, type.count));
  if (type.kind == NativeKind::FixedArray || type.kind == NativeKind::InlineClass)
    return objectFromBuffer(type, native, type.count);

  u8* pointer = loadUnaligned<u8*>(native);
  if (type.kind == NativeKind::SafeHandle || type.kind == NativeKind::CriticalHandle) {
    return previous != nullptr && handleValue(type, previous) == pointer ? previous : newHandleObject(type, pointer);
  }
  if (pointer == nullptr) return nullptr;
  if (type.kind == NativeKind::String || type.kind == NativeKind::AnsiBStr) return newString(decode(type, pointer));
  if (type.kind == NativeKind::BStr) return bStrToString.call<Object*>(pointer);
  if (type.kind == NativeKind::Custom) return customToManaged.callVirtual<Object*>(marshalerOf(type), pointer);
  if (type.kind == NativeKind::Delegate) return delegateFor(pointer, type.managed.asMethodTable());
  return objectFromBuffer(type, pointer, count);
}

}  // namespace

void toNative(const NativeType& type, void* managed, u8* native) {
  auto* value = static_cast<u8*>(managed);
  switch (type.kind) {
    case NativeKind::Blittable: std::memcpy(native, value, type.size); break;
    case NativeKind::Bool:
      std::memset(native, 0, type.size);
      *native = *value != 0 ? 1 : 0;
      break;
    case NativeKind::AnsiChar: *native = encode(type, {static_cast<char16_t*>(managed), 1})[0]; break;
    case NativeKind::Date: storeUnaligned(native, dateToNative.call<double>(loadUnaligned<u64>(value))); break;
    case NativeKind::Currency:
      storeUnaligned(native, toCurrency.call<i64>(loadUnaligned<u64>(value), loadUnaligned<u64>(value + sizeof(u64))));
      break;
    case NativeKind::InlineArray:
      for (size_t i = 0; i < type.count; ++i)
        toNative(*type.element, value + i * type.element->managed.valueSize(), native + i * type.element->size);
      break;
    case NativeKind::HandleRef:
      std::memcpy(native, value + requireField(type.managed.asMethodTable(), "_handle")->offset(), type.size);
      break;
    case NativeKind::ArrayWithOffset:
      storeUnaligned(native, addressInArray(type.managed.asMethodTable(), value));
      break;
    case NativeKind::ValuePointer: storeUnaligned(native, copyOf(value, type.element->size)); break;
    case NativeKind::Struct:
      for (const NativeField& member : type.fields)
        toNative(*member.type, value + member.field->offset(), native + member.offset);
      break;
    default: objectToNative(type, *static_cast<Object**>(managed), native);
  }
}

void toManaged(const NativeType& type, void* managed, const u8* native, i64 count) {
  auto* value = static_cast<u8*>(managed);
  switch (type.kind) {
    case NativeKind::Blittable: std::memcpy(value, native, type.size); break;
    case NativeKind::Bool:
      *value = std::any_of(native, native + type.size, [](u8 byte) { return byte != 0; }) ? 1 : 0;
      break;
    case NativeKind::AnsiChar: storeUnaligned(value, decode(type, native, 1)[0]); break;
    case NativeKind::Date: storeUnaligned(value, dateToTicks.call<i64>(loadUnaligned<double>(native))); break;
    case NativeKind::Currency:
      storeUnaligned(value, fromCurrency.call<std::array<u64, 2>>(loadUnaligned<i64>(native)));
      break;
    case NativeKind::InlineArray:
      for (size_t i = 0; i < type.count; ++i)
        toManaged(*type.element, value + i * type.element->managed.valueSize(), native + i * type.element->size);
      break;
    case NativeKind::HandleRef:
    case NativeKind::ArrayWithOffset:
      raise(ErrorKind::MarshalDirective, "A '{}' can only be passed to native code, by value.", typeName(type.managed));
    case NativeKind::ValuePointer:
      if (const u8* pointer = loadUnaligned<const u8*>(native)) toManaged(*type.element, value, pointer);
      break;
    case NativeKind::Struct:
      for (const NativeField& member : type.fields)
        toManaged(*member.type, value + member.field->offset(), native + member.offset);
      break;
    default: gc::storeReference(managed, objectFromNative(type, *static_cast<Object**>(managed), native, count));
  }
}

void release(const NativeType& type, u8* native, i64 count) {
  switch (type.kind) {
    case NativeKind::Struct:
      for (const NativeField& member : type.fields) release(*member.type, native + member.offset);
      break;
    case NativeKind::InlineArray:
    case NativeKind::InlineClass:
    case NativeKind::FixedArray: releaseElements(*type.element, native, type.count); break;
    case NativeKind::Custom:
      if (void* pointer = loadUnaligned<void*>(native)) customRelease.callVirtual(marshalerOf(type), pointer);
      break;
    case NativeKind::BStr:
    case NativeKind::AnsiBStr:
      freeBStr.call(loadUnaligned<void*>(native));
      storeUnaligned<void*>(native, nullptr);
      break;
    case NativeKind::String:
    case NativeKind::StringBuilder:
    case NativeKind::ValuePointer:
    case NativeKind::ClassPointer:
    case NativeKind::ArrayPointer: {
      u8* memory = loadUnaligned<u8*>(native);
      if (memory != nullptr && type.element != nullptr)
        releaseElements(*type.element, memory, type.kind == NativeKind::ArrayPointer ? count : 1);
      std::free(memory);
      storeUnaligned<void*>(native, nullptr);
      break;
    }
    default: break;
  }
}

bool isBuffer(const NativeType& type) {
  return type.kind == NativeKind::ArrayPointer || type.kind == NativeKind::ClassPointer ||
         type.kind == NativeKind::StringBuilder;
}

u8* allocateBuffer(const NativeType& type, Object* object) {
  if (type.kind == NativeKind::ClassPointer) return allocateZeroed(type.element->size);
  if (type.kind == NativeKind::ArrayPointer)
    return allocateZeroed(size_t{static_cast<Array*>(object)->length()} * type.element->size);
  // Room for the callee's terminator, and for one more in case it writes none.
  const size_t chars = static_cast<size_t>(builderCapacity.call<i32>(object)) + 2;
  return allocateZeroed(chars * (type.isWide ? sizeof(char16_t) : kMaxUtf8PerChar));
}

void copyToBuffer(const NativeType& type, Object* object, u8* buffer) {
  if (type.kind == NativeKind::StringBuilder) {
    const std::string bytes = encode(type, builderText.call<String*>(object)->view());
    std::fill_n(std::copy(bytes.begin(), bytes.end(), buffer), unitSize(type), 0);
  } else if (type.managed.isArray()) {
    elementsToNative(*type.element, static_cast<Array*>(object), buffer, static_cast<Array*>(object)->length());
  } else {
    toNative(*type.element, object->data(), buffer);
  }
}

void copyFromBuffer(const NativeType& type, Object* object, const u8* buffer) {
  if (type.kind == NativeKind::StringBuilder) {
    const std::u16string text = decode(type, buffer);
    builderReplace.call(object, text.data(), static_cast<i32>(text.size()));
  } else if (type.managed.isArray()) {
    elementsToManaged(*type.element, static_cast<Array*>(object), buffer);
  } else {
    toManaged(*type.element, object->data(), buffer);
  }
}

}  // namespace hearth::interop
