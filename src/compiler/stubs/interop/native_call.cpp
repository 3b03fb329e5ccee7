// An argument reaches native code in one of four ways: unchanged; pinned, as a pointer to managed memory that has the
// native layout; normalized, for a bool; or converted into a local by the routines below, which a finally releases.
// A stub that converts nothing has no handler, so it can be inlined.
#include "compiler/stubs/interop/native_call.h"

#include <cerrno>

#include "compiler/stubs/delegates.h"
#include "compiler/stubs/interop/conversion.h"
#include "compiler/stubs/interop/native_library.h"
#include "compiler/stubs/interop/stub_emitter.h"
#include "runtime/managed_call.h"
#include "types/load_context.h"
#include "types/type_loader.h"

namespace hearth::interop {
namespace {

using il::Opcode;
using stubs::IlBuilder;

constinit CoreLibMethod addReference{"System.StubHelpers.StubHelpers", "SafeHandleAddRef"};
constinit CoreLibMethod releaseReference{"System.StubHelpers.StubHelpers", "SafeHandleRelease"};

void clearErrno() noexcept { errno = 0; }
void saveErrno() noexcept { lastPInvokeError = errno; }

Object*& objectAt(void* managed) { return *static_cast<Object**>(managed); }

// Returns the SafeHandle that it has taken a reference on, if any.
Object* sendArgument(MethodDesc* method, u32 position, void* managed, u8** native) {
  const NativeParameter& parameter = parameterAt(method, position);
  const NativeType& type = *parameter.type;
  if (parameter.isByRef && !parameter.isIn) {
    if (type.managed.isReferenceType()) objectAt(managed) = nullptr;
  } else if (type.kind == NativeKind::SafeHandle) {
    bool added = false;
    *native = addReference.call<u8*>(objectAt(managed), &added);
    return objectAt(managed);
  } else if (isBuffer(type) && !parameter.isIn) {
    if (objectAt(managed) != nullptr) *native = allocateBuffer(type, objectAt(managed));
  } else {
    toNative(type, managed, reinterpret_cast<u8*>(native));
  }
  return nullptr;
}

void receiveArgument(MethodDesc* method, u32 position, void* managed, u8** native, i64 count) {
  const NativeParameter& parameter = parameterAt(method, position);
  if (position == 0 || parameter.isByRef) {
    toManaged(*parameter.type, managed, reinterpret_cast<u8*>(native), count);
  } else if (*native != nullptr) {
    copyFromBuffer(*parameter.type, objectAt(managed), *native);
  }
}

void releaseArgument(MethodDesc* method, u32 position, void* managed, u8* native, Object* safeHandle) {
  const NativeType& type = *parameterAt(method, position).type;
  if (safeHandle != nullptr) releaseReference.call(safeHandle);
  auto* array = type.kind == NativeKind::ArrayPointer ? static_cast<Array*>(objectAt(managed)) : nullptr;
  release(type, native, array != nullptr ? array->length() : 0);
}

// How far from an object's first field the data lies that native code can use in place.
std::optional<u32> pinnedOffset(const NativeType& type) {
  if (type.kind == NativeKind::String && type.isWide) return String::kCharsOffset - Object::kDataOffset;
  if (type.kind == NativeKind::ClassPointer && type.element->isBlittable()) return 0;
  if (type.kind == NativeKind::ArrayPointer && type.element->isBlittable()) {
    return type.managed.asMethodTable()->arrayDataOffset() - Object::kDataOffset;
  }
  return std::nullopt;
}

class NativeCallEmitter : StubEmitter {
 public:
  NativeCallEmitter(IlBuilder& builder, MethodDesc* method)
      : StubEmitter(builder, method, method->isStatic() ? 0 : 1), slots_(native_.positions.size()) {}

  void emit() {
    const Local function = il_.newLocal(pointerType());
    loadFunction(function);
    bool converts = false;
    for (u32 position = 0; position < slots_.size(); ++position) {
      plan(position);
      converts |= slots_[position].way == Way::Converted;
    }

    if (converts) il_.beginTry();
    for (u32 position = 1; position < slots_.size(); ++position) send(position);
    callFunction(function);
    for (u32 position = 0; position < slots_.size(); ++position) receive(position);
    if (converts) {
      il_.beginFinally();
      for (u32 position = 0; position < slots_.size(); ++position) cleanUp(position);
      il_.endFinally();
    }
    returnResult();
  }

 private:
  enum class Way : u8 { Unchanged, Pinned, Normalized, Converted };

  struct Slot {
    Way way = Way::Unchanged;
    TypeHandle carrier;
    Local native{};  // for Pinned, the pinned byref
    Local kept{};    // the SafeHandle to release; for the result, its managed form
  };

  static TypeHandle pointerType() { return coreType(CoreType::IntPtr); }

  void loadFunction(Local function) {
    if (method_->kind() != MethodKind::PInvoke) {
      il_.loadArgument(0)
          .emit(Opcode::Ldfld, requireField(coreType(CoreType::Delegate), "_methodPtrAux"))
          .store(function);
      return;
    }
    const auto stubsOffset = reinterpret_cast<u8*>(&method_->stubBody) - reinterpret_cast<u8*>(method_);
    const IlBuilder::Label resolve = il_.newLabel();
    const IlBuilder::Label resolved = il_.newLabel();
    il_.loadHandle(method_)
        .loadInt(static_cast<i32>(stubsOffset))
        .emit(Opcode::Add)
        .emit(Opcode::LdindI)
        .store(function);
    il_.load(function).emit(Opcode::Brfalse, resolve);
    il_.load(function).emit(Opcode::LdindI).store(function).load(function).emit(Opcode::Brtrue, resolved);
    il_.bind(resolve).loadHandle(method_).call(HEARTH_ROUTINE_METHOD(resolvePInvoke)).store(function).bind(resolved);
  }

  void plan(u32 position) {
    const NativeParameter& parameter = native_.positions[position];
    Slot& slot = slots_[position];
    const TypeHandle declared = position == 0 ? managed_.returnType : managed_.parameters[position - 1];
    if (parameter.isByRef ? parameter.isUnchanged()
                          : position != 0 && !parameter.isUnchanged() && pinnedOffset(*parameter.type)) {
      slot = {Way::Pinned, pointerType(), il_.newLocal(byrefTo(coreType(CoreType::Byte)), /*isPinned=*/true)};
      return;
    }
    if (parameter.isUnchanged()) {
      slot.carrier = declared;
    } else if (parameter.type->kind == NativeKind::Bool && !parameter.isByRef) {
      slot = {Way::Normalized, coreType(parameter.type->size == 1 ? CoreType::Byte : CoreType::Int32)};
    } else {
      slot = {Way::Converted, carrierOf(*parameter.type)};
      slot.kept = il_.newLocal(position == 0 ? declared : coreType(CoreType::Object));
    }
    if (slot.way == Way::Converted || (position == 0 && !declared.isVoid())) slot.native = il_.newLocal(slot.carrier);
  }

  IlBuilder& loadAddresses(u32 position) {
    beginRoutineCall(position);
    if (position == 0) {
      il_.loadAddress(slots_[0].kept);
    } else if (native_.positions[position].isByRef) {
      il_.loadArgument(argumentAt(position));
    } else {
      il_.loadArgumentAddress(argumentAt(position));
    }
    return il_.emit(Opcode::ConvU).loadAddress(slots_[position].native).emit(Opcode::ConvU);
  }

  void send(u32 position) {
    const Slot& slot = slots_[position];
    if (slot.way == Way::Converted) loadAddresses(position).call(HEARTH_ROUTINE_METHOD(sendArgument)).store(slot.kept);
    if (slot.way != Way::Pinned) return;
    if (native_.positions[position].isByRef) {
      il_.loadArgument(argumentAt(position)).store(slot.native);
      return;
    }
    const IlBuilder::Label isNull = il_.newLabel();
    il_.loadArgument(argumentAt(position)).emit(Opcode::Brfalse, isNull);
    il_.loadArgument(argumentAt(position)).call(requireMethod(coreType(CoreType::RuntimeHelpers), "GetRawData"));
    il_.loadInt(static_cast<i32>(*pinnedOffset(*native_.positions[position].type)))
        .emit(Opcode::Add)
        .store(slot.native)
        .bind(isNull);
  }

  // Returns the type of what it pushed.
  TypeHandle loadNativeArgument(u32 position) {
    const Slot& slot = slots_[position];
    switch (slot.way) {
      case Way::Unchanged: il_.loadArgument(argumentAt(position)); break;
      case Way::Pinned: il_.load(slot.native).emit(Opcode::ConvU); break;
      case Way::Normalized: il_.loadArgument(argumentAt(position)).loadInt(0).emit(Opcode::CgtUn); break;
      case Way::Converted:
        if (native_.positions[position].isByRef) {
          il_.loadAddress(slot.native).emit(Opcode::ConvU);
          return pointerType();
        }
        il_.load(slot.native);
    }
    return slot.carrier;
  }

  void callFunction(Local function) {
    const bool hasResult = !managed_.returnType.isVoid();
    if (native_.setsLastError) il_.call(HEARTH_ROUTINE_METHOD(clearErrno));
    std::vector<TypeHandle> parameters;
    for (u32 position = 1; position < slots_.size(); ++position) parameters.push_back(loadNativeArgument(position));
    if (native_.returnsHResult && hasResult) {
      il_.loadAddress(slots_[0].native).emit(Opcode::ConvU);
      parameters.push_back(pointerType());
    }
    il_.load(function).callIndirect({
        .returnType = native_.returnsHResult ? coreType(CoreType::Int32) : slots_[0].carrier,
        .parameters = parameters,
        .convention = CallingConvention::Unmanaged,
        .suppressesGcTransition =
            method_->hasAttribute("System.Runtime.InteropServices", "SuppressGCTransitionAttribute"),
    });
    if (native_.setsLastError) il_.call(HEARTH_ROUTINE_METHOD(saveErrno));
    if (native_.returnsHResult) {
      il_.call(coreMethod("System.Runtime.InteropServices.Marshal", "ThrowExceptionForHR", 1));
    } else if (hasResult) {
      il_.store(slots_[0].native);
    }
  }

  void receive(u32 position) {
    const NativeParameter& parameter = native_.positions[position];
    if (slots_[position].way != Way::Converted) return;
    if (position != 0 && !(parameter.isOut && (parameter.isByRef || isBuffer(*parameter.type)))) return;
    loadAddresses(position);
    loadCount(*parameter.type);
    il_.call(HEARTH_ROUTINE_METHOD(receiveArgument));
  }

  void cleanUp(u32 position) {
    if (slots_[position].way != Way::Converted) return;
    loadAddresses(position);
    (position == 0 ? il_.emit(Opcode::Ldnull) : il_.load(slots_[position].kept))
        .call(HEARTH_ROUTINE_METHOD(releaseArgument));
  }

  void returnResult() {
    const Slot& result = slots_[0];
    if (!managed_.returnType.isVoid()) il_.load(result.way == Way::Converted ? result.kept : result.native);
    if (result.way == Way::Normalized) il_.loadInt(0).emit(Opcode::CgtUn);
    il_.emit(Opcode::Ret);
  }

  std::vector<Slot> slots_;
};

}  // namespace

void emitPInvoke(IlBuilder& il, MethodDesc* method) { NativeCallEmitter(il, method).emit(); }

MethodDesc* nativeCallStub(MethodTable* delegateType) {
  return stubs::makeOnce(stubs::stubsOf(delegateType).nativeCall, [=] {
    MethodDesc* invoke = invokeMethodOf(delegateType);
    const std::vector<TypeHandle> parameters = stubs::parametersAfter(delegateType, invoke->signature());
    return stubs::newStub("PInvoke", LoadContext::coreLib(), {invoke->signature().returnType, parameters},
                          [=](IlBuilder& il, MethodDesc* /*stub*/) { NativeCallEmitter(il, invoke).emit(); });
  });
}

}  // namespace hearth::interop
