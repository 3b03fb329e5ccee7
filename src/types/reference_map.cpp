#include "types/reference_map.h"

#include <vector>

#include "support/arena.h"

namespace hearth {

ReferenceMap ReferenceMap::fromOffsets(std::span<const u32> offsets, Arena& heap) {
  constexpr u32 kBitmapReach = 63 * 8;
  if (offsets.empty() || offsets.back() < kBitmapReach) {
    u64 bits = 0;
    for (const u32 offset : offsets) bits |= u64{1} << offset / 8;
    return ReferenceMap(bits);
  }
  std::vector<Run> runs;
  for (const u32 offset : offsets) {
    if (runs.empty() || runs.back().offset + runs.back().count * 8 != offset) runs.push_back({offset, 0});
    ++runs.back().count;
  }
  runs.push_back({0, 0});
  return ReferenceMap(reinterpret_cast<u64>(heap.copyArray(runs).data()) | kListTag);
}

}  // namespace hearth
