#include "gc/finalization.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "gc/handles.h"
#include "gc/root_sets.h"
#include "gc/root_walk.h"

namespace hearth::gc {
namespace {

struct Registration {
  Object* object;
  FinalizerKind kind;
};

// Only running threads take the lock, so a collection needs none.
struct Finalizables {
  std::mutex lock;
  std::vector<Registration> registered;
  size_t oldCount = 0;  // this many at the front are old
  // Both are taken from the back: as on dotnet, what was made last is finalized first.
  std::vector<Object*> ordinaryDue;
  std::vector<Object*> criticalDue;
};

[[clang::no_destroy]] constinit Finalizables all;

// A suppression cancels one registration.
bool takeSuppression(Object* object) {
  HeaderBits& header = headerBitsOf(object);
  if (!header.isFinalizerSuppressed) return false;
  header.isFinalizerSuppressed = false;
  return true;
}

void freeWeakReferenceHandle(Object* weakReference) {
  constexpr uintptr_t kTracksResurrectionTag = 1;
  constexpr uintptr_t kTags = 3;
  auto& tagged = weakReference->at<uintptr_t>(0);
  if ((tagged & ~kTags) != 0) freeHandle(reinterpret_cast<Handle>(tagged & ~kTags));
  tagged &= kTracksResurrectionTag;
}

}  // namespace

void registerFinalizer(Object* object, FinalizerKind kind) {
  const std::lock_guard guard(all.lock);
  all.registered.push_back({object, kind});
}

void suppressFinalizer(Object* object) noexcept { headerBitsOf(object).isFinalizerSuppressed = true; }

void reregisterFinalizer(Object* object, FinalizerKind kind) {
  if (!takeSuppression(object)) registerFinalizer(object, kind);
}

Object* takeFinalizableObject() noexcept {
  const std::lock_guard guard(all.lock);
  for (std::vector<Object*>* due : {&all.ordinaryDue, &all.criticalDue}) {
    while (!due->empty()) {
      Object* object = due->back();
      due->pop_back();
      if (!takeSuppression(object)) return object;
    }
  }
  return nullptr;
}

size_t finalizableObjectCount() noexcept {
  const std::lock_guard guard(all.lock);
  return all.ordinaryDue.size() + all.criticalDue.size();
}

void visitFinalizerQueue(Marker& marker) {
  for (Object*& object : all.ordinaryDue) marker.visit(&object);
  for (Object*& object : all.criticalDue) marker.visit(&object);
}

size_t queueDeadFinalizables(Marker& marker) {
  const size_t wereDue = finalizableObjectCount();
  const auto retireIfDead = [&](const Registration& registration) {
    if (marker.isMarked(registration.object)) return false;
    if (takeSuppression(registration.object)) return true;
    switch (registration.kind) {
      case FinalizerKind::Ordinary: all.ordinaryDue.push_back(registration.object); break;
      case FinalizerKind::Critical: all.criticalDue.push_back(registration.object); break;
      case FinalizerKind::WeakReference: freeWeakReferenceHandle(registration.object); break;
    }
    return true;
  };
  const auto first = all.registered.begin() + static_cast<ptrdiff_t>(marker.isMinor() ? all.oldCount : 0);
  all.registered.erase(std::remove_if(first, all.registered.end(), retireIfDead), all.registered.end());
  all.oldCount = all.registered.size();
  const size_t queued = finalizableObjectCount() - wereDue;
  if (queued != 0) visitFinalizerQueue(marker);
  return queued;
}

std::vector<Object*> objectsDueForFinalization() {
  std::vector<Object*> due = all.ordinaryDue;
  due.insert(due.end(), all.criticalDue.begin(), all.criticalDue.end());
  return due;
}

}  // namespace hearth::gc
