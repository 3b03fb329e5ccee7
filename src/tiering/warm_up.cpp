#include "tiering/warm_up.h"

#include <algorithm>

#include "gc/machine.h"
#include "gc/mutator.h"
#include "runtime/thread.h"
#include "support/options.h"
#include "tiering/cache/code_cache.h"
#include "tiering/cached_code.h"
#include "tiering/compilation.h"
#include "tiering/neighbors.h"
#include "tiering/optimization_queue.h"
#include "types/method_desc.h"

namespace hearth {
namespace {

constexpr i64 kReportNanoseconds = 200'000'000;
// A method is worth optimizing if its code has run this many times over.
constexpr u64 kMinRepeats = 8;
// What is not hot only has to get rid of counting and of small calls, and this keeps it quick to optimize.
constexpr u32 kLukewarmInliningBudget = 300;

bool isWorthOptimizing(const MethodProfile& profile) {
  MethodDesc* method = profile.method;
  if (method->code.load() != profile.baselineCode || method->isNoOptimization()) return false;
  const Work work = workOf(profile);
  return work.done >= kMinRepeats * work.size;
}

// Code that relies on nothing can be bound at the first call. Only what is hot does better to wait.
ImportRequest requestFor(const MethodProfile& profile) {
  ImportRequest request = optimizationRequest(profile.method);
  const bool isHot =
      profile.calls >= options().callThreshold || std::ranges::max(profile.blockCounts) >= options().loopThreshold;
  request.reliance = isHot ? Reliance::WhereHot : Reliance::None;
  if (!isHot) request.inliningBudget = kLukewarmInliningBudget;
  return request;
}

class Batch {
 public:
  explicit Batch(std::vector<MethodProfile*> profiles) : profiles_(std::move(profiles)) {}

  void run(const std::function<void(double)>& report) {
    const LockGuard guard(lock_);
    for (workers_ = 0; workers_ < gc::processorCount(); ++workers_) {
      Thread::startInternal(ThreadKind::Hidden, "Hearth optimizer", [this] { work(); }, kOptimizerStackSize);
    }
    while (workers_ != 0) {
      report(static_cast<double>(std::min(next_.load(), profiles_.size())) / static_cast<double>(profiles_.size()));
      finished_.wait(lock_, kReportNanoseconds);
    }
  }

 private:
  void work() {
    const gc::IdleRegion idle;
    for (size_t index = 0; (index = next_++) < profiles_.size();) {
      try {
        const NoAssemblyLoads noLoads;
        Compilation(requestFor(*profiles_[index])).generate();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the method keeps its baseline code
      }
    }
    const LockGuard guard(lock_);
    --workers_;
    finished_.notifyOne();
  }

  std::vector<MethodProfile*> profiles_;
  std::atomic<size_t> next_ = 0;
  Mutex lock_;
  ConditionVariable finished_;
  u32 workers_ = 0;
};

}  // namespace

// They stay in the order of their first calls, which is then also their order in the file.
size_t optimizeForCache(const std::function<void(double)>& report) {
  std::vector<MethodProfile*> profiles = codeCache->adoptedProfiles();
  std::vector<MethodDesc*> executed(profiles.size());
  std::ranges::transform(profiles, executed.begin(), &MethodProfile::method);
  std::erase_if(profiles, [](const MethodProfile* profile) { return !isWorthOptimizing(*profile); });
  const size_t count = profiles.size();
  // A worker may still touch the batch's lock when the batch is done.
  if (count != 0) (new Batch(std::move(profiles)))->run(report);
  const gc::IdleRegion idle;
  compileNeighbors(executed);
  return count;
}

}  // namespace hearth
