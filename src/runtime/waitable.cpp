// One lock guards every object, which makes a wait for several of them atomic. The thread that signals an object also
// takes it on behalf of the waiters that it can satisfy, so a woken thread has nothing left to race for.
#include "runtime/waitable.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "runtime/named_mutex.h"
#include "runtime/thread.h"
#include "support/error.h"
#include "support/mutex.h"

namespace hearth {

struct PendingWait;

class Waitable {
 public:
  enum class Kind : u8 { Event, Semaphore, Mutex, NamedMutex };

  explicit Waitable(Kind kind) : kind(kind) {}
  virtual ~Waitable() = default;

  virtual bool isAvailableTo(const Thread& thread) const = 0;
  // True if the object was abandoned.
  virtual bool take(Thread& thread) = 0;
  // Sets an event, or releases once.
  virtual Win32Error signal() = 0;

  void serveWaiters();
  void release() {
    if (--references == 0) delete this;
  }

  const Kind kind;
  u32 references = 0;  // handles and pending waits
  std::vector<PendingWait*> waiters;
};

struct PendingWait {
  static constexpr u32 kUndecided = ~0U;

  Thread& thread;
  WaitOptions options;
  std::span<Waitable*> objects;
  std::atomic<u32> result = kUndecided;
  std::shared_ptr<NamedMutex> named = nullptr;  // in place of the objects

  u32 tryTake() {
    const auto isAvailable = [&](const Waitable* object) { return object->isAvailableTo(thread); };
    if (options.all) {
      if (!std::ranges::all_of(objects, isAvailable)) return kUndecided;
      bool abandoned = false;
      for (Waitable* object : objects) abandoned |= object->take(thread);
      return abandoned ? kWaitAbandoned : 0;
    }
    const auto found = std::ranges::find_if(objects, isAvailable);
    if (found == objects.end()) return kUndecided;
    return u32(found - objects.begin()) + ((*found)->take(thread) ? kWaitAbandoned : 0);
  }

  void enqueue() {
    for (Waitable* object : objects) {
      ++object->references;
      object->waiters.insert(options.lastInFirstOut ? object->waiters.begin() : object->waiters.end(), this);
    }
  }

  void dequeue() {
    for (Waitable* object : objects) {
      std::erase(object->waiters, this);
      object->release();
    }
  }
};

void Waitable::serveWaiters() {
  ++references;
  for (size_t i = 0; i < waiters.size() && isAvailableTo(waiters[i]->thread);) {
    PendingWait& wait = *waiters[i];
    const u32 result = wait.tryTake();
    if (result == PendingWait::kUndecided) {
      ++i;
      continue;
    }
    wait.dequeue();
    // The wait is gone once it has a result. Its thread is not, because a thread takes the lock as it ends.
    Parker& parker = wait.thread.parker();
    wait.result = result;
    parker.unpark();
  }
  release();
}

namespace {

constexpr u32 kWin32HResult = 0x80070000;

constinit Mutex waitLock;

struct Tables {
  std::vector<Waitable*> handles{nullptr};
  std::vector<size_t> freeHandles;
};

Tables& tables() {
  static auto* instance = new Tables;
  return *instance;
}

class WaitableEvent final : public Waitable {
 public:
  static constexpr Kind kKind = Kind::Event;
  WaitableEvent(bool manualReset, bool isSet) : Waitable(kKind), manualReset_(manualReset), isSet_(isSet) {}

  bool isAvailableTo(const Thread&) const override { return isSet_; }
  bool take(Thread&) override {
    isSet_ = manualReset_;
    return false;
  }
  Win32Error signal() override {
    isSet_ = true;
    serveWaiters();
    return Win32Error::None;
  }
  Win32Error reset() {
    isSet_ = false;
    return Win32Error::None;
  }

 private:
  const bool manualReset_;
  bool isSet_;
};

class WaitableSemaphore final : public Waitable {
 public:
  static constexpr Kind kKind = Kind::Semaphore;
  WaitableSemaphore(i32 count, i32 maximum) : Waitable(kKind), count_(count), maximum_(maximum) {}

  bool isAvailableTo(const Thread&) const override { return count_ > 0; }
  bool take(Thread&) override {
    --count_;
    return false;
  }
  Win32Error signal() override { return post(1, nullptr); }
  Win32Error post(i32 count, i32* previousCount) {
    if (count <= 0) return Win32Error::InvalidParameter;
    if (count > maximum_ - count_) return Win32Error::TooManyPosts;
    if (previousCount != nullptr) *previousCount = count_;
    count_ += count;
    serveWaiters();
    return Win32Error::None;
  }

 private:
  i32 count_;
  const i32 maximum_;
};

// A handle to a named mutex. Waits for it do not pass through the queue, since other processes take part.
class WaitableName final : public Waitable {
 public:
  explicit WaitableName(std::shared_ptr<NamedMutex> mutex) : Waitable(Kind::NamedMutex), mutex(std::move(mutex)) {}
  ~WaitableName() override { mutex->closeHandle(); }

  bool isAvailableTo(const Thread&) const override { return false; }
  bool take(Thread&) override { return false; }
  Win32Error signal() override { return mutex->release(); }

  const std::shared_ptr<NamedMutex> mutex;
};

}  // namespace

class WaitableMutex final : public Waitable {
 public:
  static constexpr Kind kKind = Kind::Mutex;
  WaitableMutex() : Waitable(kKind) {}
  ~WaitableMutex() override {
    if (owner_ != nullptr) std::erase(owner_->ownedMutexes(), this);
  }

  bool isAvailableTo(const Thread& thread) const override { return owner_ == nullptr || owner_ == &thread; }
  bool take(Thread& thread) override {
    if (depth_++ == 0) thread.ownedMutexes().push_back(this);
    owner_ = &thread;
    return std::exchange(abandoned_, false);
  }
  Win32Error signal() override {
    if (owner_ != Thread::current()) return Win32Error::NotOwner;
    if (--depth_ == 0) disown();
    return Win32Error::None;
  }
  void abandon() {
    abandoned_ = true;
    depth_ = 0;
    disown();
  }

 private:
  void disown() {
    std::erase(std::exchange(owner_, nullptr)->ownedMutexes(), this);
    serveWaiters();
  }

  Thread* owner_ = nullptr;
  u64 depth_ = 0;
  bool abandoned_ = false;
};

namespace {

WaitableHandle openHandle(Waitable* object) {
  Tables& table = tables();
  size_t index = table.handles.size();
  if (table.freeHandles.empty()) {
    table.handles.push_back(nullptr);
  } else {
    index = table.freeHandles.back();
    table.freeHandles.pop_back();
  }
  table.handles[index] = object;
  ++object->references;
  return WaitableHandle{index};
}

// A program can wrap any number in a SafeWaitHandle.
Waitable* find(WaitableHandle handle) {
  const auto& handles = tables().handles;
  return size_t(handle) < handles.size() ? handles[size_t(handle)] : nullptr;
}

Waitable* findOrRaise(WaitableHandle handle) {
  Waitable* object = find(handle);
  if (object == nullptr) raise(ErrorKind::InvalidOperation, "The handle is invalid.");
  return object;
}

template <typename Class, typename Action>
Win32Error withObject(WaitableHandle handle, Action action) {
  LockGuard guard(waitLock);
  Waitable* object = find(handle);
  if (object == nullptr || object->kind != Class::kKind) return Win32Error::InvalidHandle;
  return action(static_cast<Class&>(*object));
}

OpenedMutex openByName(MutexName name, NamedMutex::IfMissing ifMissing) {
  auto [mutex, error] = NamedMutex::open(name, ifMissing);
  if (mutex == nullptr) return {.error = error};
  LockGuard guard(waitLock);
  return {openHandle(new WaitableName(std::move(mutex))),
          ifMissing == NamedMutex::IfMissing::Fail ? Win32Error::None : error};
}

void checkCombination(std::span<Waitable*> objects, bool all) {
  if (objects.size() == 1) return;
  for (Waitable* object : objects) {
    if (object->kind == Waitable::Kind::NamedMutex) {
      raise(ErrorKind::PlatformNotSupported,
            "Wait operations on multiple wait handles including a named synchronization primitive are not supported "
            "on this platform.");
    }
    if (all && std::ranges::count(objects, object) > 1)
      raise(ErrorKind::DuplicateWaitObject, "Duplicate objects in argument.");
  }
}

// The caller holds the lock. Undecided means that the wait is queued, and `finishWait` must follow.
u32 beginWait(PendingWait& wait, i32 milliseconds) {
  if (wait.objects.front()->kind == Waitable::Kind::NamedMutex) {
    wait.named = static_cast<WaitableName*>(wait.objects.front())->mutex;
    return PendingWait::kUndecided;
  }
  const u32 result = wait.tryTake();
  if (result != PendingWait::kUndecided) return result;
  if (milliseconds == 0) return kWaitTimedOut;
  wait.enqueue();
  return result;
}

u32 finishWait(PendingWait& wait, i32 milliseconds) {
  if (wait.named != nullptr) return wait.named->wait(milliseconds);
  const auto isDecided = [&] { return wait.result != PendingWait::kUndecided; };
  const WaitOutcome outcome = BlockedScope(WaitKind::WaitHandles, wait.objects.front())
                                  .waitUntil(isDecided, Deadline::after(milliseconds), wait.options.interruptible);
  if (outcome == WaitOutcome::Ready) return wait.result;

  LockGuard guard(waitLock);
  if (isDecided()) {
    // Objects were taken for this thread as it gave up. An interrupt is kept for its next wait.
    if (outcome == WaitOutcome::Interrupted) wait.thread.interrupt();
    return wait.result;
  }
  wait.dequeue();
  if (outcome == WaitOutcome::Interrupted) raiseThreadInterrupted();
  return kWaitTimedOut;
}

}  // namespace

WaitableHandle createEvent(bool manualReset, bool isSet) {
  LockGuard guard(waitLock);
  return openHandle(new WaitableEvent(manualReset, isSet));
}

Win32Error setEvent(WaitableHandle handle) {
  return withObject<WaitableEvent>(handle, [](WaitableEvent& event) { return event.signal(); });
}

Win32Error resetEvent(WaitableHandle handle) {
  return withObject<WaitableEvent>(handle, [](WaitableEvent& event) { return event.reset(); });
}

WaitableHandle createSemaphore(i32 count, i32 maximum) {
  LockGuard guard(waitLock);
  return openHandle(new WaitableSemaphore(count, maximum));
}

Win32Error releaseSemaphore(WaitableHandle handle, i32 count, i32* previousCount) {
  return withObject<WaitableSemaphore>(
      handle, [&](WaitableSemaphore& semaphore) { return semaphore.post(count, previousCount); });
}

WaitableHandle createMutex(bool initiallyOwned) {
  LockGuard guard(waitLock);
  auto* mutex = new WaitableMutex;
  if (initiallyOwned) mutex->take(*Thread::current());
  return openHandle(mutex);
}

Win32Error releaseMutex(WaitableHandle handle) {
  LockGuard guard(waitLock);
  Waitable* object = find(handle);
  const bool isMutex =
      object != nullptr && (object->kind == Waitable::Kind::Mutex || object->kind == Waitable::Kind::NamedMutex);
  return isMutex ? object->signal() : Win32Error::InvalidHandle;
}

void abandonMutexes(Thread& owner) {
  NamedMutex::abandonAllOfCurrentThread();
  LockGuard guard(waitLock);
  while (!owner.ownedMutexes().empty()) owner.ownedMutexes().back()->abandon();
}

OpenedMutex createNamedMutex(MutexName name, bool initiallyOwned) {
  return openByName(name, initiallyOwned ? NamedMutex::IfMissing::CreateAndTake : NamedMutex::IfMissing::Create);
}

OpenedMutex openNamedMutex(MutexName name) { return openByName(name, NamedMutex::IfMissing::Fail); }

Win32Error closeWaitable(WaitableHandle handle) {
  LockGuard guard(waitLock);
  Waitable* object = find(handle);
  if (object == nullptr) return Win32Error::InvalidHandle;
  tables().freeHandles.push_back(size_t(handle));
  tables().handles[size_t(handle)] = nullptr;
  object->release();
  return Win32Error::None;
}

u32 waitForHandles(std::span<const WaitableHandle> handles, i32 milliseconds, WaitOptions options) {
  if (handles.empty() || handles.size() > kMaxWaitHandles) raise(ErrorKind::Argument);
  if (options.interruptible) Thread::raiseIfInterrupted();
  std::array<Waitable*, kMaxWaitHandles> objects;
  PendingWait wait{*Thread::current(), options, std::span(objects).first(handles.size())};
  {
    LockGuard guard(waitLock);
    std::ranges::transform(handles, objects.begin(), findOrRaise);
    checkCombination(wait.objects, options.all);
    if (const u32 result = beginWait(wait, milliseconds); result != PendingWait::kUndecided) return result;
  }
  return finishWait(wait, milliseconds);
}

u32 signalAndWait(WaitableHandle toSignal, WaitableHandle toWaitFor, i32 milliseconds) {
  Thread::raiseIfInterrupted();
  Waitable* object = nullptr;
  PendingWait wait{*Thread::current(), {}, {&object, 1}};
  {
    LockGuard guard(waitLock);
    object = findOrRaise(toWaitFor);
    const Win32Error error = findOrRaise(toSignal)->signal();
    if (error == Win32Error::NotOwner) {
      const u32 hresult = kWin32HResult | u32(error);
      throw Error(ErrorKind::Application,
                  fmt::format("Attempt to release mutex not owned by caller.\n (0x{:08X})", hresult), {}, hresult);
    }
    if (error != Win32Error::None) return u32(error);
    if (const u32 result = beginWait(wait, milliseconds); result != PendingWait::kUndecided) return result;
  }
  return finishWait(wait, milliseconds);
}

}  // namespace hearth
