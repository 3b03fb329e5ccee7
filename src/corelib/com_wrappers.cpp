// System.Runtime.InteropServices.ComWrappers. CoreLib builds the wrapper of a managed object; the runtime supplies the
// functions of IUnknown, which any thread may call, and a handle that is strong while the wrapper's count is not zero.
#include <array>
#include <atomic>

#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "gc/handles.h"
#include "runtime/exceptions.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "runtime/thread.h"

namespace hearth::corelib {
namespace {

constexpr const char* kWrapper = "System.Runtime.InteropServices.ComWrappers+ManagedObjectWrapper";

constexpr u32 kOk = 0;
constexpr u32 kNoInterface = 0x80004002;
constexpr u32 kNullPointer = 0x80004003;
constexpr u32 kFailure = 0x80004005;
constexpr u32 kObjectIsGone = 0x80131622;

// The first fields of ManagedObjectWrapper. The count has IUnknown's in its low 31 bits, then a bit that CoreLib sets
// once the object is dead, and above that the count of a reference tracker.
struct Wrapper {
  static constexpr u64 kComCountMask = 0x7FFFFFFF;
  static constexpr u64 kTrackerUnit = u64{1} << 32;

  std::atomic<gc::Handle> holder;
  std::atomic<u64> count;
};

// An interface pointer lies in an aligned block that starts with the address of its wrapper.
Wrapper* wrapperOf(void* interface) {
  static constexpr uintptr_t kBlockBytes = 64;
  return *reinterpret_cast<Wrapper**>(reinterpret_cast<uintptr_t>(interface) & ~(kBlockBytes - 1));
}

u32 addRef(void* self) noexcept { return ++wrapperOf(self)->count & Wrapper::kComCountMask; }

// The count after taking `unit` from the part under `mask`, which stops at zero.
u64 decrement(void* self, u64 mask, u64 unit) {
  std::atomic<u64>& count = wrapperOf(self)->count;
  u64 current = count;
  while ((current & mask) != 0) {
    if (count.compare_exchange_weak(current, current - unit)) return (current - unit) & mask;
  }
  return mask;
}

u32 release(void* self) noexcept { return decrement(self, Wrapper::kComCountMask, 1); }

// The runtime's interfaces come first, then what an ICustomQueryInterface answers, then the user's.
u32 findInterface(Wrapper* wrapper, const void* id, void** result) {
  static constinit CoreLibMethod asRuntimeDefined{kWrapper, "AsRuntimeDefined"};
  static constinit CoreLibMethod asUserDefined{kWrapper, "AsUserDefined"};
  static constinit CoreLibMethod askObject{"System.Runtime.InteropServices.ComWrappers", "CallICustomQueryInterface"};
  enum class Answer : i32 { Handled = 0, Failed = 2 };

  *result = asRuntimeDefined.call<void*>(wrapper, id);
  if (*result == nullptr) {
    const gc::Handle handle = wrapper->holder;
    Object* holder = handle != nullptr ? *handle : nullptr;
    if (holder == nullptr) return kObjectIsGone;
    const auto answer = askObject.call<Answer>(holder, id, result);
    if (answer == Answer::Handled) return kOk;
    *result = answer == Answer::Failed ? nullptr : asUserDefined.call<void*>(wrapper, id);
  }
  if (*result == nullptr) return kNoInterface;
  ++wrapper->count;
  return kOk;
}

u32 queryInterface(void* self, const void* id, void** result) noexcept {
  static constinit CoreLibMethod hresultOf{"System.Exception", "get_HResult"};
  if (result == nullptr) return kNullPointer;
  const gc::HeapAccess access;
  if (Thread::current() == nullptr) Thread::attachForeign();
  try {
    return findInterface(wrapperOf(self), id, result);
  } catch (...) {
    *result = nullptr;
    return hresultOf.call<u32>(currentExceptionObject());
  }
}

u32 addTrackerRef(void* self) noexcept { return (wrapperOf(self)->count += Wrapper::kTrackerUnit) >> 32; }

u32 releaseTrackerRef(void* self) noexcept {
  return decrement(self, -Wrapper::kTrackerUnit, Wrapper::kTrackerUnit) >> 32;
}

// No reference tracker takes part in collections, so a tracker's count always keeps the object.
u32 pegOrUnpeg(void* /*self*/) noexcept { return kOk; }

struct TrackerTargetTable {
  decltype(&queryInterface) query = queryInterface;
  std::array<u32 (*)(void*), 6> rest = {addRef, release, addTrackerRef, releaseTrackerRef, pegOrUnpeg, pegOrUnpeg};
};

constexpr TrackerTargetTable kTrackerTargetTable;

// Its address tells the wrappers of this runtime from those of another in the process.
u32 isCurrentVersion(void* /*self*/, void* version) noexcept {
  return version == reinterpret_cast<void*>(isCurrentVersion) ? kOk : kFailure;
}

u32 countNothing(void* /*self*/) noexcept { return 1; }

void getUnknownFunctions(decltype(&queryInterface)* query, decltype(&addRef)* add, decltype(&release)* drop) noexcept {
  *query = queryInterface;
  *add = addRef;
  *drop = release;
}

gc::Handle newCountedHandle(ObjectHandleOnStack holder) {
  static constinit NamedField<Wrapper*> wrapper("_wrapper");
  return gc::newCountedHandle(holder.get(), &wrapper.get(holder.get())->count);
}

}  // namespace

HEARTH_BINDINGS(qcall<getUnknownFunctions>("ComWrappers_GetIUnknownImpl"),
                qcall<[]() noexcept { return &isCurrentVersion; }>("ComWrappers_GetTaggedImpl"),
                qcall<[]() noexcept { return &countNothing; }>("ComWrappers_GetUntrackedAddRefRelease"),
                qcall<[]() noexcept { return &kTrackerTargetTable; }>("ComWrappers_GetIReferenceTrackerTargetVftbl"),
                qcall<newCountedHandle>("ComWrappers_AllocateRefCountedHandle"),
                constantQCall("ComWrappers_RegisterIsRootedCallback"),
                // Claiming to have a tracker's manager already keeps CoreLib from setting one up.
                constantQCall<1>("TrackerObjectManager_HasReferenceTrackerManager"),
                constantQCall("TrackerObjectManager_TryRegisterReferenceTrackerManager"),
                constantQCall("TrackerObjectManager_RegisterNativeObjectWrapperCache"))

}  // namespace hearth::corelib
