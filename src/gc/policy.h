// When to collect, and how much.
#pragma once

#include <atomic>

#include "support/integers.h"

namespace hearth::gc {

class Policy {
 public:
  static constexpr size_t kMinYoungBudget = size_t{4} << 20;
  static constexpr size_t kMinOldGrowth = size_t{8} << 20;

  // A collection is due once this much space has been handed out.
  size_t youngBudget() const { return youngBudget_.load(std::memory_order_relaxed); }
  void raiseYoungBudget(size_t bytes);

  bool isFullCollectionDue() const;
  // Free memory up to this much would be touched again before the next full collection.
  size_t expectedGrowth() const { return fullThreshold_ - occupiedBytes_ + youngBudget(); }

  // `work` is what the collection traced, in bytes; `occupiedBytes` is the heap after it.
  void recordMinor(size_t youngBytes, size_t work, size_t occupiedBytes);
  // `doomedBytes` of the heap wait for finalizers, and earn it no room to grow.
  void recordFull(size_t occupiedBytes, size_t doomedBytes = 0);

  // Returns whether a full collection is due now.
  bool addPressure(u64 bytes);
  void removePressure(u64 bytes);
  // The same for memory that counts only until the next full collection.
  bool addUnloadable(size_t bytes);

 private:
  std::atomic<size_t> youngBudget_ = kMinYoungBudget;
  size_t occupiedBytes_ = 0;
  size_t fullThreshold_ = kMinOldGrowth;
  std::atomic<i64> pressure_ = 0;
  i64 pressureAtFull_ = 0;
  std::atomic<size_t> unloadableBytes_ = 0;
};

// Under stress, decides which collections are full and which are verified. Both cost as much as the heap is big, so a
// big heap gets them less often.
class StressSchedule {
 public:
  void setInterval(u64 allocations) { interval_ = allocations; }
  bool isActive() const { return interval_ != 0; }

  // Counts an allocation.
  bool isCollectionDue() { return ++allocations_ % interval_ == 0; }

  bool takeFullCollection(size_t liveBytes);
  bool takeVerification(size_t liveBytes);

 private:
  u64 interval_ = 0;
  std::atomic<u64> allocations_ = 0;
  size_t fullCredit_ = 0;
  size_t verificationCredit_ = 0;
};

}  // namespace hearth::gc
