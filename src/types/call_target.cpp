#include "types/call_target.h"

#include <iterator>

#include "support/mutex.h"

namespace hearth {
namespace {

// Their code is filled in as far as vtables reach, so that most of these pages are never touched.
constinit CallTarget placeholders[1 << 16] = {};
constinit std::atomic<u32> filledCount = 0;
constinit Mutex fillLock;

}  // namespace

CallTarget* placeholderFor(u32 slot) {
  if (slot >= filledCount.load(std::memory_order_acquire)) {
    const LockGuard guard(fillLock);
    u32 count = filledCount.load(std::memory_order_relaxed);
    for (; count <= slot; ++count) placeholders[count].code.store(initialCode, std::memory_order_relaxed);
    filledCount.store(count, std::memory_order_release);
  }
  return &placeholders[slot];
}

bool isPlaceholder(const CallTarget* target) {
  return target >= std::begin(placeholders) && target < std::end(placeholders);
}

u32 slotOfPlaceholder(const CallTarget* placeholder) { return static_cast<u32>(placeholder - placeholders); }

}  // namespace hearth
