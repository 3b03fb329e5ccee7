#include "tiering/optimization_queue.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <limits>
#include <utility>

#include "gc/contexts.h"
#include "gc/machine.h"
#include "gc/mutator.h"
#include "runtime/boundary.h"
#include "runtime/thread.h"
#include "support/mutex.h"
#include "support/options.h"
#include "tiering/cached_code.h"
#include "tiering/compilation.h"
#include "types/load_context.h"
#include "types/method_desc.h"

namespace hearth {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr unsigned kMaxThreads = 4;
constexpr size_t kBacklogPerThread = 4;
constexpr u32 kNever = std::numeric_limits<u32>::max();

// How long a job is watched before its heat is believed, and before it is dropped for having none.
constexpr auto kMinObservation = 300us;
constexpr auto kMaxIdleTime = 20ms;

// A loop that starts this often is better compiled with what surrounds it.
constexpr u32 kMinRestarts = 3;
// Unless each run takes more iterations than this, which hides the cost of entering it from baseline code.
constexpr u32 kLongRun = 100'000;

// What LLVM takes for an empty function, in IR values of a real one.
constexpr double kFixedCost = 40;

struct Job {
  gc::HeldContext context;  // of the method, which may die while it waits or is compiled
  MethodProfile* profile = nullptr;
  u32 loop = kNone;
  std::unique_ptr<Compilation> imported = nullptr;
  Clock::time_point observedAt;
  u64 observedWork = 0;
  double heat = 0;  // baseline work for each second and for each unit of optimizing

  [[nodiscard]] ImportRequest request() const { return optimizationRequest(profile->method, loop); }
};

constinit std::atomic<bool> hasStarted = false;

u32 after(u32 count, u32 more) { return count > kNever - more ? kNever : count + more; }

void askAgainLater(MethodProfile& profile, u32 loop) {
  if (loop == kNone) {
    profile.callLimit = after(profile.calls, options().callThreshold);
  } else {
    profile.loops[loop].limit = after(profile.blockCounts[profile.loops[loop].header], options().loopThreshold);
  }
}

class Queue {
 public:
  // Does nothing if that code has been asked for already.
  void request(MethodProfile& profile, u32 loop) {
    bool& isRequested = loop == kNone ? profile.isRequested : profile.loops[loop].isRequested;
    if (std::atomic_ref(isRequested).exchange(true) || profile.method->isNoOptimization()) return;
    Job job{.context = gc::hold(profile.method->loadContext()),
            .profile = &profile,
            .loop = loop,
            .observedAt = Clock::now(),
            .observedWork = workOf(profile).done};
    // The IL of a DynamicMethod comes from managed code, which the background thread must not run.
    if (profile.method->kind() == MethodKind::Dynamic) job.imported = std::make_unique<Compilation>(job.request());

    const LockGuard guard(lock_);
    jobs_.push_back(std::move(job));
    arrived_.notifyOne();
    // The program keeps a core, and further threads start only when there is a backlog.
    static const size_t maxThreads = std::clamp(gc::processorCount(), 2U, kMaxThreads + 1) - 1;
    if (threads_ < maxThreads && jobs_.size() > threads_ * kBacklogPerThread) {
      threads_++;
      hasStarted = true;
      Thread::startInternal(ThreadKind::Hidden, "Hearth optimizer", [this] { serve(); }, kOptimizerStackSize);
    }
  }

 private:
  [[noreturn]] void serve() {
    const gc::IdleRegion idle;
    for (;;) {
      Job job = takeHottest();
      if (const void* code = compile(job)) publishOptimizedCode(*job.profile, job.loop, code);
    }
  }

  static const void* compile(Job& job) {
    try {
      const NoAssemblyLoads noLoads;
      return job.imported != nullptr ? job.imported->finish() : Compilation(job.request()).finish();
    } catch (const std::exception&) {
      // Optimized code can name what baseline code has not needed. The baseline code is right, and stays.
      return nullptr;
    }
  }

  Job takeHottest() {
    const LockGuard guard(lock_);
    for (;;) {
      arrived_.waitUntil(lock_, [&] { return !jobs_.empty(); });
      const Clock::time_point now = Clock::now();
      std::erase_if(jobs_, [&](Job& job) { return !observe(job, now); });
      const auto hottest = std::ranges::max_element(jobs_, {}, &Job::heat);
      if (hottest != jobs_.end() && hottest->heat > 0) {
        Job job = std::move(*hottest);
        jobs_.erase(hottest);
        return job;
      }
      arrived_.wait(lock_, std::chrono::nanoseconds(kMinObservation).count());
    }
  }

  // Updates the heat. False if the job is withdrawn.
  static bool observe(Job& job, Clock::time_point now) {
    if (job.context->isDead) return false;
    MethodProfile& profile = *job.profile;
    const auto elapsed = now - job.observedAt;
    if (elapsed < kMinObservation) return true;
    const Work work = workOf(profile);
    const double gained = static_cast<double>(work.done - job.observedWork);
    job.heat = gained / std::chrono::duration<double>(elapsed).count() / (kFixedCost + static_cast<double>(work.size));
    if (work.done != job.observedWork) {
      job.observedAt = now;
      job.observedWork = work.done;
    } else if (elapsed > kMaxIdleTime) {
      (job.loop == kNone ? profile.isRequested : profile.loops[job.loop].isRequested) = false;
      askAgainLater(profile, job.loop);
      return false;
    }
    return true;
  }

  Mutex lock_;
  ConditionVariable arrived_;
  std::vector<Job> jobs_;
  size_t threads_ = 0;
};

// CoreLib reads errno in a call of its own, after the one that set it.
class ErrnoKeeper {
 public:
  ErrnoKeeper() = default;
  ~ErrnoKeeper() { errno = error_; }
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ErrnoKeeper& operator=(const ErrnoKeeper&) = delete;

 private:
  int error_ = errno;
};

void request(MethodProfile& profile, u32 loop) {
  static auto* const queue = new Queue;
  if (!takeCachedCode(profile, loop)) queue->request(profile, loop);
}

void onHotMethod(MethodProfile* profile) {
  const ErrnoKeeper errnoKeeper;
  profile->callLimit = kNever;
  request(*profile, kNone);
}

// The largest piece of the method around the loop that control enters often enough to pick up new code soon.
u32 chooseUnit(const MethodProfile& profile, u32 hotLoop) {
  auto countOf = [&](u32 loop) {
    return loop == kNone ? profile.calls : profile.blockCounts[profile.loops[loop].header];
  };
  u32 unit = hotLoop;
  for (u32 outer = hotLoop; outer != kNone;) {
    outer = profile.loops[outer].parent;
    if (countOf(outer) < kMinRestarts || countOf(hotLoop) / countOf(outer) > kLongRun) break;
    if (outer == kNone || profile.loops[outer].canBeEntered) unit = outer;
  }
  return unit;
}

const void* onHotLoop(MethodProfile* profile, u32 index) {
  LoopProfile& loop = profile->loops[index];
  if (const void* code = loop.code.load(std::memory_order_acquire)) {
    loop.limit = 0;
    return code;
  }
  const ErrnoKeeper errnoKeeper;
  askAgainLater(*profile, index);
  if (takeCachedCode(*profile, index)) return loop.code.load(std::memory_order_acquire);
  u32 unit = chooseUnit(*profile, index);
  // If the larger piece has its code and this frame still spins here, it will not get there soon.
  const bool isCompiled = unit == kNone ? profile->method->code.load() != profile->baselineCode
                                        : profile->loops[unit].code.load() != nullptr;
  if (isCompiled && ++loop.missedChances > 8) unit = index;
  request(*profile, unit == kNone || profile->loops[unit].canBeEntered ? unit : kNone);
  return nullptr;
}

}  // namespace

Work workOf(const MethodProfile& profile) {
  Work work;
  for (size_t block = 0; block < profile.blockCounts.size(); block++) {
    work.done += u64{profile.blockCounts[block]} * profile.blockSizes[block];
    if (profile.blockCounts[block] != 0) work.size += profile.blockSizes[block];
  }
  return work;
}

bool hasOptimizerStarted() { return hasStarted; }

const TieringHooks& optimizationHooks() {
  static const TieringHooks hooks{options().callThreshold, options().loopThreshold, HEARTH_ROUTINE(onHotMethod),
                                  HEARTH_ROUTINE(onHotLoop)};
  return hooks;
}

}  // namespace hearth
