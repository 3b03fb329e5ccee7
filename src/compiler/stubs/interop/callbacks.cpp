// Each delegate that native code can call has a stub of its own, with an unmanaged signature. The stub finds the
// delegate through a weak handle, converts the arguments and invokes it. Once the delegate has died, the stub serves
// another of its type, so a program that passes a new closure on each call does not compile without end.
#include "compiler/stubs/interop/callbacks.h"

#include <unordered_map>

#include "compiler/stubs/delegates.h"
#include "compiler/stubs/interop/conversion.h"
#include "compiler/stubs/interop/native_call.h"
#include "compiler/stubs/interop/stub_emitter.h"
#include "gc/barrier.h"
#include "gc/collector.h"
#include "gc/handles.h"
#include "runtime/allocation.h"
#include "runtime/code_provider.h"
#include "runtime/entry_points.h"
#include "runtime/unloading.h"
#include "support/error.h"
#include "types/load_context.h"
#include "types/type_names.h"

namespace hearth::interop {
namespace {

using il::Opcode;
using stubs::IlBuilder;
using stubs::stubsOf;

Object* delegateOfStub(MethodDesc* stub) {
  const gc::Handle handle = stubsOf(stub).callbackDelegate;
  return handle != nullptr ? *handle : nullptr;
}

Object* liveDelegate(MethodDesc* stub) {
  Object* delegate = delegateOfStub(stub);
  if (delegate == nullptr)
    fatal("native code called a delegate that has been collected; keep it alive while it can be called");
  return delegate;
}

// `native` is the address of the stub's argument, or for a byref the argument itself.
void acceptArgument(MethodDesc* invoke, u32 position, void* managed, u8* native, i64 count) {
  if (native != nullptr) toManaged(*parameterAt(invoke, position).type, managed, native, count);
}

void returnArgument(MethodDesc* invoke, u32 position, Object** managed, u8* native) {
  const NativeParameter& parameter = parameterAt(invoke, position);
  if (position != 0 && !parameter.isByRef) {
    if (*managed != nullptr) copyToBuffer(*parameter.type, *managed, metadata::loadUnaligned<u8*>(native));
  } else if (native != nullptr) {
    if (position != 0 && parameter.isIn) release(*parameter.type, native);
    toNative(*parameter.type, static_cast<void*>(managed), native);
  }
}

// The result's type comes first.
std::vector<TypeHandle> nativeTypesOf(MethodDesc* invoke) {
  std::vector<TypeHandle> types = stubs::parametersAfter(invoke->signature().returnType, invoke->signature());
  for (u32 position = 0; position < types.size(); ++position) {
    const NativeParameter& parameter = parameterAt(invoke, position);
    if (parameter.isUnchanged() && !parameter.isByRef) continue;
    const NativeKind kind = parameter.type->kind;
    if (kind == NativeKind::SafeHandle || kind == NativeKind::CriticalHandle || kind == NativeKind::HandleRef) {
      raise(ErrorKind::MarshalDirective, "A callback cannot take or return a '{}'.", typeName(parameter.type->managed));
    }
    types[position] = parameter.isByRef ? coreType(CoreType::IntPtr) : carrierOf(*parameter.type);
  }
  return types;
}

class CallbackEmitter : StubEmitter {
 public:
  CallbackEmitter(IlBuilder& builder, MethodDesc* invoke)
      : StubEmitter(builder, invoke, 0), values_(native_.positions.size()) {}

  void emit(MethodDesc* stub) {
    il_.loadHandle(stub).call(HEARTH_ROUTINE_METHOD(liveDelegate));
    for (u32 position = 1; position < values_.size(); ++position) loadManagedArgument(position);
    il_.emit(Opcode::Callvirt, method_);

    const bool hasResult = !managed_.returnType.isVoid();
    if (hasResult) il_.store(values_[0] = il_.newLocal(managed_.returnType));
    for (u32 position = 1; position < values_.size(); ++position) {
      const NativeParameter& parameter = native_.positions[position];
      if (parameter.isUnchanged() || !parameter.isOut || !(parameter.isByRef || isBuffer(*parameter.type))) continue;
      loadAddresses(position).call(HEARTH_ROUTINE_METHOD(returnArgument));
    }

    if (!native_.positions[0].isUnchanged()) {
      const Local result = il_.newLocal(stub->signature().returnType);
      beginRoutineCall(0).loadAddress(values_[0]).emit(Opcode::ConvU).loadAddress(result).emit(Opcode::ConvU);
      il_.call(HEARTH_ROUTINE_METHOD(returnArgument)).load(result);
    } else if (hasResult) {
      il_.load(values_[0]);
    }
    il_.emit(Opcode::Ret);
  }

 private:
  IlBuilder& loadAddresses(u32 position) {
    beginRoutineCall(position).loadAddress(values_[position]).emit(Opcode::ConvU);
    if (native_.positions[position].isByRef) return il_.loadArgument(argumentAt(position));
    return il_.loadArgumentAddress(argumentAt(position)).emit(Opcode::ConvU);
  }

  void loadManagedArgument(u32 position) {
    const NativeParameter& parameter = native_.positions[position];
    if (parameter.isUnchanged()) {
      il_.loadArgument(argumentAt(position));
      return;
    }
    const Local value = values_[position] = il_.newLocal(parameter.type->managed);
    if (parameter.isIn || !parameter.isByRef) {
      loadAddresses(position);
      loadCount(*parameter.type);
      il_.call(HEARTH_ROUTINE_METHOD(acceptArgument));
    }
    parameter.isByRef ? il_.loadAddress(value) : il_.load(value);
  }

  std::vector<Local> values_;
};

MethodDesc* newCallbackStub(MethodTable* delegateType) {
  MethodDesc* invoke = invokeMethodOf(delegateType);
  const std::vector<TypeHandle> types = nativeTypesOf(invoke);
  const MethodSignature signature{
      .returnType = types[0], .parameters = std::span(types).subspan(1), .convention = CallingConvention::Unmanaged};
  MethodDesc* stub = stubs::newStub("ReversePInvoke", delegateType->module(), signature,
                                    [=](IlBuilder& il, MethodDesc* self) { CallbackEmitter(il, invoke).emit(self); });
  stubsOf(stub).callbackDelegate =
      freeWithContext(stub->loadContext(), gc::newHandle(gc::HandleKind::WeakTrackResurrection, nullptr));
  // Its first caller may be a thread that the runtime has never seen.
  codeProvider->prepare(stub);
  return stub;
}

}  // namespace

// The stubs of one delegate type. The index is by address, which holds because objects do not move; an entry counts
// only while the stub's handle agrees with it.
class CallbackPool {
 public:
  MethodDesc* stubFor(Object* delegate) {
    if (MethodDesc* stub = findOrReuse(delegate)) return stub;
    MethodDesc* fresh = newCallbackStub(delegate->methodTable());
    {
      const LockGuard guard(lock_);
      idle_.push_back(fresh);
    }
    return stubFor(delegate);
  }

 private:
  MethodDesc* findOrReuse(Object* delegate) {
    const LockGuard guard(lock_);
    if (auto known = inUse_.find(delegate); known != inUse_.end()) {
      if (delegateOfStub(known->second) == nullptr) gc::setHandle(stubsOf(known->second).callbackDelegate, delegate);
      return known->second;
    }
    if (idle_.empty() && inUse_.size() >= nextSweep_) sweep();
    if (idle_.empty()) return nullptr;
    MethodDesc* stub = idle_.back();
    idle_.pop_back();
    gc::setHandle(stubsOf(stub).callbackDelegate, delegate);
    return inUse_[delegate] = stub;
  }

  void sweep() {
    // A stub is ten times the size of a delegate, so waiting for the young generation to fill would make far too many.
    constexpr size_t kStubsWorthACollection = 2048;
    if (inUse_.size() >= kStubsWorthACollection) gc::collectEarly(0);
    std::erase_if(inUse_, [this](const auto& entry) {
      if (delegateOfStub(entry.second) != nullptr) return false;
      idle_.push_back(entry.second);
      return true;
    });
    nextSweep_ = 2 * inUse_.size();
  }

  Mutex lock_;
  std::unordered_map<const Object*, MethodDesc*> inUse_;
  std::vector<MethodDesc*> idle_;
  size_t nextSweep_ = 0;
};

const void* functionPointerFor(Object* object) {
  auto* delegate = static_cast<Delegate*>(object);
  if (delegate->invocationCount == Delegate::kNativeFunction) return delegate->auxiliaryCode;
  MethodTable* type = delegate->methodTable();
  if (type->isGeneric()) raiseAbout(ErrorKind::Argument, "delegate", "The specified Type must not be a generic type.");
  CallbackPool* pool = stubs::makeOnce(stubsOf(type).callbacks,
                                       [=] { return type->loadContext().lowFrequencyHeap().make<CallbackPool>(); });
  return entryPointOf(pool->stubFor(delegate));
}

Object* delegateFor(const void* function, MethodTable* delegateType) {
  if (MethodDesc* stub = methodAt(function)) {
    if (Object* original = delegateOfStub(stub)) return original;
  }
  if (!delegateType->isDelegate())
    raise(ErrorKind::MarshalDirective, "A function pointer cannot become a '{}'.", typeName(delegateType));
  const void* code = entryPointOf(nativeCallStub(delegateType));
  auto* delegate = static_cast<Delegate*>(newObject(delegateType));
  gc::storeReference(&delegate->target, delegate);
  delegate->code = code;
  delegate->auxiliaryCode = function;
  delegate->invocationCount = Delegate::kNativeFunction;
  return delegate;
}

}  // namespace hearth::interop
