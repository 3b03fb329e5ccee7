#include "gc/policy.h"

#include <algorithm>

namespace hearth::gc {
namespace {

// The young generation stays as small as survival allows, so that it lives in the processor's cache. Past the soft
// limit it grows only with the heap.
constexpr size_t kSoftMaxYoungBudget = size_t{16} << 20;
constexpr size_t kMaxYoungBudget = size_t{128} << 20;
constexpr size_t kHeapPerYoungByte = 8;
constexpr size_t kGrowAbovePercent = 3;
constexpr size_t kShrinkBelowPercent = 1;

// A heap may double between full collections up to this size, and grows by half beyond it.
constexpr size_t kDoublingLimit = size_t{128} << 20;

constexpr size_t kStressBytesPerCollection = size_t{1} << 20;
constexpr size_t kStressCollectionsPerFull = 8;

// Whether enough has been saved up for work on `bytes`.
bool saveUpFor(size_t& credit, size_t income, size_t bytes) {
  credit += income;
  if (credit < std::max(bytes, kStressBytesPerCollection)) return false;
  credit = 0;
  return true;
}

}  // namespace

void Policy::raiseYoungBudget(size_t bytes) { youngBudget_ = std::max(youngBudget(), bytes); }

bool Policy::isFullCollectionDue() const {
  // Outside memory that has survived a full collection is allowed to double, as the heap is.
  const i64 excessPressure = std::max<i64>(pressure_ - 2 * pressureAtFull_, 0);
  return occupiedBytes_ + excessPressure + unloadableBytes_ > fullThreshold_;
}

void Policy::recordMinor(size_t youngBytes, size_t work, size_t occupiedBytes) {
  occupiedBytes_ = occupiedBytes;
  size_t budget = youngBudget();
  // A collection that was asked for says little about what a full budget would leave.
  if (youngBytes >= budget / 2) {
    if (work * 100 > youngBytes * kGrowAbovePercent) budget *= 2;
    if (work * 100 < youngBytes * kShrinkBelowPercent) budget -= budget / 4;
  }
  const size_t largest = std::clamp(occupiedBytes / kHeapPerYoungByte, kSoftMaxYoungBudget, kMaxYoungBudget);
  youngBudget_ = std::clamp(budget, kMinYoungBudget, largest);
}

void Policy::recordFull(size_t occupiedBytes, size_t doomedBytes) {
  recordMinor(0, 0, occupiedBytes);
  const size_t liveBytes = occupiedBytes - std::min(doomedBytes, occupiedBytes);
  const size_t growth = std::max(std::min(liveBytes, kDoublingLimit), liveBytes / 2);
  fullThreshold_ = occupiedBytes + std::max(growth, kMinOldGrowth);
  pressureAtFull_ = std::max<i64>(pressure_, 0);
  unloadableBytes_ = 0;
}

bool Policy::addPressure(u64 bytes) {
  // Far more than any machine has, and far from overflowing.
  constexpr u64 kMaxPressure = u64{1} << 48;
  pressure_ += static_cast<i64>(std::min(bytes, kMaxPressure));
  return isFullCollectionDue();
}

bool Policy::addUnloadable(size_t bytes) {
  unloadableBytes_ += bytes;
  return isFullCollectionDue();
}

void Policy::removePressure(u64 bytes) {
  pressure_ -= static_cast<i64>(std::min<u64>(bytes, std::max<i64>(pressure_, 0)));
}

bool StressSchedule::takeFullCollection(size_t liveBytes) {
  return saveUpFor(fullCredit_, kStressBytesPerCollection / kStressCollectionsPerFull, liveBytes);
}

bool StressSchedule::takeVerification(size_t liveBytes) {
  return saveUpFor(verificationCredit_, kStressBytesPerCollection, liveBytes);
}

}  // namespace hearth::gc
