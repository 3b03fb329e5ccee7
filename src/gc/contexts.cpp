#include "gc/contexts.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "gc/root_sets.h"
#include "gc/root_table.h"
#include "gc/root_walk.h"
#include "gc/roots.h"
#include "types/load_context.h"

namespace hearth::gc {

struct ContextState {
  LoadContext* context;
  RootTable roots = {};  // its constants are the keepers
  std::vector<const u8*> images = {};
  u32 pins = 1;
  u32 holds = 0;
  bool isReached = false;  // false between collections
  bool isTraced = false;
  bool isUnsettled = false;
};

namespace {

using States = std::vector<ContextState*>;

struct Image {
  const u8* end;
  ContextState* owner;
};

struct Contexts {
  std::mutex lock;
  States alive;
  States unsettled;          // those whose roots a minor collection must visit
  std::vector<States> dead;  // by collection
  std::map<const u8*, Image> images;
  std::atomic<u32> unloadingBans = 0;
  std::atomic<bool> hasUnannouncedDeaths = false;
};

// Null in a program without collectible contexts.
constinit std::atomic<Contexts*> all = nullptr;

Contexts& contexts() {
  static Contexts* const kInstance = all = new Contexts;
  return *kInstance;
}

// False for a context that is not tracked.
template <typename Change>
bool update(LoadContext& context, Change change) {
  if (context.collectorState == nullptr) return false;
  const std::lock_guard guard(contexts().lock);
  change(*context.collectorState);
  return true;
}

RootTable& growingRoots(ContextState& state) {
  if (!std::exchange(state.isUnsettled, true)) contexts().unsettled.push_back(&state);
  return state.roots;
}

bool hasMarkedKeeper(const ContextState& state, const Marker& marker) {
  return std::ranges::any_of(state.roots.constants(), [&](Object** slot) { return marker.isMarked(*slot); });
}

}  // namespace

void Unpin::operator()(LoadContext* context) const noexcept {
  update(*context, [](ContextState& state) { --state.pins; });
}

PinnedContext track(LoadContext& context) {
  const std::lock_guard guard(contexts().lock);
  context.collectorState = contexts().alive.emplace_back(new ContextState{&context});
  return PinnedContext(&context);
}

PinnedContext pin(LoadContext& context) {
  update(context, [](ContextState& state) { ++state.pins; });
  return PinnedContext(&context);
}

NoUnloading::NoUnloading() { ++contexts().unloadingBans; }
NoUnloading::~NoUnloading() { --contexts().unloadingBans; }

void ReleaseHold::operator()(LoadContext* context) const noexcept {
  bool isDue = false;
  update(*context, [&](ContextState& state) { isDue = --state.holds == 0 && context->isDead; });
  if (isDue && onContextsDue != nullptr) onContextsDue();
}

HeldContext hold(LoadContext& context) {
  update(context, [](ContextState& state) { ++state.holds; });
  return HeldContext(&context);
}

void addRoots(LoadContext& context, Object** first, size_t count) {
  if (!update(context, [&](ContextState& state) { growingRoots(state).add(first, count); })) addRoots(first, count);
}

void addRoots(LoadContext& context, void* data, ReferenceMap references) {
  if (references.empty()) return;
  if (!update(context, [&](ContextState& state) { growingRoots(state).add(data, references); })) {
    addRoots(data, references);
  }
}

void removeRoots(LoadContext& context, const void* begin, size_t bytes) {
  if (!update(context, [&](ContextState& state) { state.roots.remove(begin, bytes); })) removeRoots(begin, bytes);
}

void addKeeper(LoadContext& context, Object** slot) {
  if (!update(context, [&](ContextState& state) { growingRoots(state).addConstant(slot); })) addConstantRoot(slot);
}

void addImage(LoadContext& context, std::span<const u8> image) {
  update(context, [&](ContextState& state) {
    if (contexts().images.try_emplace(image.data(), Image{std::to_address(image.end()), &state}).second) {
      state.images.push_back(image.data());
    }
  });
}

std::vector<LoadContext*> takeDeadContexts() {
  const std::lock_guard guard(contexts().lock);
  std::vector<States>& dead = contexts().dead;
  if (dead.empty() || std::ranges::any_of(dead.front(), &ContextState::holds)) return {};
  std::vector<LoadContext*> taken;
  for (ContextState* state : dead.front()) {
    state->roots.clear();
    state->isUnsettled = false;
    for (const u8* image : state->images) contexts().images.erase(image);
    taken.push_back(state->context);
  }
  std::erase_if(contexts().unsettled, [](const ContextState* state) { return !state->isUnsettled; });
  dead.erase(dead.begin());
  return taken;
}

void untrack(LoadContext& context) { delete std::exchange(context.collectorState, nullptr); }

bool tracksContexts() { return all.load(std::memory_order_acquire) != nullptr; }

// A stale word on a stack may point into a dead context.
void reachContext(const LoadContext& context) {
  if (!context.isDead && context.collectorState != nullptr) context.collectorState->isReached = true;
}

void reachContextAt(const void* address) {
  if (const LoadContext* owner = LoadContext::collectibleAt(address)) return reachContext(*owner);
  const std::lock_guard guard(contexts().lock);
  auto image = contexts().images.upper_bound(static_cast<const u8*>(address));
  if (image == contexts().images.begin()) return;
  if (address < (--image)->second.end) reachContext(*image->second.owner->context);
}

// The holder of a dead context can still give it roots, which last until it is freed.
void visitContextRoots(Marker& marker) {
  const std::lock_guard guard(contexts().lock);
  std::erase_if(contexts().unsettled, [&](ContextState* state) {
    if (marker.isMinor() || state->context->isDead) state->roots.visit(marker);
    state->isUnsettled = state->roots.mayHoldYoung();
    return !state->isUnsettled;
  });
  if (marker.isMinor()) return;
  for (const States& batch : contexts().dead) {
    for (ContextState* state : batch) state->roots.visit(marker);
  }
}

bool visitReachedContexts(Marker& marker) {
  const std::lock_guard guard(contexts().lock);
  bool hasVisited = false;
  // The latest first, since contexts mostly depend on earlier ones.
  for (auto next = contexts().alive.rbegin(); next != contexts().alive.rend(); ++next) {
    ContextState& state = **next;
    if (state.isTraced) continue;
    if (!state.isReached && state.pins == 0 && contexts().unloadingBans == 0 && !hasMarkedKeeper(state, marker))
      continue;
    state.isTraced = hasVisited = true;
    state.roots.visit(marker);
    state.context->forEachDependency(reachContext);
  }
  return hasVisited;
}

void buryUnreachedContexts() {
  const std::lock_guard guard(contexts().lock);
  States died;
  std::erase_if(contexts().alive, [&](ContextState* state) {
    state->isReached = false;
    if (std::exchange(state->isTraced, false)) return false;
    state->context->isDead = true;
    state->roots.clear();
    if (onContextDeath != nullptr) onContextDeath(*state->context);
    died.push_back(state);
    return true;
  });
  if (died.empty()) return;
  contexts().dead.push_back(std::move(died));
  contexts().hasUnannouncedDeaths = true;
}

void announceDeadContexts() {
  if (tracksContexts() && contexts().hasUnannouncedDeaths.exchange(false) && onContextsDue != nullptr) onContextsDue();
}

void forEachTrackedContext(const std::function<void(const LoadContext&, const RootTable&, bool isPinned)>& visit) {
  const std::lock_guard guard(contexts().lock);
  for (const ContextState* state : contexts().alive) visit(*state->context, state->roots, state->pins != 0);
}

}  // namespace hearth::gc
