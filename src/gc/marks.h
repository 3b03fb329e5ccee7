// The mark bitmap: one bit for each 8-byte granule of the heap.
//
// A marked object has the bits of all its granules set, except its header's. So the same bits say whether an address
// lies in an old object, where that object starts (after the nearest clear bit), and where the free space is. A large
// object without references has only its first bit set.
#pragma once

#include <bit>
#include <cstring>

#include "gc/allocator.h"
#include "gc/barrier.h"

namespace hearth::gc {

// A view of the bitmap, which a loop keeps in a register.
class Marks {
 public:
  bool isSet(const void* address) const { return (wordOf(address) >> bitOf(address) & 1) != 0; }

  // Returns whether the bit was clear.
  bool trySet(const void* address) {
    u64& word = wordOf(address);
    const u64 bit = u64{1} << bitOf(address);
    if ((word & bit) != 0) return false;
    word |= bit;
    return true;
  }

  void setRange(const void* address, size_t bytes) {
    u64* word = &wordOf(address);
    const size_t end = bitOf(address) + bytes / kGranuleBytes;
    const u64 head = kAllBits << bitOf(address);
    const u64 tail = kAllBits >> (-end % kWordBits);
    if (end <= kWordBits) [[likely]] {
      *word |= head & tail;
      return;
    }
    u64* last = word + (end - 1) / kWordBits;
    *word |= head;
    while (++word != last) *word = kAllBits;
    *last |= tail;
  }

  // Both are multiples of 64.
  void clearRange(const void* address, size_t bytes) { std::memset(linesOf(address), 0, bytes >> kLineShift); }

  // The start of the marked object that covers `address`.
  u8* objectStart(const void* address) const {
    const u64* word = &wordOf(address);
    u64 clear = ~*word & (kAllBits >> (kWordBits - 1 - bitOf(address)));
    while (clear == 0) clear = ~*--word;
    return addressOf(word, std::bit_width(clear));
  }

  // The first marked granule at or after `address`. The result is at least `end` if there is none before that.
  u8* nextSet(u8* address, const u8* end) const {
    if (address >= end) return address;
    const u64* word = &wordOf(address);
    u64 bits = *word & (kAllBits << bitOf(address));
    while (bits == 0) {
      if (addressOf(++word, 0) >= end) return addressOf(word, 0);
      bits = *word;
    }
    return addressOf(word, std::countr_zero(bits));
  }

  // A byte for each 64-byte line from `address` on, which is zero if nothing in the line is marked.
  u8* linesOf(const void* address) const {
    return reinterpret_cast<u8*>(words_) + (reinterpret_cast<uintptr_t>(address) >> kLineShift);
  }

 private:
  static constexpr size_t kWordBits = 64;
  static constexpr u64 kAllBits = ~u64{0};

  static size_t granuleOf(const void* address) { return reinterpret_cast<uintptr_t>(address) / kGranuleBytes; }
  static size_t bitOf(const void* address) { return granuleOf(address) % kWordBits; }
  u64& wordOf(const void* address) const { return words_[granuleOf(address) / kWordBits]; }
  u8* addressOf(const u64* word, size_t bit) const {
    return reinterpret_cast<u8*>(((word - words_) * kWordBits + bit) * kGranuleBytes);
  }

  u64* words_ = reinterpret_cast<u64*>(barrierTables.marks);
};

}  // namespace hearth::gc
