#include "runtime/finalizer.h"

#include <utility>
#include <vector>

#include "gc/finalization.h"
#include "gc/mutator.h"
#include "runtime/managed_call.h"
#include "runtime/thread.h"
#include "support/mutex.h"
#include "types/object.h"

namespace hearth {
namespace {

using Work = std::vector<std::function<void()>>;

// The thread works in rounds. One that starts after a request covers everything that was due at the request.
struct Rounds {
  Mutex lock;
  ConditionVariable changed;
  u64 requested = 0;
  u64 completed = 0;
  Work extraWork;
};

[[clang::no_destroy]] constinit Rounds rounds;
constinit CoreLibMethod runFinalizers{"System.GC", "RunFinalizers"};

// Reports a round only once the thread is idle, so that the next collection finds nothing stale on its stack.
u64 finishRoundAndAwaitNext(u64 finished, Work& work) {
  const gc::IdleRegion idle;
  const LockGuard guard(rounds.lock);
  rounds.completed = finished;
  rounds.changed.notifyAll();
  rounds.changed.waitUntil(rounds.lock, [&] { return rounds.requested != finished; });
  work = std::exchange(rounds.extraWork, {});
  return rounds.requested;
}

[[noreturn]] void runFinalizerThread() {
  Work work;
  for (u64 round = 0;;) {
    round = finishRoundAndAwaitNext(round, work);
    for (const auto& item : work) item();
    if (gc::finalizableObjectCount() != 0) callManagedRoot<u32>(runFinalizers.get());
    gc::clearDeadStack();
  }
}

u64 requestRound() {
  u64 round = 0;
  {
    const LockGuard guard(rounds.lock);
    round = ++rounds.requested;
    rounds.changed.notifyAll();
  }
  if (round == 1) Thread::startInternal(ThreadKind::Finalizer, ".NET Finalizer", runFinalizerThread);
  return round;
}

// A class that derives from WeakReference may have a finalizer of its own.
gc::FinalizerKind finalizerKindOf(const MethodTable* type) {
  if (type->hasCriticalFinalizer()) return gc::FinalizerKind::Critical;
  const bool isWeakReference = type->hasName("System", "WeakReference`1") || type->hasName("System", "WeakReference");
  return isWeakReference && type->isCoreLib() ? gc::FinalizerKind::WeakReference : gc::FinalizerKind::Ordinary;
}

}  // namespace

void registerFinalizer(Object* object) {
  [[maybe_unused]] static const auto kHook = gc::onFinalizersDue = [] { requestRound(); };
  gc::registerFinalizer(object, finalizerKindOf(object->methodTable()));
}

void reregisterFinalizer(Object* object) { gc::reregisterFinalizer(object, finalizerKindOf(object->methodTable())); }

void waitForPendingFinalizers() {
  if (isFinalizerThread()) return;
  // The queue first: only a round that has been requested can have emptied it.
  const bool areAnyDue = gc::finalizableObjectCount() != 0;
  if (areAnyDue) requestRound();
  const LockGuard guard(rounds.lock);
  const u64 round = rounds.requested;
  rounds.changed.waitUntil(rounds.lock, [&] { return rounds.completed >= round; });
}

void runOnFinalizerThread(std::function<void()> work) {
  {
    const LockGuard guard(rounds.lock);
    rounds.extraWork.push_back(std::move(work));
  }
  requestRound();
}

bool isFinalizerThread() { return Thread::current() != nullptr && Thread::current()->kind() == ThreadKind::Finalizer; }

}  // namespace hearth
