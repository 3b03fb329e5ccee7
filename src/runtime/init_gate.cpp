#include "runtime/init_gate.h"

#include "runtime/thread.h"
#include "support/mutex.h"

namespace hearth {
namespace {

constinit Mutex graphLock;
constinit ConditionVariable someGateFinished;

}  // namespace

InitGate::Entry InitGate::enter() {
  if (isFinished()) return Entry::Finished;
  Thread* self = Thread::current();
  if (runner() == self) return Entry::Cycle;

  LockGuard guard(graphLock);
  if (isFinished()) return Entry::Finished;
  if (runner() == nullptr) {
    runner_ = self;
    return Entry::Run;
  }
  if (dependsOn(self)) return Entry::Cycle;
  BlockedScope blocked(WaitKind::TypeInitializer, this);
  someGateFinished.waitUntil(graphLock, [&] { return isFinished(); });
  return Entry::Finished;
}

void InitGate::finish() {
  LockGuard guard(graphLock);
  finished_ = true;
  runner_ = nullptr;
  someGateFinished.notifyAll();
}

// A thread that has not yet woken from a finished gate ends the chain, since that gate has no runner.
bool InitGate::dependsOn(const Thread* thread) const {
  for (const Thread* link = runner(); link != nullptr;) {
    if (link == thread) return true;
    const WaitReason reason = link->waitReason();
    if (reason.kind != WaitKind::TypeInitializer) break;
    link = static_cast<const InitGate*>(reason.target)->runner();
  }
  return false;
}

}  // namespace hearth
