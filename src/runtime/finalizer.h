// The finalizer thread, which starts when it first has work.
#pragma once

#include <functional>

namespace hearth {

class Object;

// For an object whose type has a finalizer.
void registerFinalizer(Object* object);
void reregisterFinalizer(Object* object);

// Returns once the finalizers that are due have run; at once on the finalizer thread itself.
void waitForPendingFinalizers();

// Returns at once, and allocates no object.
void runOnFinalizerThread(std::function<void()> work);

bool isFinalizerThread();

}  // namespace hearth
