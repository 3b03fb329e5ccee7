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
#include "runtime/allocation.h"
#include "runtime/entry_points.h"
#include "runtime/exceptions.h"
#include "runtime/managed_call.h"
#include "runtime/strings.h"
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

constexpr std::pair<u32, ErrorKind> kHResults[] = {
    {0x80004001, ErrorKind::NotImplemented},
    {0x80004002, ErrorKind::InvalidCast},
    {0x80004003, ErrorKind::NullReference},
    {0x80020012, ErrorKind::DivideByZero},
    {0x80070002, ErrorKind::FileNotFound},
    {0x8007000B, ErrorKind::BadImageFormat},
    {0x8007000E, ErrorKind::OutOfMemory},
    {0x80070057, ErrorKind::Argument},
    {0x80070216, ErrorKind::Arithmetic},
    {0x80131502, ErrorKind::ArgumentOutOfRange},
    {0x80131503, ErrorKind::ArrayTypeMismatch},
    {0x80131507, ErrorKind::FieldAccess},
    {0x80131508, ErrorKind::IndexOutOfRange},
    {0x80131509, ErrorKind::InvalidOperation},
    {0x8013150A, ErrorKind::Security},
    {0x80131510, ErrorKind::MethodAccess},
    {0x80131511, ErrorKind::MissingField},
    {0x80131512, ErrorKind::MissingMember},
    {0x80131513, ErrorKind::MissingMethod},
    {0x80131515, ErrorKind::NotSupported},
    {0x80131516, ErrorKind::Overflow},
    {0x80131517, ErrorKind::Rank},
    {0x8013151A, ErrorKind::MemberAccess},
    {0x80131522, ErrorKind::TypeLoad},
    {0x80131523, ErrorKind::EntryPointNotFound},
    {0x80131524, ErrorKind::DllNotFound},
    {0x80131535, ErrorKind::MarshalDirective},
    {0x80131537, ErrorKind::Format},
    {0x80131539, ErrorKind::PlatformNotSupported},
    {0x8013153A, ErrorKind::InvalidProgram},
    {0x80131621, ErrorKind::FileLoad},
};

void exceptionForHResult(u32 hresult, void* /*errorInfo*/, ObjectHandleOnStack result) {
  for (const auto& [code, kind] : kHResults) {
    if (code == hresult) return result.set(createException(Error(kind, {}, {}, hresult)));
  }
  static constinit CoreLibMethod construct{"System.Runtime.InteropServices.COMException", ".ctor", "String,Int32"};
  result.set(newObject(construct.get()->owner()));
  construct.call(result.get(), newString(fmt::format("Error {0} (0x{0:08X})", hresult)), hresult);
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
                qcall<functionPointerForDelegate>("MarshalNative_GetFunctionPointerForDelegateInternal"),
                qcall<exceptionForHResult>("MarshalNative_GetExceptionForHR"))

}  // namespace hearth::corelib
