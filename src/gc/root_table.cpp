#include "gc/root_table.h"

#include <algorithm>

#include "gc/marker.h"

namespace hearth::gc {

void RootTable::add(void* data, ReferenceMap references) {
  const size_t earlierRuns = runs_.size();
  references.forEachReference(data, [&](Object** slot) {
    if (runs_.size() != earlierRuns && std::to_address(runs_.back().end()) == slot) {
      runs_.back() = {runs_.back().data(), slot + 1};
    } else {
      runs_.emplace_back(slot, 1);
    }
  });
}

void RootTable::remove(const void* begin, size_t bytes) {
  const auto isWithin = [&](const void* slot) {
    return reinterpret_cast<uintptr_t>(slot) - reinterpret_cast<uintptr_t>(begin) < bytes;
  };
  std::erase_if(runs_, [&](std::span<Object*> run) { return isWithin(run.data()); });
  if (std::erase_if(constants_, isWithin) != 0) oldConstants_ = 0;
}

void RootTable::clear() {
  for (const std::span<Object*> run : runs_) std::ranges::fill(run, nullptr);
  for (Object** slot : constants_) *slot = nullptr;
  *this = {};
}

void RootTable::visit(Marker& marker) {
  for (const std::span<Object*> run : runs_) {
    for (Object*& slot : run) marker.visit(&slot);
  }
  for (Object** slot : std::span(constants_).subspan(marker.isMinor() ? oldConstants_ : 0)) marker.visit(slot);
  oldConstants_ = constants_.size();
}

}  // namespace hearth::gc
