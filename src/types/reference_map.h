#pragma once

#include <bit>
#include <span>

#include "support/integers.h"

namespace hearth {

class Arena;
class Object;

// Where a block of data holds object references, in one word. Usually that is a bitmap with a bit for each 8 bytes.
// If a reference lies beyond its reach, the top bit is set and the rest points to a list of runs. Byrefs are left out:
// they live only on stacks.
class ReferenceMap {
 public:
  struct Run {
    u32 offset;  // in bytes
    u32 count;   // of adjacent references; zero ends a list
  };

  constexpr ReferenceMap() = default;
  static constexpr ReferenceMap singleReference() { return ReferenceMap(1); }
  // `offsets` are ascending, distinct multiples of 8.
  static ReferenceMap fromOffsets(std::span<const u32> offsets, Arena& heap);

  bool empty() const { return word_ == 0; }

  // Calls `visit(u32 offset)` in ascending order.
  template <typename Visitor>
  [[gnu::always_inline]] void forEachOffset(Visitor&& visit) const {
    if ((word_ & kListTag) == 0) [[likely]] {
      for (u64 bits = word_; bits != 0; bits &= bits - 1) visit(static_cast<u32>(std::countr_zero(bits)) * 8);
      return;
    }
    for (const auto* run = reinterpret_cast<const Run*>(word_ & ~kListTag); run->count != 0; ++run) {
      for (u32 i = 0; i < run->count; ++i) visit(run->offset + i * 8);
    }
  }

  // Calls `visit(Object** slot)`, also for slots that hold null.
  template <typename Visitor>
  [[gnu::always_inline]] void forEachReference(void* data, Visitor&& visit) const {
    forEachOffset([&](u32 offset) { visit(reinterpret_cast<Object**>(static_cast<u8*>(data) + offset)); });
  }

 private:
  static constexpr u64 kListTag = u64{1} << 63;

  explicit constexpr ReferenceMap(u64 word) : word_(word) {}

  u64 word_ = 0;
};

}  // namespace hearth
