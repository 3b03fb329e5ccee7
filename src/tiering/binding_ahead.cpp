#include "tiering/binding_ahead.h"

#include <chrono>
#include <thread>

#include "gc/machine.h"
#include "gc/mutator.h"
#include "runtime/thread.h"
#include "tiering/cache/code_cache.h"
#include "tiering/first_call.h"

namespace hearth {
namespace {

using namespace std::chrono_literals;

// It looks for new assemblies after so many methods, and while it has nothing to do at ever longer intervals.
constexpr size_t kMethodsBetweenLooks = 32;
constexpr std::chrono::microseconds kFirstPause = 50us;
constexpr std::chrono::microseconds kLongestPause = 2ms;
constexpr std::chrono::microseconds kPatience = 1s;
constexpr u32 kMaxAttempts = 4;

size_t assemblyCount() { return LoadContext::defaultContext().assemblies().size(); }

// A method waits until its assemblies are loaded. Each new assembly starts a new pass, as what comes first is the
// most urgent.
class AheadBinder {
 public:
  explicit AheadBinder(const std::vector<cache::Forecast>& forecasts) {
    for (const cache::Forecast& forecast : forecasts) {
      for (const cache::NameId name : forecast.methods) pending_.push_back({forecast.names, name});
      readers_.push_back(forecast.names);
    }
  }

  void run() {
    const NoAssemblyLoads noLoads;
    do {
      assemblies_ = assemblyCount();
      pass();
    } while (!pending_.empty() && waitForAssembly());
  }

 private:
  struct Item {
    cache::NameReader* names;
    cache::NameId name;
    u32 attempts = 0;
  };

  void pass() {
    for (cache::NameReader* names : readers_) names->bindLoadedModules();
    size_t kept = 0;
    size_t next = 0;
    for (size_t tried = 0; next < pending_.size();) {
      Item item = pending_[next++];
      const bool isReachable = item.names->isReachable(item.name);
      if (!isReachable || (!tryToBind(item) && ++item.attempts < kMaxAttempts)) pending_[kept++] = item;
      if (isReachable && ++tried % kMethodsBetweenLooks == 0 && assemblyCount() != assemblies_) break;
    }
    pending_.erase(pending_.begin() + static_cast<i64>(kept), pending_.begin() + static_cast<i64>(next));
  }

  static bool tryToBind(const Item& item) {
    try {
      const gc::HeapAccess access;
      return FirstCall(item.names->method(item.name)).prepareAhead();
    } catch (const std::exception&) {
      return false;
    }
  }

  [[nodiscard]] bool waitForAssembly() const {
    for (std::chrono::microseconds waited{}; assemblyCount() == assemblies_;) {
      if (waited > kPatience) return false;
      const std::chrono::microseconds pause = std::clamp(waited / 8, kFirstPause, kLongestPause);
      std::this_thread::sleep_for(pause);
      waited += pause;
    }
    return true;
  }

  std::vector<cache::NameReader*> readers_;
  std::vector<Item> pending_;
  size_t assemblies_ = 0;
};

}  // namespace

void startBindingAhead() {
  std::vector<cache::Forecast> forecasts = codeCache->forecasts();
  if (forecasts.empty()) return;
  Thread::startInternal(ThreadKind::Hidden, "Hearth binder", [forecasts = std::move(forecasts)] {
    const gc::IdleRegion idle;
    if (gc::processorCount() > 1) AheadBinder(forecasts).run();
  });
}

}  // namespace hearth
