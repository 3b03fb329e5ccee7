// The methods that the runtime makes up, and where it keeps them. No lock is held while one is made, since that loads
// types; of two threads that race, the first to finish wins.
#pragma once

#include <atomic>
#include <functional>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include "compiler/stubs/il_builder.h"
#include "runtime/boundary.h"
#include "types/core_types.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth::interop {
class CallbackPool;
struct NativeSignature;
struct NativeType;
}  // namespace hearth::interop

namespace hearth::stubs {

// Hangs off MethodDesc::stubBody.
struct MethodStubs {
  std::atomic<const void*> nativeFunction = nullptr;  // first, for the stub of a P/Invoke reads it
  std::atomic<const MethodBody*> body = nullptr;
  std::atomic<const interop::NativeSignature*> nativeSignature = nullptr;
  std::atomic<MethodDesc*> virtualCall = nullptr;
  std::atomic<MethodDesc*> reflectedCall = nullptr;
  std::atomic<MethodDesc*> reflectedConstruction = nullptr;
  Object** callbackDelegate = nullptr;  // of a stub that native code calls: a weak handle
};

// Hangs off AuxiliaryData::stubs.
struct TypeStubs {
  std::atomic<MethodDesc*> invoke = nullptr;
  std::atomic<MethodDesc*> openCall = nullptr;
  std::atomic<MethodDesc*> multicast = nullptr;
  std::atomic<MethodDesc*> nativeCall = nullptr;
  std::atomic<interop::CallbackPool*> callbacks = nullptr;
  std::atomic<const interop::NativeType*> nativeLayout = nullptr;
  std::atomic<MethodDesc*> structConverter = nullptr;
};

MethodStubs& stubsOf(MethodDesc* method);
TypeStubs& stubsOf(MethodTable* type);

template <typename T, typename Make>
T* makeOnce(std::atomic<T*>& slot, Make make) {
  T* known = slot.load(std::memory_order_acquire);
  if (known != nullptr) return known;
  T* made = make();
  return slot.compare_exchange_strong(known, made, std::memory_order_acq_rel) ? made : known;
}

// A static method whose IL `generate` writes whenever it is compiled, on any thread. Its name is `kind` after
// "IL_STUB_", by which stack traces leave it out. `home` is as for `newDynamicMethod`.
MethodDesc* newStub(std::string_view kind, Module* module, const MethodSignature& signature,
                    std::function<void(IlBuilder&, MethodDesc* stub)> generate, LoadContext* home = nullptr);

// `first`, then the parameters of the signature.
std::vector<TypeHandle> parametersAfter(TypeHandle first, const MethodSignature& signature);

// The type that an attribute in `module` names. `!0` and `!!0` stand for the type arguments of `accessor`, if there is
// one. CoreLib parses the name, so a background compiler gets AssemblyNotLoaded.
TypeHandle typeFromName(std::string_view name, Module* module, MethodDesc* accessor = nullptr);

namespace detail {

template <typename T>
constexpr CoreType managedTypeOf() {
  if constexpr (std::is_void_v<T>) {
    return CoreType::Void;
  } else if constexpr (std::is_convertible_v<T, Object*>) {
    return CoreType::Object;
  } else if constexpr (std::is_pointer_v<T>) {
    return CoreType::IntPtr;
  } else {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8);
    return sizeof(T) == 4 ? CoreType::Int32 : CoreType::Int64;
  }
}

MethodDesc* newRoutineMethod(const Routine& routine, CoreType result, std::initializer_list<CoreType> parameters);

template <typename Result, typename... Parameters>
MethodDesc* newRoutineMethod(const Routine& routine, Result (* /*function*/)(Parameters...)) {
  return newRoutineMethod(routine, managedTypeOf<Result>(), {managedTypeOf<Parameters>()...});
}

}  // namespace detail

// A static method that is the C++ function, for IL to call. Objects are `object` to it, and other pointers `nint`.
template <auto kFunction>
MethodDesc* routineMethod(const char* name) {
  static std::atomic<MethodDesc*> method;
  return makeOnce(method, [name] { return detail::newRoutineMethod(routineFor<kFunction>(name), kFunction); });
}

}  // namespace hearth::stubs

#define HEARTH_ROUTINE_METHOD(function) (::hearth::stubs::routineMethod<function>(#function))
