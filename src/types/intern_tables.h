// The tables that make each constructed type and method exist once in its load context.
#pragma once

#include <algorithm>
#include <vector>

#include "support/mutex.h"
#include "types/type_handle.h"

namespace hearth {

class EEClass;
class MethodDesc;

// Hashes a sequence of addresses and small numbers.
class IdentityHash {
 public:
  IdentityHash& add(uintptr_t word) {
    state_ = (state_ ^ state_ >> 29 ^ word) * 0x9E3779B97F4A7C15;
    return *this;
  }
  IdentityHash& add(const void* address) { return add(reinterpret_cast<uintptr_t>(address)); }
  IdentityHash& add(Instantiation types) {
    for (const TypeHandle type : types) add(type.bits());
    return *this;
  }
  u32 value() const { return static_cast<u32>(state_ >> 32); }

 private:
  u64 state_ = 0;
};

template <typename T>
class InternTable {
 public:
  // `make` runs without the lock, so two threads may both call it. One result wins, and the other is never seen.
  template <typename Matches, typename Make>
  T* intern(IdentityHash identity, Matches matches, Make make) {
    const u32 hash = identity.value();
    {
      const LockGuard guard(lock_);
      if (T* found = slots_.empty() ? nullptr : probe(hash, matches).item) return found;
    }
    T* made = make();
    const LockGuard guard(lock_);
    if (2 * count_ >= slots_.size()) grow();
    Slot& slot = probe(hash, matches);
    if (slot.item == nullptr) {
      slot = {hash, made};
      ++count_;
    }
    return slot.item;
  }

  // `visit` runs under the lock.
  template <typename Visit>
  void forEach(Visit visit) {
    const LockGuard guard(lock_);
    for (const Slot& slot : slots_) {
      if (slot.item != nullptr) visit(slot.item);
    }
  }

 private:
  struct Slot {
    u32 hash = 0;
    T* item = nullptr;
  };

  template <typename Matches>
  Slot& probe(u32 hash, Matches matches) {
    for (size_t i = hash;; ++i) {
      Slot& slot = slots_[i & (slots_.size() - 1)];
      if (slot.item == nullptr || (slot.hash == hash && matches(*slot.item))) return slot;
    }
  }

  void grow() {
    std::vector<Slot> old(std::max<size_t>(64, 4 * slots_.size()));
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.item != nullptr) probe(slot.hash, [](const T&) { return false; }) = slot;
    }
  }

  Mutex lock_;
  std::vector<Slot> slots_;
  size_t count_ = 0;
};

struct InternTables {
  InternTable<MethodTable> instantiations;
  InternTable<MethodTable> arrays;
  InternTable<TypeDesc> descs;
  InternTable<EEClass> classes;
  InternTable<MethodDesc> methods;
};

}  // namespace hearth
