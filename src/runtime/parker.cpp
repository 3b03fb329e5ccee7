#include "runtime/parker.h"

#include <ctime>

#include "support/mutex.h"

namespace hearth {

u64 monotonicNanoseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return u64(now.tv_sec) * 1'000'000'000 + u64(now.tv_nsec);
}

Deadline Deadline::after(i32 milliseconds) {
  if (milliseconds < 0) return {};
  if (milliseconds == 0) return {0};
  return {monotonicNanoseconds() + u64(milliseconds) * 1'000'000};
}

bool Parker::park(Deadline deadline) {
  i64 timeout = kWaitForever;
  if (deadline.nanoseconds != Deadline::kNever) {
    timeout = i64(deadline.nanoseconds - monotonicNanoseconds());
    if (timeout <= 0) return false;
  }
  u32 expected = kIdle;
  const bool inTime = !state_.compare_exchange_strong(expected, kParked) || futexWait(state_, kParked, timeout);
  state_.exchange(kIdle);
  return inTime;
}

void Parker::unpark() {
  if (state_.exchange(kNotified) == kParked) futexWakeOne(state_);
}

}  // namespace hearth
