#pragma once

#include <vector>

#include "support/integers.h"

namespace hearth::cache {

// Maps words to numbers, neither of them zero. A first run looks up each symbol of each method that it compiles, which
// is too often for a table of nodes.
class WordMap {
 public:
  // Zero if there is none.
  [[nodiscard]] u32 find(u64 key) const { return slots_[indexOf(key)].value; }

  void set(u64 key, u32 value) {
    if (2 * count_ >= slots_.size()) grow();
    Slot& slot = slots_[indexOf(key)];
    count_ += slot.value == 0 ? 1 : 0;
    slot = {key, value};
  }

  [[nodiscard]] size_t size() const { return count_; }

  template <typename Visit>
  void forEach(Visit visit) const {
    for (const Slot& slot : slots_) {
      if (slot.value != 0) visit(slot.key, slot.value);
    }
  }

 private:
  struct [[gnu::packed, gnu::aligned(4)]] Slot {
    u64 key;
    u32 value;
  };

  [[nodiscard]] size_t indexOf(u64 key) const {
    size_t index = key * 0x9E3779B97F4A7C15 >> shift_;
    while (slots_[index].value != 0 && slots_[index].key != key) index = (index + 1) & (slots_.size() - 1);
    return index;
  }

  void grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    --shift_;
    for (const Slot& slot : old) {
      if (slot.value != 0) slots_[indexOf(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  u32 shift_ = 60;
  size_t count_ = 0;
};

}  // namespace hearth::cache
