#pragma once

#include <atomic>
#include <type_traits>

namespace hearth {

// Fills an empty slot, and returns what it then holds. Lazy data is computed without a lock, perhaps by several threads
// at once, and all go on with the result of the first.
template <typename T>
T* publish(std::atomic<T*>& slot, std::type_identity_t<T*> value) {
  T* earlier = nullptr;
  return slot.compare_exchange_strong(earlier, value, std::memory_order_acq_rel) ? value : earlier;
}

}  // namespace hearth
