// Decides which thread runs an initializer, and which threads wait for it (ECMA-335 II.10.5.3.3).
//
// A thread waits for a gate, and a running gate belongs to a thread. Before a thread waits it follows these edges from
// the gate, and if they lead back to itself it goes on instead. All edges are added under one lock, so the graph never
// holds a cycle, and each would-be cycle is broken in exactly one place: by the thread that would have closed it.
#pragma once

#include <atomic>

#include "support/integers.h"

namespace hearth {

class Thread;

class InitGate {
 public:
  enum class Entry : u8 {
    Run,       // the caller must run the initializer, and then call `finish`
    Finished,  // perhaps after a wait, which cannot be interrupted
    Cycle,     // the initializer cannot finish before the caller goes on
  };

  Entry enter();
  // What the runner wrote before this is visible to all who get `Finished`.
  void finish();

  // Null unless the initializer is running.
  Thread* runner() const { return runner_.load(std::memory_order_relaxed); }
  bool isFinished() const { return finished_.load(std::memory_order_acquire); }

 private:
  bool dependsOn(const Thread* thread) const;

  std::atomic<Thread*> runner_ = nullptr;
  std::atomic<bool> finished_ = false;
};

}  // namespace hearth
