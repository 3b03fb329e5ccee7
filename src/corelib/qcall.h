// The argument types that QCalls share, laid out as CoreLib declares them.
#pragma once

#include "runtime/stack_walk.h"
#include "support/integers.h"
#include "types/type_handle.h"

namespace hearth {
class Assembly;
class Module;
class Object;
class String;
}  // namespace hearth

namespace hearth::corelib {

// The four-byte boolean of QCalls. It converts to and from bool.
class Bool32 {
 public:
  Bool32() = default;
  constexpr Bool32(bool value) : value_(value ? 1 : 0) {}  // NOLINT(google-explicit-constructor)
  constexpr operator bool() const { return value_ != 0; }  // NOLINT(google-explicit-constructor)

 private:
  i32 value_;
};

// The address of a local of the caller, for input or output. A local needs no barrier.
template <typename T>
struct OnStack {
  T** local;

  template <typename Derived = T>
  [[nodiscard]] Derived* get() const {
    return static_cast<Derived*>(*local);
  }
  void set(T* value) const { *local = value; }
};

using ObjectHandleOnStack = OnStack<Object>;
using StringHandleOnStack = OnStack<String>;
using ByteRefOnStack = OnStack<void>;
using StackCrawlMarkHandle = const StackCrawlMark*;

// A managed reflection object, which the caller keeps alive, and the native structure behind it. Either may be null.
template <typename Handle>
struct QCallHandle {
  Object** object;
  Handle handle;
};

using QCallModule = QCallHandle<Module*>;
using QCallAssembly = QCallHandle<Assembly*>;
using QCallTypeHandle = QCallHandle<TypeHandle>;

}  // namespace hearth::corelib
