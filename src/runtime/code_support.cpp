// Baseline code calls the routines for casts and dispatch at every execution. So each answers from the dispatch cache
// without a wrapper, and goes through the boundary only on a miss.
#include "runtime/code_support.h"

#include "runtime/allocation.h"
#include "runtime/boundary.h"
#include "runtime/casts.h"
#include "runtime/entry_points.h"
#include "runtime/exceptions.h"
#include "runtime/glue_x64.h"
#include "support/error.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth::routines {
namespace {

// No C++ exception is thrown on the way, which would cost more than all the rest.
[[noreturn]] void throwError(ErrorKind kind, String* message) noexcept {
  throwException(callAtBoundary<[](ErrorKind k, String* m) { return createException(k, m); }>(kind, message));
}

template <ErrorKind kKind>
[[noreturn]] void throwWithDefaultMessage() noexcept {
  throwError(kKind, nullptr);
}

template <ErrorKind kKind>
constexpr Routine thrower(const char* name) {
  return throwingRoutineFor<throwWithDefaultMessage<kKind>>(name);
}

[[noreturn]] void throwInvalidCast(Object* object, MethodTable* type) { raiseInvalidCast(object->methodTable(), type); }

const DispatchCache::Entry* cached(const Object* object, const void* key) {
  return object->methodTable()->dispatchCache()->find(key);
}

bool isKnownInstance(const Object* object, const MethodTable* type) {
  if (object == nullptr || object->methodTable() == type) return true;
  const DispatchCache::Entry* entry = cached(object, type);
  return entry != nullptr && entry->value != nullptr;
}

Object* asInstanceSlow(Object* object, MethodTable* type) { return isInstance(object, type) ? object : nullptr; }

Object* asInstance(Object* object, MethodTable* type) noexcept {
  if (object == nullptr || object->methodTable() == type) return object;
  if (const DispatchCache::Entry* entry = cached(object, type)) return entry->value != nullptr ? object : nullptr;
  return callAtBoundary<asInstanceSlow>(object, type);
}

Object* castClassSlow(Object* object, MethodTable* type) {
  checkCast(object, type);
  return object;
}

Object* castClass(Object* object, MethodTable* type) noexcept {
  return isKnownInstance(object, type) ? object : callAtBoundary<castClassSlow>(object, type);
}

void* unboxValue(Object* object, MethodTable* type) noexcept {
  return object != nullptr && object->methodTable() == type ? object->data() : callAtBoundary<unbox>(type, object);
}

void unboxNullable(void* destination, Object* object, MethodTable* type) { unboxInto(type, object, destination); }

void checkArrayStoreSlow(Object* object, MethodTable* element) {
  if (!isInstance(object, element)) raise(ErrorKind::ArrayTypeMismatch);
}

void checkArrayStore(Array* array, Object* object) noexcept {
  MethodTable* element = array->methodTable()->element().asMethodTable();
  const bool holdsAnything = element->parent() == nullptr && !element->isInterface();
  if (!holdsAnything && !isKnownInstance(object, element)) callAtBoundary<checkArrayStoreSlow>(object, element);
}

const CallTarget* findTarget(Object* object, MethodDesc* declared) noexcept {
  if (const DispatchCache::Entry* entry = cached(object, declared)) return static_cast<const CallTarget*>(entry->value);
  return callAtBoundary<virtualTarget>(object, declared);
}

const void* virtualEntryPoint(Object* object, MethodDesc* declared) {
  return entryPointOf(virtualTarget(object, declared));
}

}  // namespace

constexpr Routine kThrowNullReference = thrower<ErrorKind::NullReference>("throwNullReference");
constexpr Routine kThrowIndexOutOfRange = thrower<ErrorKind::IndexOutOfRange>("throwIndexOutOfRange");
constexpr Routine kThrowOverflow = thrower<ErrorKind::Overflow>("throwOverflow");
constexpr Routine kThrowDivideByZero = thrower<ErrorKind::DivideByZero>("throwDivideByZero");
constexpr Routine kThrowDivisionOverflow = kThrowOverflow;
constexpr Routine kThrowArrayTypeMismatch = thrower<ErrorKind::ArrayTypeMismatch>("throwArrayTypeMismatch");
constexpr Routine kThrowPlatformNotSupported = thrower<ErrorKind::PlatformNotSupported>("throwPlatformNotSupported");
constexpr Routine kThrowError = HEARTH_THROWING_ROUTINE(throwError);
constexpr Routine kThrowInvalidCast = HEARTH_ROUTINE(throwInvalidCast);

constexpr Routine kIsInstance = HEARTH_THROWING_ROUTINE(asInstance);
constexpr Routine kCastClass = HEARTH_THROWING_ROUTINE(castClass);
constexpr Routine kUnbox = HEARTH_THROWING_ROUTINE(unboxValue);
constexpr Routine kUnboxNullable = HEARTH_ROUTINE(unboxNullable);
constexpr Routine kCheckArrayStore = HEARTH_THROWING_ROUTINE(checkArrayStore);
constexpr Routine kDispatchTarget = HEARTH_THROWING_ROUTINE(findTarget);
constexpr Routine kVirtualEntryPoint = HEARTH_ROUTINE(virtualEntryPoint);

constexpr Routine kTailCallTrampoline = {detail::kCodeAddress<&hearthTailCallTrampoline>, "tailCallTrampoline"};

}  // namespace hearth::routines
