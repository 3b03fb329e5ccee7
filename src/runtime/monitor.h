// System.Threading.Monitor and identity hash codes, which share the header word of an object.
#pragma once

#include "support/integers.h"

namespace hearth {

class Object;

// The object must not be null. Waits throw ThreadInterruptedException, and what needs the lock throws
// SynchronizationLockException without it.
void monitorEnter(Object* object);
void monitorExit(Object* object);
bool monitorTryEnter(Object* object, i32 milliseconds);
bool monitorIsEntered(Object* object) noexcept;
// False on timeout. The lock is held again however the wait ends.
bool monitorWait(Object* object, i32 milliseconds);
void monitorPulse(Object* object);
void monitorPulseAll(Object* object);

// These neither block nor allocate. When they return false nothing has changed, and the full form decides.
bool monitorEnterFast(Object* object) noexcept;
bool monitorExitFast(Object* object) noexcept;

// How often a thread had to block for a lock.
u64 monitorContentionCount() noexcept;

// Positive, and the same for the life of the object.
i32 identityHash(Object* object);
// Zero if the object has none yet.
i32 existingIdentityHash(Object* object) noexcept;

}  // namespace hearth
