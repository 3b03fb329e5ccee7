// What baseline code counts as it runs. Threads update it without synchronization, so every figure is approximate.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "runtime/compiled_code.h"
#include "support/integers.h"

namespace hearth {

namespace il {
class Layout;
}

// The receiver types of one virtual call, or the entry points behind one delegate call.
struct TargetProfile {
  static constexpr u32 kCapacity = 6;

  struct Share {
    const void* key;
    double fraction;
  };

  static void record(TargetProfile* profile, const void* key) noexcept;

  // The most frequent first.
  [[nodiscard]] std::vector<Share> shares() const;

  const void* keys[kCapacity];
  u32 counts[kCapacity];
  u32 others;
  u32 ilOffset;
  TargetProfile* next;
};

struct LoopProfile {
  u32 header;         // a block
  u32 parent;         // a loop, or kNone
  u32 limit;          // the loop asks for optimized code when its header's count is at least this
  u32 missedChances;  // how often it asked while code for what surrounds it was ready
  bool canBeEntered;
  bool isRequested;
  std::atomic<const void*> code;
};

// One allocation in the near region, so that generated code reaches all counters from one symbol.
struct MethodProfile {
  // Whoever installs the code that counts into it publishes it in `MethodDesc::profile`.
  static MethodProfile* create(MethodDesc* method, const il::Layout& layout, u32 callLimit, u32 loopLimit);

  // The same with its counters and loops all zero.
  static MethodProfile* allocate(MethodDesc* method, size_t blockCount, size_t loopCount);

  // Null unless the method has instrumented baseline code, or had that in an earlier run.
  static MethodProfile* of(MethodDesc* method);

  TargetProfile* addTargets(u32 ilOffset);
  [[nodiscard]] const TargetProfile* targetsAt(u32 ilOffset) const;

  MethodDesc* method;
  const void* baselineCode;
  u32 calls;
  u32 callLimit;  // the method asks for optimized code when `calls` is at least this
  bool isRequested;
  bool includesEarlierRuns;
  std::span<u32> blockCounts;  // by IL block
  std::span<u8> blockSizes;    // in IR values, which tells roughly what a block costs to run and to optimize
  std::span<LoopProfile> loops;
  std::atomic<TargetProfile*> targets;
};

// Set by the code cache. It adds what earlier runs counted to `MethodDesc::profile`, unless it has done so before.
inline void (*recallProfile)(MethodDesc* method) = nullptr;

}  // namespace hearth
