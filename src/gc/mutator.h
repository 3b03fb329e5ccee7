// Threads as the collector sees them.
//
// An attached thread is either running, and may touch the heap, or in a safe region, where it must not. A collection
// waits until no thread is running. A running thread stops when a signal finds it in generated code, when it allocates,
// when it calls `poll`, and when it enters a safe region; it never stops anywhere else in C++.
#pragma once

#include <atomic>

#include "support/integers.h"

namespace hearth::gc {

// The calling thread becomes a running mutator. A thread that is attached already only starts running.
void attachThread();
// Called while running. A thread that exits while attached is detached then.
void detachThread();
bool isThreadAttached();

struct StackBounds {
  u8* low = nullptr;
  u8* high = nullptr;
};

// Of the calling thread, which is attached.
extern constinit thread_local StackBounds stackBounds;

// Memory that is scanned like the calling thread's stack, until it detaches.
void addThreadRange(const void* begin, size_t bytes);

// Whether a thread may be stopped at `pc`. It is called in a signal handler. Set once, before a second thread runs.
inline bool (*isGeneratedCode)(const void* pc) = nullptr;

// The state of the caller of `enterSafeRegion`. It lies in that caller's frame, and needs no initialization.
struct SafeFrame {
  static constexpr size_t kSavedRegisters = 5;

  const void* returnAddress;
  const void* framePointer;
  const void* stackPointer;  // the stack is scanned from here up; null scans nothing
  uintptr_t calleeSaved[kSavedRegisters];
};

// What a thread was doing before `enterHeapAccess`. It needs no initialization.
struct HeapAccessFrame {
  SafeFrame* interrupted;  // the P/Invoke or wait that a callback arrived in; null if the thread was running
};

// Generated code calls these bare, around a P/Invoke. Regions nest, and do nothing on a thread that is not attached.
// Both preserve errno.
void enterSafeRegion(SafeFrame* frame) noexcept;
void leaveSafeRegion(SafeFrame* frame) noexcept;

// The reverse, around a callback from native code. They work in any state: a thread that is not attached is attached,
// and afterwards stays in a safe region that holds no references.
void enterHeapAccess(HeapAccessFrame* frame) noexcept;
void leaveHeapAccess(HeapAccessFrame* frame) noexcept;

// For blocking or long work that touches no object. Objects that the enclosing frames point to stay alive and in place.
class SafeRegion {
 public:
  [[gnu::always_inline]] SafeRegion() { enterSafeRegion(&frame_); }
  ~SafeRegion() { leaveSafeRegion(&frame_); }
  SafeRegion(const SafeRegion&) = delete;
  SafeRegion& operator=(const SafeRegion&) = delete;

 protected:
  SafeFrame frame_;
};

// A safe region for a thread that holds no references at all, so that nothing stale on its stack keeps an object alive.
class IdleRegion : SafeRegion {
 public:
  IdleRegion() { __atomic_store_n(&frame_.stackPointer, nullptr, __ATOMIC_RELAXED); }
};

// Lets code touch the heap whatever the state of its thread, such as the background compiler's.
class HeapAccess {
 public:
  HeapAccess() { enterHeapAccess(&frame_); }
  ~HeapAccess() { leaveHeapAccess(&frame_); }
  HeapAccess(const HeapAccess&) = delete;
  HeapAccess& operator=(const HeapAccess&) = delete;

 private:
  HeapAccessFrame frame_;
};

// Nonzero while a collection waits or runs.
extern constinit std::atomic<u32> stopRequested;

// Preserves errno.
void stopForCollection() noexcept;

inline void poll() noexcept {
  if (stopRequested.load(std::memory_order_relaxed) != 0) [[unlikely]] {
    stopForCollection();
  }
}

// Zeroes the unused stack near the caller, where later frames would find stale references.
void clearDeadStack() noexcept;

}  // namespace hearth::gc
