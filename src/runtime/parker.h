// The one way in which a thread blocks on behalf of a program: all waits are built on it.
#pragma once

#include <atomic>

#include "support/integers.h"

namespace hearth {

constexpr i32 kInfiniteTimeout = -1;

// On the monotonic clock.
u64 monotonicNanoseconds();

struct Deadline {
  static constexpr u64 kNever = ~u64{0};
  u64 nanoseconds = kNever;

  // A negative timeout never expires.
  static Deadline after(i32 milliseconds);
  bool hasPassed() const { return nanoseconds != kNever && monotonicNanoseconds() >= nanoseconds; }
};

// Holds at most one wake-up, so an `unpark` that comes first is not lost.
class Parker {
 public:
  // Called by the owning thread, which blocks in a safe region. It may return for no reason. False once the deadline
  // has passed.
  bool park(Deadline deadline);
  void unpark();

 private:
  enum State : u32 { kIdle, kParked, kNotified };
  std::atomic<u32> state_ = kIdle;
};

}  // namespace hearth
