// System.Runtime.InteropServices.Marshal.
#include <algorithm>

#include "compiler/stubs/interop/callbacks.h"
#include "compiler/stubs/interop/conversion.h"
#include "compiler/stubs/interop/native_call.h"
#include "compiler/stubs/interop/native_library.h"
#include "compiler/stubs/stub_methods.h"
#include "compiler/stubs/stubs.h"
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "runtime/entry_points.h"
#include "support/error.h"
#include "types/field_desc.h"
#include "types/type_loader.h"
#include "types/type_names.h"

namespace hearth::corelib {
namespace {

using il::Opcode;
using interop::NativeType;

constexpr const char* kMarshal = "System.Runtime.InteropServices.Marshal";

bool hasLayout(const MethodTable* type) {
  return type != nullptr && !type->isArray() && type->layoutKind() != LayoutKind::Auto;
}

const NativeType& requireLayout(TypeHandle type) {
  try {
    if (hasLayout(type.asMethodTable())) return *interop::nativeLayoutOf(type.asMethodTable());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::MarshalDirective) throw;
  }
  raise(ErrorKind::Argument,
        "Type '{}' cannot be marshaled as an unmanaged structure; no meaningful size or offset can be computed.",
        typeName(type));
}

u32 sizeOf(QCallTypeHandle type, Bool32 /*mustBeMarshallable*/) {
  if (type.handle.isPointer() || type.handle.isFunctionPointer()) return sizeof(void*);
  return requireLayout(type.handle).size;
}

size_t offsetOf(FieldDesc* field) {
  return std::ranges::find(requireLayout(field->owner()).fields, field, &interop::NativeField::field)->offset;
}

enum class Operation : i32 { ToNative, ToManaged, Release };

// The stub tells the type by that of its first parameter.
void convertStruct(MethodDesc* stub, void* managed, u8* native, Operation operation) {
  const NativeType& layout = *interop::nativeLayoutOf(stub->signature().parameters[0].element().asMethodTable());
  switch (operation) {
    case Operation::ToNative: return interop::toNative(layout, managed, native);
    case Operation::ToManaged: return interop::toManaged(layout, managed, native);
    case Operation::Release: return interop::release(layout, native);
  }
}

// void (ref byte fields, byte* native, int operation, ref CleanupWorkListElement unused)
MethodDesc* newStructConverter(MethodTable* type) {
  const TypeHandle pointer = coreType(CoreType::IntPtr);
  const TypeHandle parameters[] = {byrefTo(type), pointer, coreType(CoreType::Int32), pointer};
  return stubs::newStub("StructMarshal", type->module(), {coreType(CoreType::Void), parameters},
                        [](stubs::IlBuilder& il, MethodDesc* stub) {
                          il.loadHandle(stub).loadArgument(0).emit(Opcode::ConvU).loadArguments(1, 2);
                          il.call(HEARTH_ROUTINE_METHOD(convertStruct)).emit(Opcode::Ret);
                        });
}

// CoreLib copies a blittable struct by itself.
Bool32 tryGetStructConverter(TypeHandle handle, const void** converter, size_t* size) {
  MethodTable* type = handle.asMethodTable();
  if (!hasLayout(type)) return false;
  const NativeType& layout = requireLayout(type);
  *size = layout.size;
  *converter = layout.isBlittable() ? nullptr : entryPointOf(stubs::makeOnce(stubs::stubsOf(type).structConverter, [=] {
    return newStructConverter(type);
  }));
  return true;
}

void prelink(MethodDesc* method) {
  if (method->kind() == MethodKind::PInvoke && stubBody(method) != nullptr) interop::resolvePInvoke(method);
}

void delegateForFunctionPointer(const void* function, QCallTypeHandle type, ObjectHandleOnStack result) {
  result.set(interop::delegateFor(function, type.handle.asMethodTable()));
}

const void* functionPointerForDelegate(ObjectHandleOnStack delegate) {
  return interop::functionPointerFor(delegate.get());
}

}  // namespace

HEARTH_BINDINGS(method<[]() noexcept { return interop::lastPInvokeError; }>(kMarshal, "GetLastPInvokeError"),
                method<[](i32 error) noexcept { interop::lastPInvokeError = error; }>(kMarshal, "SetLastPInvokeError"),
                // These describe structured exceptions, which only Windows has.
                constantMethod(kMarshal, "GetExceptionPointers"), constantMethod(kMarshal, "GetExceptionCode"),
                qcall<sizeOf>("MarshalNative_SizeOfHelper"), qcall<offsetOf>("MarshalNative_OffsetOf"),
                qcall<tryGetStructConverter>("MarshalNative_TryGetStructMarshalStub"),
                qcall<prelink>("MarshalNative_Prelink"),
                qcall<delegateForFunctionPointer>("MarshalNative_GetDelegateForFunctionPointerInternal"),
                qcall<functionPointerForDelegate>("MarshalNative_GetFunctionPointerForDelegateInternal"))

}  // namespace hearth::corelib
