// System.Runtime.InteropServices.GCHandle and System.Runtime.DependentHandle. The calls that may decline never do, so
// their slow twins are bound to the same functions.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "gc/barrier.h"
#include "gc/handles.h"

namespace hearth::corelib {
namespace {

constexpr const char* kGCHandle = "System.Runtime.InteropServices.GCHandle";
constexpr const char* kDependentHandle = "System.Runtime.DependentHandle";

gc::Handle allocate(Object* target, i32 kind) { return gc::newHandle(static_cast<gc::HandleKind>(kind), target); }

bool tryFree(gc::Handle handle) noexcept {
  gc::freeHandle(handle);
  return true;
}

Object* getDependent(gc::Handle handle) noexcept { return *handle != nullptr ? gc::dependentOf(handle) : nullptr; }

Object* getTargetAndDependent(gc::Handle handle, Object** dependent) noexcept {
  Object* target = *handle;
  *dependent = target != nullptr ? gc::dependentOf(handle) : nullptr;
  gc::writeBarrier(dependent, *dependent);
  return target;
}

}  // namespace

HEARTH_BINDINGS(method<allocate>(kGCHandle, "_InternalAlloc"),
                qcall<[](ObjectHandleOnStack target, i32 kind) { return allocate(target.get(), kind); }>(
                    "GCHandle_InternalAllocWithGCTransition"),
                method<tryFree>(kGCHandle, "_InternalFree"),
                qcall<gc::freeHandle>("GCHandle_InternalFreeWithGCTransition"),
                method<gc::setHandle>(kGCHandle, "InternalSet"),
                method<gc::compareExchangeHandle>(kGCHandle, "InternalCompareExchange"),
                method<gc::newDependentHandle>(kDependentHandle, "InternalAlloc"),
                qcall<[](ObjectHandleOnStack target, ObjectHandleOnStack dependent) {
                  return gc::newDependentHandle(target.get(), dependent.get());
                }>("DependentHandle_InternalAllocWithGCTransition"),
                method<tryFree>(kDependentHandle, "InternalFree"),
                qcall<gc::freeHandle>("DependentHandle_InternalFreeWithGCTransition"),
                method<getDependent>(kDependentHandle, "InternalGetDependent"),
                method<getTargetAndDependent>(kDependentHandle, "InternalGetTargetAndDependent"),
                method<gc::setDependent>(kDependentHandle, "InternalSetDependent"),
                method<[](gc::Handle handle) noexcept { gc::setHandle(handle, nullptr); }>(kDependentHandle,
                                                                                           "InternalSetTargetToNull"))

}  // namespace hearth::corelib
