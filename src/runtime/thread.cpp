#include "runtime/thread.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <queue>
#include <utility>

#include "runtime/code_thread_state.h"
#include "runtime/faults.h"
#include "runtime/object_header.h"
#include "runtime/statics.h"
#include "runtime/waitable.h"
#include "support/cpu_features.h"
#include "support/error.h"
#include "support/mutex.h"

namespace hearth {

constinit thread_local CurrentThread currentThread{};

namespace {

// The ids that dotnet gives its own threads, so that a program's threads get the same numbers.
constexpr u32 kMainId = 1;
constexpr u32 kFinalizerId = 2;
constexpr u32 kHiddenId = 3;
constexpr u32 kFirstProgramId = 4;

// What RuntimeHelpers.EnsureSufficientExecutionStack promises.
constexpr size_t kSufficientStackBytes = size_t{128} << 10;
// Added to the size that a program asks for, since the loader and the compiler run on its stack.
constexpr size_t kRuntimeStackBytes = size_t{256} << 10;

constexpr size_t kMaxSystemNameBytes = 15;

constinit Mutex registryLock;
constinit ConditionVariable foregroundEnded;

struct Registry {
  std::vector<Thread*> byId = std::vector<Thread*>(kFirstProgramId);
  std::vector<Thread*> internal;  // those with fixed ids
  std::priority_queue<u32, std::vector<u32>, std::greater<>> freeIds;
  u32 foregroundCount = 0;

  u32 add(Thread* thread) {
    if (const u32 id = fixedId(thread->kind())) {
      internal.push_back(thread);
      return id;
    }
    if (freeIds.empty()) {
      if (byId.size() > HeaderWord::kOwnerMask) raise(ErrorKind::OutOfMemory);
      byId.push_back(thread);
      return u32(byId.size() - 1);
    }
    const u32 id = freeIds.top();
    freeIds.pop();
    byId[id] = thread;
    return id;
  }

  void remove(Thread* thread) {
    if (fixedId(thread->kind()) != 0) {
      std::erase(internal, thread);
    } else {
      byId[thread->id()] = nullptr;
      freeIds.push(thread->id());
    }
  }

  static u32 fixedId(ThreadKind kind) {
    switch (kind) {
      case ThreadKind::Main: return kMainId;
      case ThreadKind::Finalizer: return kFinalizerId;
      case ThreadKind::Hidden: return kHiddenId;
      default: return 0;
    }
  }
};

Registry& registry() {
  static auto* instance = new Registry;
  return *instance;
}

struct Startup {
  Thread* thread;
  std::function<void()> body;
};

// A `stackSize` of zero leaves the size to the C library, which follows `ulimit -s`.
bool startSystemThread(void* (*run)(void*), void* argument, size_t stackSize) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  if (stackSize != 0) pthread_attr_setstacksize(&attributes, stackSize + kRuntimeStackBytes);
  pthread_t handle;
  const bool started = pthread_create(&handle, &attributes, run, argument) == 0;
  pthread_attr_destroy(&attributes);
  return started;
}

}  // namespace

Thread::Thread(ThreadKind kind) : kind_(kind), background_(kind != ThreadKind::Main && kind != ThreadKind::Managed) {
  LockGuard guard(registryLock);
  id_ = registry().add(this);
}

Thread::~Thread() {
  holdManagedObject(nullptr);
  LockGuard guard(registryLock);
  registry().remove(this);
}

Thread* Thread::create(ThreadKind kind) { return new Thread(kind); }

void Thread::retain() { ++references_; }

void Thread::release() {
  if (--references_ == 0) delete this;
}

Thread* Thread::attachMain() {
  Thread* thread = create(ThreadKind::Main);
  thread->attach();
  return thread;
}

Thread* Thread::attachForeign() {
  static const pthread_key_t detachAtExit = [] {
    pthread_key_t key;
    const auto detachThread = [](void* thread) {
      gc::attachThread();  // it is in a safe region, or the collector's own destructor came first
      static_cast<Thread*>(thread)->detach();
    };
    HEARTH_CHECK(pthread_key_create(&key, detachThread) == 0);
    return key;
  }();
  Thread* thread = create(ThreadKind::Foreign);
  thread->attach();
  pthread_setspecific(detachAtExit, thread);
  return thread;
}

void Thread::startInternal(ThreadKind kind, std::string_view name, std::function<void()> body, size_t stackSize) {
  const std::unique_ptr<Thread, decltype([](Thread* thread) { thread->release(); })> thread(create(kind));
  thread->setBackground(true);
  thread->setName(name);
  thread->start(std::move(body), stackSize);
}

void Thread::start(std::function<void()> body, size_t stackSize) {
  auto startup = std::make_unique<Startup>(this, std::move(body));
  {
    LockGuard guard(registryLock);
    if (isStarted()) raise(ErrorKind::ThreadState, "Thread is running or terminated; it cannot restart.");
    setStatus(Phase::Running, background_);
  }
  holdManagedObject(managedObject());
  retain();
  if (!startSystemThread(run, startup.get(), stackSize)) {
    releaseManagedObject();
    markEnded();
    release();
    raise(ErrorKind::OutOfMemory);
  }
  std::ignore = startup.release();
}

void* Thread::run(void* argument) {
  std::unique_ptr<Startup> startup(static_cast<Startup*>(argument));
  Thread* thread = startup->thread;
  thread->attach();
  startup->body();
  startup.reset();
  thread->detach();
  return nullptr;
}

void Thread::attach() {
  gc::attachThread();
  if (kind_ != ThreadKind::Hidden) {
    gc::addThreadRange(&codeThreadState, sizeof codeThreadState);
    faultStack_ = std::make_unique<FaultStack>();
  }
  const gc::StackBounds stack = gc::stackBounds;
  const size_t margin = std::min(kRuntimeStackBytes + kSufficientStackBytes, size_t(stack.high - stack.low) * 3 / 4);
  currentThread = {this, id_, stack.low + margin};

  LockGuard guard(registryLock);
  stack_ = stack;
  systemId_ = u64(gettid());
  handle_ = pthread_self();
  setStatus(Phase::Running, background_);
  if (!name_.empty()) applyName();
}

// A thread ends for its joiners only after the collector has let go of it: by then nothing of it keeps an object alive.
void Thread::detach() {
  releaseManagedObject();
  abandonMutexes(*this);
  releaseThreadStatics();
  faultStack_.reset();
  currentThread = {};
  gc::detachThread();
  markEnded();
  release();
}

void Thread::markEnded() {
  LockGuard guard(registryLock);
  setStatus(Phase::Ended, background_);
  handle_ = 0;
  for (Thread* joiner : joiners_) joiner->parker_.unpark();
}

void Thread::setStatus(Phase phase, bool background) {
  u32& count = registry().foregroundCount;
  if (phase_ == Phase::Running && !background_) --count;
  phase_ = phase;
  background_ = background;
  if (phase == Phase::Running && !background) ++count;
  if (count == 0) foregroundEnded.notifyAll();
}

void Thread::setBackground(bool background) {
  LockGuard guard(registryLock);
  setStatus(phase_, background);
}

void Thread::waitForForegroundThreads() {
  current()->markEnded();
  LockGuard guard(registryLock);
  foregroundEnded.waitUntil(registryLock, [] { return registry().foregroundCount == 0; });
}

void Thread::forEach(const std::function<void(Thread&)>& visit) {
  LockGuard guard(registryLock);
  for (Thread* thread : registry().internal) visit(*thread);
  for (Thread* thread : registry().byId) {
    if (thread != nullptr) visit(*thread);
  }
}

std::string Thread::name() const {
  LockGuard guard(nameLock_);
  return name_;
}

void Thread::setName(std::string_view name) {
  LockGuard registryGuard(registryLock);
  {
    LockGuard guard(nameLock_);
    name_ = name;
  }
  applyName();
}

// The name of the main thread is that of the process, and stays.
void Thread::applyName() {
  if (handle_ != 0 && kind_ != ThreadKind::Main) {
    pthread_setname_np(handle_, name_.substr(0, kMaxSystemNameBytes).c_str());
  }
}

u32 Thread::managedState() const {
  constexpr u32 kBackground = 4, kUnstarted = 8, kStopped = 16, kWaitSleepJoin = 32;
  const Phase phase = phase_;
  if (phase == Phase::Ended) return kStopped;
  const WaitKind wait = waitKind_;
  const bool isWaiting = wait != WaitKind::None && wait != WaitKind::TypeInitializer;
  return (background_ ? kBackground : 0) | (phase == Phase::Unstarted ? kUnstarted : 0) |
         (isWaiting ? kWaitSleepJoin : 0);
}

Object* Thread::managedObject() const { return managedObject_ != nullptr ? *managedObject_ : nullptr; }

void Thread::setManagedObject(Object* object, void (*onEnd)(Object*)) {
  onEnd_ = onEnd;
  holdManagedObject(object);
}

void Thread::holdManagedObject(Object* object) {
  const gc::HandleKind kind = isStarted() ? gc::HandleKind::Strong : gc::HandleKind::WeakTrackResurrection;
  const gc::Handle previous = std::exchange(managedObject_, object != nullptr ? gc::newHandle(kind, object) : nullptr);
  if (previous != nullptr) gc::freeHandle(previous);
}

void Thread::releaseManagedObject() {
  if (Object* object = managedObject()) onEnd_(object);
  holdManagedObject(nullptr);
}

bool Thread::join(i32 milliseconds) {
  if (!isStarted()) raise(ErrorKind::ThreadState, "Thread has not been started.");
  if (hasEnded()) return true;
  {
    LockGuard guard(registryLock);
    joiners_.push_back(current());
  }
  const WaitOutcome outcome =
      BlockedScope(WaitKind::Join, this).waitUntil([&] { return hasEnded(); }, Deadline::after(milliseconds), true);
  LockGuard guard(registryLock);
  std::erase(joiners_, current());
  return succeeded(outcome);
}

void Thread::sleep(i32 milliseconds) {
  if (milliseconds == 0) {
    raiseIfInterrupted();
    gc::SafeRegion region;
    sched_yield();
    return;
  }
  succeeded(BlockedScope(WaitKind::Sleep).waitUntil([] { return false; }, Deadline::after(milliseconds), true));
}

void Thread::spin(u32 iterations) noexcept {
  for (u32 i = 0; i < iterations; ++i) {
    spinPause();
    gc::poll();
  }
}

void Thread::interrupt() {
  interruptPending_ = true;
  parker_.unpark();
}

void Thread::raiseIfInterrupted() {
  if (current()->takeInterrupt()) raiseThreadInterrupted();
}

BlockedScope::BlockedScope(WaitKind kind, const void* target) : thread_(*Thread::current()) {
  thread_.waitHasTimeout_.store(false, std::memory_order_relaxed);
  thread_.waitTarget_.store(target, std::memory_order_relaxed);
  thread_.waitKind_.store(kind, std::memory_order_release);
}

BlockedScope::~BlockedScope() { thread_.waitKind_.store(WaitKind::None, std::memory_order_release); }

void raiseThreadInterrupted() { raise(ErrorKind::ThreadInterrupted, "Thread was interrupted from a waiting state."); }

}  // namespace hearth
