// Finds the free space between the old objects of a block.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <numeric>
#include <span>

#include "gc/block_space.h"
#include "gc/marks.h"

namespace hearth::gc {

constexpr size_t kLineBytes = size_t{1} << kLineShift;
constexpr size_t kMinHoleBytes = 2 * kLineBytes;

// A hole is a run of lines without a mark. Its first word becomes the header of its first object, and its last word
// stays unused, since it may be the header of the old object that follows.
using Hole = std::span<u8>;

class HoleFinder {
 public:
  // One that has no holes left.
  HoleFinder() = default;

  explicit HoleFinder(u8* block) : block_(block), line_(0) {
    const auto* lines = reinterpret_cast<const u64*>(Marks().linesOf(block));
    // Most blocks of the young generation are empty.
    if (std::reduce(lines, lines + kLines / sizeof(u64), u64{0}, std::bit_or()) == 0) return;
    for (u64& used : usedLines_) {
      for (size_t shift = 0; shift != kWordBits; shift += 8) used |= nonzeroBytes(*lines++) << shift;
    }
  }

  // The next hole of at least `minBytes`, or an empty one.
  Hole next(size_t minBytes = kMinHoleBytes) {
    while (line_ < kLines) {
      const size_t first = find(false, line_);
      line_ = find(true, first);
      const size_t bytes = (line_ - first) * kLineBytes;
      if (bytes >= minBytes) return {block_ + first * kLineBytes, bytes};
    }
    return {};
  }

 private:
  static constexpr size_t kLines = kBlockBytes / kLineBytes;
  static constexpr size_t kWordBits = 64;

  // Bit i says whether byte i is nonzero.
  static u64 nonzeroBytes(u64 bytes) {
    constexpr u64 kLowBits = 0x7F7F7F7F7F7F7F7F;
    constexpr u64 kGatherTopBits = 0x0002040810204081;
    return ((((bytes & kLowBits) + kLowBits) | bytes) & ~kLowBits) * kGatherTopBits >> 56;
  }

  size_t find(bool isUsed, size_t from) const {
    for (; from < kLines; from = alignUp(from + 1, kWordBits)) {
      const u64 word = usedLines_[from / kWordBits];
      if (const u64 bits = (isUsed ? word : ~word) >> (from % kWordBits)) return from + std::countr_zero(bits);
    }
    return kLines;
  }

  u8* block_ = nullptr;
  size_t line_ = kLines;
  std::array<u64, kLines / kWordBits> usedLines_ = {};
};

}  // namespace hearth::gc
