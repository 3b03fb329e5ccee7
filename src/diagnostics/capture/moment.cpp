#include "diagnostics/capture/moment.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>
#include "diagnostics/snapshot/writer.h"
#include "gc/collector.h"
#include "gc/heap_walk.h"
#include "gc/root_table.h"
#include "gc/root_walk.h"
#include "runtime/frames.h"
#include "runtime/glue_x64.h"
#include "runtime/init_gate.h"
#include "runtime/statics.h"
#include "runtime/sync_block.h"
#include "runtime/type_init.h"
#include "types/field_desc.h"
#include "types/load_context.h"
#include "types/loaded_types.h"
#include "types/method_desc.h"

namespace hearth::diagnostics {
namespace {

constexpr const char* kThreadKinds[] = {"main", "managed", "foreign", "finalizer"};
constexpr const char* kWaitKinds[] = {"none",        "sleep",           "join", "monitor-enter", "monitor-wait",
                                      "wait-handle", "type-initializer"};

// Joins adjacent objects into runs. The bound keeps a reader's search for one object short.
class RunBuilder {
 public:
  explicit RunBuilder(SnapshotWriter& writer) : writer_(writer) {}

  void add(Object* object) {
    constexpr ptrdiff_t kLongestRun = 32 << 10;
    const u8* header = gc::bytesOf(object) - Object::kHeaderSize;
    if (header != end_ || end_ - begin_ >= kLongestRun) {
      flush();
      begin_ = header;
    }
    end_ = header + object->size();
  }

  void flush() {
    if (begin_ != end_) writer_.addObjects(addressOf(begin_), {begin_, end_});
    begin_ = end_;
  }

 private:
  SnapshotWriter& writer_;
  const u8* begin_ = nullptr;
  const u8* end_ = nullptr;
};

FrameCursor cursorOf(const gc::Mutator& mutator) {
  const ManagedEntry* entry = mutator.copyOf(innermostEntry);
  if (mutator.signalContext != nullptr) {
    const SignalContext context(mutator.signalContext);
    return {{context.framePointer(), context.pc() + 1}, context.stackPointer(), entry};
  }
  const gc::SafeFrame& frame = *mutator.stoppedFrame;
  return {{static_cast<const FrameRecord*>(frame.framePointer), static_cast<const u8*>(frame.returnAddress)},
          frame.stackPointer,
          entry};
}

class Observer {
 public:
  Observer(const Request& request, const gc::World& world, Moment& moment)
      : request_(request), world_(world), moment_(moment) {}

  void noteThread(const gc::Mutator& mutator) {
    const Thread* thread = mutator.copyOf(currentThread).thread;
    if (thread == nullptr || thread->kind() == ThreadKind::Hidden) {
      return noteStackRoots(mutator, "the stack of a thread of the runtime");
    }
    Moment::StoppedThread& noted = moment_.threads.emplace_back();
    noted.info = {.id = thread->id(),
                  .systemId = thread->systemId(),
                  .name = thread->name(),
                  .kind = kThreadKinds[static_cast<size_t>(thread->kind())],
                  .isBackground = thread->isBackground(),
                  .wait = {},
                  .frames = {}};
    noteWait(noted, thread->waitReason());
    const std::string stack = fmt::format("the stack of thread {}{}", thread->id(),
                                          noted.info.name.empty() ? "" : " \"" + noted.info.name + '"');
    std::set<const LoadContext*> running;
    for (FrameCursor cursor = cursorOf(mutator); cursor.next();) {
      if (!cursor.isTakenOver()) noted.returnAddresses.push_back(cursor.returnAddress());
      const LoadContext& context = cursor.code().method()->loadContext();
      if (context.isCollectible() && running.insert(&context).second) addLink(nullptr, &context, "stack", stack);
    }
    noteStackRoots(mutator, stack);
    for (MethodTable* type : moment_.types) {
      if (const u8* block = existingThreadStatics(mutator, type)) noteStatics(type, block, thread->id());
    }
  }

  void noteStatics(MethodTable* type, const u8* block, u32 thread) {
    if (!wants(Request::kLinks | Request::kMembers)) return;
    const StaticsLayout& layout = thread != 0 ? threadStaticsLayout(type) : staticsLayout(type);
    moment_.statics[addressOf(block)] = {type, {thread, {block, block + layout.size}}};
    if (!moment_.isSubjectsKin(type)) return;
    layout.references.forEachReference(const_cast<u8*>(block), [&](Object** slot) { chosen_.push_back(*slot); });
  }

  void noteRoots() {
    if (!wants(Request::kLinks)) return;
    gc::withRootTable([&](const gc::RootTable& table) { noteTable(nullptr, table); });
    gc::forEachTrackedContext([&](const LoadContext& context, const gc::RootTable& table, bool isPinned) {
      noteTable(&context, table);
      if (isPinned) addLink(nullptr, &context, "load-context", "a load context that was not told to unload");
      for (Object** keeper : table.constants()) addLink(*keeper, &context, "load-context", "what it stands for");
      context.forEachDependency(
          [&](const LoadContext& other) { addLink(&context, &other, "load-context", "a dependency"); });
    });
    for (const auto& [kind, name] :
         {std::pair(gc::HandleKind::Strong, "strong"), std::pair(gc::HandleKind::Pinned, "pinned")}) {
      gc::forEachHandleInUse(kind, [&](gc::Handle handle) {
        addLink(nullptr, *handle, fmt::format("{}-handle", name),
                fmt::format("{} handle {:#x}", name, addressOf(handle)));
      });
    }
    gc::forEachHandleInUse(gc::HandleKind::Dependent, [&](gc::Handle handle) {
      addLink(*handle, gc::dependentOf(handle), "dependent-handle", "a dependent handle");
    });
    for (Object* object : gc::objectsDueForFinalization()) addLink(nullptr, object, "finalizer", "the finalizer queue");
  }

  void walkHeap(SnapshotWriter& writer) {
    if (!wants(Request::kCensus | Request::kObjects)) return;
    const bool writesAll = wants(Request::kObjects) && request_.subject == 0;
    RunBuilder runs(writer);
    MethodTable* lastType = nullptr;
    Moment::Census* census = nullptr;
    const auto visit = [&](Object* object) {
      if (object->methodTable() != lastType) census = &moment_.census[lastType = object->methodTable()];
      const size_t size = object->size();
      *census = {census->count + 1, census->bytes + size, writesAll};
      if (const HeaderWord word = HeaderWord::load(object); !word.isFree()) noteLock(object, word);
      if (writesAll) runs.add(object);
      if (request_.subject - (addressOf(object) - Object::kHeaderSize) < size) chooseWithReferents(object);
    };
    gc::forEachMarkedObject(visit);
    gc::forEachYoungObject(world_, visit);

    std::ranges::sort(chosen_);
    chosen_.erase(std::unique(chosen_.begin(), chosen_.end()), chosen_.end());
    for (Object* object : chosen_) {
      if (object == nullptr) continue;
      runs.add(object);
      moment_.census[object->methodTable()].isWritten = true;
    }
    runs.flush();
  }

 private:
  bool wants(u64 parts) const { return (request_.parts & parts) != 0; }

  void chooseWithReferents(Object* object) {
    chosen_.push_back(object);
    object->forEachReference([&](Object** slot) { chosen_.push_back(*slot); });
  }

  void addLink(const void* from, const void* to, std::string kind, std::string name, const void* slot = nullptr) {
    if (to == nullptr || !wants(Request::kLinks)) return;
    moment_.links.push_back({{addressOf(from), addressOf(to), std::move(kind), std::move(name)}, addressOf(slot)});
  }

  void noteTable(const LoadContext* owner, const gc::RootTable& table) {
    for (const std::span<Object*> run : table.runs()) {
      for (Object*& slot : run) addLink(owner, slot, "runtime", "the runtime", &slot);
    }
    for (Object** slot : table.constants()) {
      addLink(owner, *slot, "runtime", (*slot)->methodTable()->isString() ? "an interned string" : "the runtime");
    }
  }

  void noteStackRoots(const gc::Mutator& mutator, const std::string& name) {
    if (!wants(Request::kLinks)) return;
    for (Object* object : gc::findStackRoots(world_, mutator)) addLink(nullptr, object, "stack", name);
  }

  void noteWait(Moment::StoppedThread& thread, const WaitReason& reason) {
    WaitInfo& wait = thread.info.wait;
    wait.kind = kWaitKinds[static_cast<size_t>(reason.kind)];
    wait.hasTimeout = reason.hasTimeout;
    if (reason.kind == WaitKind::Join) {
      wait.thread = static_cast<const Thread*>(reason.target)->id();
    } else if (reason.kind == WaitKind::TypeInitializer) {
      const auto* gate = static_cast<const InitGate*>(reason.target);
      wait.thread = gate->runner() != nullptr ? gate->runner()->id() : 0;
      thread.waitType = typeBehind(*gate);
    } else if (reason.kind == WaitKind::MonitorEnter || reason.kind == WaitKind::MonitorWait) {
      static_assert(offsetof(SyncBlock, lock) == 0);
      const auto* block = static_cast<const SyncBlock*>(reason.target);
      wait.thread = reason.kind == WaitKind::MonitorEnter ? block->lock.owner() : 0;
      wait.object = addressOf(*block->object);
      thread.waitType = (*block->object)->methodTable();
      awaited_.insert(*block->object);
    }
  }

  void noteLock(Object* object, HeaderWord word) {
    const MonitorLock* inflated = word.hasSyncBlock() ? &SyncBlock::at(word.syncBlockIndex()).lock : nullptr;
    const u32 owner = inflated != nullptr ? inflated->owner() : word.thinOwner();
    if (owner == 0 && (inflated == nullptr || !awaited_.contains(object))) return;
    const u64 entries = owner == 0 ? 0 : 1 + (inflated != nullptr ? inflated->recursion() : word.thinRecursion());
    moment_.locks.push_back({{addressOf(object), {}, owner, entries, inflated != nullptr}, object->methodTable()});
  }

  const Request& request_;
  const gc::World& world_;
  Moment& moment_;
  std::vector<Object*> chosen_;
  std::set<const Object*> awaited_;
};

}  // namespace

// The subject is any number that a user typed, so it is only ever compared.
void Moment::noteTypes(const Request& request, std::span<Assembly* const> assemblies,
                       std::span<LoadContext* const> contexts) {
  types = loadedTypes(assemblies, contexts);
  const auto subject = std::ranges::find(types, request.subject, addressOf);
  if (subject != types.end()) subjectType = *subject;
}

bool Moment::isSubjectsKin(const MethodTable* type) const {
  return subjectType != nullptr && type->hasSameDefinition(subjectType);
}

Moment stopAndNote(const Request& request, std::span<Assembly* const> assemblies,
                   std::span<LoadContext* const> contexts, SnapshotWriter& writer) {
  Moment moment;
  gc::World world;
  world.stop();
  world.retireAllocators();
  moment.noteTypes(request, assemblies, contexts);

  Observer observer(request, world, moment);
  for (const gc::Mutator* mutator : world.mutators()) observer.noteThread(*mutator);
  for (MethodTable* type : moment.types) {
    if (const u8* block = type->auxiliary().statics) observer.noteStatics(type, block, 0);
  }
  observer.noteRoots();
  observer.walkHeap(writer);

  moment.gcHeap.start = addressOf(gc::blockAddress(0));
  moment.gcHeap.committedBytes = gc::committedBytes();
  moment.gcHeap.youngBudget = gc::youngBudget();
  moment.gcHeap.collections = gc::statistics().collections[0];
  moment.gcHeap.fullCollections = gc::statistics().collections[gc::kMaxGeneration];
  return moment;
}

}  // namespace hearth::diagnostics
