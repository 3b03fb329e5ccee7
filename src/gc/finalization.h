// The objects that have finalizers, and the queue of those that are due. runtime/finalizer.h runs them.
#pragma once

#include "support/integers.h"

namespace hearth {
class Object;
}

namespace hearth::gc {

enum class FinalizerKind : u8 {
  Ordinary,
  Critical,  // runs after the ordinary finalizers that are due
  // Nothing runs: the collector frees the weak handle in the object's first field, whose low two bits are tags.
  WeakReference,
};

void registerFinalizer(Object* object, FinalizerKind kind);
void suppressFinalizer(Object* object) noexcept;
// Undoes a suppression if there is one, and else registers the object once more.
void reregisterFinalizer(Object* object, FinalizerKind kind);

// Null when none is due.
Object* takeFinalizableObject() noexcept;
size_t finalizableObjectCount() noexcept;

// Called after a collection that made finalizers due, on the thread that collected, which is running again and may be
// within any allocation. So it must neither allocate an object nor run managed code.
inline void (*onFinalizersDue)() = nullptr;

}  // namespace hearth::gc
