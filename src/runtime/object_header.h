// The header word: the four bytes before an object's MethodTable pointer. The four before those are the collector's.
//
//   00 rrrrrr oooooooooooooooooooooooo   thin lock: further entries and the owner's thread id; all zero when free
//   01 hhhhhhhhhhhhhhhhhhhhhhhhhhhhhh    identity hash code
//   10 iiiiiiiiiiiiiiiiiiiiiiiiiiiiii    index of a sync block, which holds both
//
// Every change is a compare-and-swap, so any thread may inflate the word while another holds the lock. A sync block
// stays with its object until the object dies.
#pragma once

#include <atomic>

#include "support/integers.h"

namespace hearth {

class Object;

struct HeaderWord {
  static constexpr u32 kOwnerMask = (1U << 24) - 1;
  static constexpr u32 kRecursionUnit = 1U << 24;
  static constexpr u32 kMaxThinRecursion = 63;
  static constexpr u32 kPayloadMask = (1U << 30) - 1;
  static constexpr u32 kHashTag = 1U << 30;
  static constexpr u32 kSyncBlockTag = 1U << 31;

  u32 bits = 0;

  static std::atomic<u32>& of(Object* object) { return reinterpret_cast<std::atomic<u32>*>(object)[-1]; }
  static HeaderWord load(Object* object) { return {of(object).load(std::memory_order_acquire)}; }

  // Stores `next` if the object still has this word, and otherwise reads the word again.
  bool replace(Object* object, u32 next) { return of(object).compare_exchange_strong(bits, next); }

  bool isFree() const { return bits == 0; }
  bool isThin() const { return bits <= kPayloadMask; }
  bool hasHash() const { return (bits & kHashTag) != 0; }
  bool hasSyncBlock() const { return (bits & kSyncBlockTag) != 0; }

  u32 thinOwner() const { return isThin() ? bits & kOwnerMask : 0; }
  u32 thinRecursion() const { return isThin() ? bits / kRecursionUnit : 0; }
  u32 hash() const { return hasHash() ? bits & kPayloadMask : 0; }
  u32 syncBlockIndex() const { return bits & kPayloadMask; }
};

}  // namespace hearth
