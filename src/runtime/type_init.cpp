// A type's flag is set only after its initializer has finished well. Until then every trigger comes here, also those of
// the initializing thread, and for a failed type they always will. The type's InitGate says who runs and who waits.
#include "runtime/type_init.h"

#include <algorithm>
#include <utility>

#include "metadata/rows.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/init_gate.h"
#include "runtime/managed_call.h"
#include "runtime/stack_walk.h"
#include "runtime/strings.h"
#include "runtime/thread.h"
#include "runtime/type_init_story.h"
#include "runtime/unloading.h"
#include "support/mutex.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/object.h"
#include "types/type_names.h"

namespace hearth {

class TypeInitRecord : public InitGate {
 public:
  Object** exception = nullptr;  // set before the gate opens
  TypeInitReport report;         // guarded by `recordsLock`; its `exception` stays null
  TypeInitRecord* next = nullptr;
};

namespace {

constexpr u32 kModuleTypeToken = 0x02000001;
constexpr size_t kMaxPartialViews = 64;
constexpr size_t kMaxCallers = 100;

constinit Mutex recordsLock;
constinit TypeInitRecord* firstRecord = nullptr;
constinit TypeInitRecord** lastLink = &firstRecord;

// Whose initializer is innermost on this thread's stack.
constinit thread_local MethodTable* initializing = nullptr;

constinit CoreLibMethod newWrapper{"System.TypeInitializationException", ".ctor", "String,Exception"};

std::atomic<u8>& flagOf(MethodTable* type) { return type->auxiliary().typeInitFlag; }

TypeInitRecord& recordOf(MethodTable* type) {
  std::atomic<TypeInitRecord*>& slot = type->auxiliary().initRecord;
  TypeInitRecord* existing = slot.load(std::memory_order_acquire);
  if (existing != nullptr) return *existing;
  auto* record = type->loadContext().lowFrequencyHeap().make<TypeInitRecord>();
  record->report.type = type;
  return slot.compare_exchange_strong(existing, record) ? *record : *existing;
}

// A method checks its own type in its prologue, and then the access is its caller's.
InitAccess withMethod(InitAccess access) {
  for (const StackFrame& frame : captureStack(2)) {
    if (access.method == nullptr && frame.method != access.member) access.method = frame.method;
  }
  return access;
}

void recordStart(TypeInitRecord& record, const InitAccess& access) {
  const InitAccess cause = withMethod(access);
  if (isTraced(record.report.type)) traceStart(record.report.type, cause);
  std::string threadName = Thread::current()->name();
  LockGuard guard(recordsLock);
  record.report.state = InitState::Running;
  record.report.cause = cause;
  record.report.threadName = std::move(threadName);
  record.report.startNanoseconds = monotonicNanoseconds();
  *std::exchange(lastLink, &record.next) = &record;
}

std::shared_ptr<const InitFailure> describeFailure(Object* thrown) {
  auto failure = std::make_shared<InitFailure>();
  failure->exceptions = summarize(thrown);
  for (const StackFrame& frame : captureStack(kMaxCallers)) failure->callers.push_back(methodName(frame.method));
  return failure;
}

void recordEnd(TypeInitRecord& record, Object* thrown, Object* failure) {
  std::shared_ptr<const InitFailure> story = thrown != nullptr ? describeFailure(thrown) : nullptr;
  Object** slot = failure != nullptr ? newContextRoot(record.report.type->loadContext(), failure) : nullptr;
  LockGuard guard(recordsLock);
  record.exception = slot;
  record.report.state = failure != nullptr ? InitState::Failed : InitState::Succeeded;
  record.report.durationNanoseconds = monotonicNanoseconds() - record.report.startNanoseconds;
  record.report.failure = std::move(story);
  if (isTraced(record.report.type)) traceFinish(record.report);
}

// A loop can come here on each iteration, so only the first access of a kind pays for a stack walk.
void recordPartialView(TypeInitRecord& record, const InitAccess& access) {
  LockGuard guard(recordsLock);
  std::vector<PartialView>& views = record.report.partialViews;
  const auto known = std::ranges::find_if(views, [&](const PartialView& view) {
    const InitAccess& seen = view.access;
    return seen.member == access.member && seen.during == access.during && seen.threadId == access.threadId;
  });
  if (known != views.end()) {
    ++known->count;
  } else if (views.size() < kMaxPartialViews) {
    views.push_back({withMethod(access), 1});
    if (isTraced(record.report.type)) tracePartialView(record.report.type, views.back().access);
  }
}

// If not even the wrapper can be made, as when memory is short, the cause stands for it.
Object* wrapFailure(MethodTable* type, Object* cause) noexcept {
  try {
    // Like dotnet's, the name has no enclosing type and no type arguments.
    std::string name(type->nameSpace());
    if (!name.empty()) name += '.';
    name += type->name();
    Object* wrapper = newObject(newWrapper.get()->owner());
    newWrapper.call(wrapper, newString(name), cause);
    return wrapper;
  } catch (...) {
    return cause;
  }
}

// Returns what the initializer threw, or null.
Object* callInitializer(TypeInitRecord& record, const InitAccess& cause) noexcept {
  try {
    recordStart(record, cause);
    callManaged(record.report.type->classInitializer());
    return nullptr;
  } catch (...) {
    return currentExceptionObject();
  }
}

void run(TypeInitRecord& record, const InitAccess& cause) noexcept {
  MethodTable* type = record.report.type;
  initializing = type;
  Object* thrown = callInitializer(record, cause);
  recordEnd(record, thrown, thrown != nullptr ? wrapFailure(type, thrown) : nullptr);
  initializing = cause.during;
  if (thrown == nullptr) flagOf(type).store(1, std::memory_order_release);
  record.finish();
}

void forgetUnloaded(InitAccess& access) {
  if (isUnloaded(access.member)) access.member = nullptr;
  if (isUnloaded(access.method)) access.method = nullptr;
  if (isUnloaded(access.during)) access.during = nullptr;
}

// Asks the metadata, so that the global type of a module is loaded only if it has an initializer.
bool hasModuleInitializer(Module* module) {
  if (module->dynamicMetadata() != nullptr) return false;
  const metadata::Metadata& metadata = module->metadata();
  for (const u32 token : metadata.methodsOf(kModuleTypeToken)) {
    if (metadata.methodDef(token).name() == ".cctor") return true;
  }
  return false;
}

}  // namespace

void runTypeInitializer(MethodTable* type, TriggerKind trigger, const void* member) {
  if (type == initializing || flagOf(type).load(std::memory_order_acquire) != 0 || type->isOpen()) return;
  if (!type->isModuleType() && !type->isArray()) ensureModuleInitialized(type->module());
  if (!type->hasClassInitializer()) {
    flagOf(type).store(1, std::memory_order_release);
    return;
  }

  TypeInitRecord& record = recordOf(type);
  const InitAccess access{.trigger = trigger, .member = member, .during = initializing, .threadId = currentThread.id};
  if (const Thread* runner = record.runner(); isTraced(type) && runner != nullptr && runner != Thread::current()) {
    traceContention(type, withMethod(access));
  }
  const InitGate::Entry entry = record.enter();
  if (entry == InitGate::Entry::Cycle) {
    recordPartialView(record, access);
    return;
  }
  if (entry == InitGate::Entry::Run) run(record, access);
  if (record.exception == nullptr) return;
  if (entry == InitGate::Entry::Finished) {
    if (isTraced(type)) traceRethrow(type, withMethod(access));
    LockGuard guard(recordsLock);
    ++record.report.rethrowCount;
  }
  raiseManaged(*record.exception);
}

bool isInitialized(MethodTable* type) {
  return flagOf(type).load(std::memory_order_acquire) != 0 || !type->hasClassInitializer();
}

const u8* typeInitFlag(MethodTable* type) { return reinterpret_cast<const u8*>(&flagOf(type)); }

bool isModuleInitialized(Module* module) {
  if (module->initialized.load(std::memory_order_acquire) != 0) return true;
  if (hasModuleInitializer(module) && !isInitialized(module->moduleType())) return false;
  module->initialized.store(1, std::memory_order_release);
  return true;
}

void ensureModuleInitialized(Module* module) {
  if (!isModuleInitialized(module)) runTypeInitializer(module->moduleType(), TriggerKind::Module, nullptr);
}

void forgetUnloadedInitializers() {
  LockGuard guard(recordsLock);
  lastLink = &firstRecord;
  while (TypeInitRecord* record = *lastLink) {
    if (isUnloaded(record)) {
      *lastLink = record->next;
      continue;
    }
    forgetUnloaded(record->report.cause);
    for (PartialView& view : record->report.partialViews) forgetUnloaded(view.access);
    lastLink = &record->next;
  }
}

const MethodTable* typeBehind(const InitGate& gate) { return static_cast<const TypeInitRecord&>(gate).report.type; }

void forEachTypeInitializer(const std::function<void(const TypeInitReport&)>& visit) {
  LockGuard guard(recordsLock);
  for (const TypeInitRecord* record = firstRecord; record != nullptr; record = record->next) {
    TypeInitReport report = record->report;
    if (record->exception != nullptr) report.exception = *record->exception;
    visit(report);
  }
}

}  // namespace hearth
