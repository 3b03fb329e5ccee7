// The space of a baseline frame, handed out downwards from the frame pointer while code is generated.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "compiler/ir/ir.h"
#include "support/error.h"

namespace hearth::baseline {

class Frame {
 public:
  void reset(const ir::Function& function, u32 reservedBytes) {
    slots_ = function.slots;
    slotOffsets_.assign(slots_.size(), 0);
    size_ = reservedBytes;
  }

  // The result is an offset from the frame pointer, which is aligned to 16.
  i32 allocate(u64 bytes, u32 alignment) {
    size_ = alignUp(size_ + std::max<u64>(bytes, 1), std::max(alignment, 8U));
    if (size_ > kMaxBytes) raise(ErrorKind::InvalidProgram, "The locals of the method are too large.");
    return -static_cast<i32>(size_);
  }

  // A slot takes space only if code refers to it.
  i32 offsetOfSlot(u32 index) {
    i32& offset = slotOffsets_[index];
    if (offset == 0) offset = allocate(slots_[index].size, slots_[index].alignment);
    return offset;
  }

  [[nodiscard]] u32 size() const { return static_cast<u32>(size_); }

 private:
  static constexpr u64 kMaxBytes = 1 << 30;

  std::span<const ir::Slot> slots_;
  std::vector<i32> slotOffsets_;
  u64 size_ = 0;
};

// A value's home is its place in the frame: a word for a scalar, 16 or 32 bytes for a vector. A pool reuses the home
// that was freed last.
class HomePool {
 public:
  explicit HomePool(Frame& frame) : frame_(frame) {}

  void reset() {
    for (auto& homes : free_) homes.clear();
  }

  i32 take(ir::Type type) {
    auto& homes = freeHomes(type);
    if (homes.empty()) return frame_.allocate(bytesFor(type), std::min(bytesFor(type), 16U));
    const i32 home = homes.back();
    homes.pop_back();
    return home;
  }

  void give(ir::Type type, i32 home) { freeHomes(type).push_back(home); }

 private:
  static u32 bytesFor(ir::Type type) { return std::max(ir::sizeOf(type), 8U); }
  std::vector<i32>& freeHomes(ir::Type type) { return free_[std::countr_zero(bytesFor(type) / 8)]; }

  Frame& frame_;
  std::array<std::vector<i32>, 3> free_;
};

}  // namespace hearth::baseline
