// Every thread that may touch the managed heap, and the registry of them.
#pragma once

#include <pthread.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gc/handles.h"
#include "gc/mutator.h"
#include "runtime/parker.h"
#include "support/integers.h"
#include "support/mutex.h"

namespace hearth {

class FaultStack;
class Object;
class Thread;
class WaitableMutex;

enum class ThreadKind : u8 {
  Main,
  Managed,    // made by `new Thread`
  Foreign,    // started by native code, attached at its first callback
  Finalizer,  // a background thread that runs managed code
  Hidden,     // uses the heap but runs no managed code, and takes no id that a program could notice
};

enum class WaitKind : u8 { None, Sleep, Join, MonitorEnter, MonitorWait, WaitHandles, TypeInitializer };

// What a blocked thread waits for. The target is a Thread (Join), a MonitorLock (Monitor...), the first Waitable
// (WaitHandles) or an InitGate (TypeInitializer).
struct WaitReason {
  WaitKind kind = WaitKind::None;
  const void* target = nullptr;
  bool hasTimeout = false;
};

struct CurrentThread {
  Thread* thread;
  u32 id;
  const u8* sufficientStackLimit;
};
extern constinit thread_local CurrentThread currentThread;

class Thread {
 public:
  // Null on a thread that is not attached.
  static Thread* current() { return currentThread.thread; }

  // Attaches the calling thread as the main thread, with id 1. The collector must be initialized.
  static Thread* attachMain();

  // Attaches a thread that native code started; it is detached when it ends. Call it after `gc::enterHeapAccess`.
  static Thread* attachForeign();

  // Runs `body` on a new background thread, attached and outside a safe region.
  static void startInternal(ThreadKind kind, std::string_view name, std::function<void()> body, size_t stackSize = 0);

  // An unstarted foreground thread. The caller holds one reference.
  static Thread* create(ThreadKind kind = ThreadKind::Managed);

  // Visits the threads that have not been destroyed, with the registry locked.
  static void forEach(const std::function<void(Thread&)>& visit);

  // For the main thread, after Main. It counts as ended from now on, and blocks until no foreground thread is left.
  static void waitForForegroundThreads();

  // Throws ThreadInterruptedException, like all waits of a program.
  static void sleep(i32 milliseconds);
  // Takes the current thread's pending interrupt.
  static void raiseIfInterrupted();
  // Busy-waits, without holding up a collection.
  static void spin(u32 iterations) noexcept;

  static bool hasSufficientStack() { return __builtin_frame_address(0) > currentThread.sufficientStackLimit; }

  void retain();
  void release();

  // `stackSize` 0 means the default. Throws if the thread was started before, or the system refuses.
  void start(std::function<void()> body, size_t stackSize = 0);
  // False on timeout.
  bool join(i32 milliseconds);
  void interrupt();

  u32 id() const { return id_; }
  u64 systemId() const { return systemId_; }
  ThreadKind kind() const { return kind_; }
  gc::StackBounds stack() const { return stack_; }
  std::string name() const;
  void setName(std::string_view name);

  bool isStarted() const { return phase_ != Phase::Unstarted; }
  bool hasEnded() const { return phase_ == Phase::Ended; }
  bool isBackground() const { return background_; }
  void setBackground(bool background);
  // As System.Threading.ThreadState.
  u32 managedState() const;
  // Exact while the thread is blocked or stopped.
  WaitReason waitReason() const { return {waitKind_, waitTarget_, waitHasTimeout_}; }

  // The System.Threading.Thread, or null. It is kept alive from the start of the thread to its end.
  Object* managedObject() const;
  // Once, before the start or by the thread itself. `onEnd` runs before anybody can see that the thread has ended.
  void setManagedObject(Object* object, void (*onEnd)(Object*));

  Parker& parker() { return parker_; }
  // Guarded by the lock of runtime/waitable.cpp.
  std::vector<WaitableMutex*>& ownedMutexes() { return ownedMutexes_; }

 private:
  friend class BlockedScope;
  enum class Phase : u8 { Unstarted, Running, Ended };

  explicit Thread(ThreadKind kind);
  ~Thread();
  static void* run(void* startup);
  void attach();
  void detach();
  void markEnded();
  void holdManagedObject(Object* object);
  void releaseManagedObject();
  void applyName();
  bool takeInterrupt() { return interruptPending_ && interruptPending_.exchange(false); }
  void setStatus(Phase phase, bool background);

  u32 id_ = 0;
  const ThreadKind kind_;
  std::atomic<Phase> phase_ = Phase::Unstarted;
  std::atomic<bool> background_;
  std::atomic<bool> interruptPending_ = false;
  std::atomic<WaitKind> waitKind_ = WaitKind::None;
  std::atomic<bool> waitHasTimeout_ = false;
  std::atomic<const void*> waitTarget_ = nullptr;
  std::atomic<u32> references_ = 1;
  Parker parker_;
  u64 systemId_ = 0;
  pthread_t handle_ = 0;
  std::unique_ptr<FaultStack> faultStack_;
  gc::StackBounds stack_;
  gc::Handle managedObject_ = nullptr;  // weak until the start
  void (*onEnd_)(Object*) = nullptr;
  std::vector<WaitableMutex*> ownedMutexes_;
  // These, the handle and changes of status are guarded by the registry's lock.
  std::vector<Thread*> joiners_;
  std::string name_;
  mutable Mutex nameLock_;  // lets `name` be called with the registry locked
};

enum class WaitOutcome : u8 { Ready, TimedOut, Interrupted };

// Publishes why the current thread blocks, for as long as it lives.
class BlockedScope {
 public:
  explicit BlockedScope(WaitKind kind, const void* target = nullptr);
  ~BlockedScope();
  BlockedScope(const BlockedScope&) = delete;
  BlockedScope& operator=(const BlockedScope&) = delete;

  // Parks until `ready` says so. Whoever makes it true must unpark the thread afterwards. An interruptible wait takes
  // the thread's pending interrupt, unless it is ready.
  template <typename Ready>
  WaitOutcome waitUntil(Ready ready, Deadline deadline, bool interruptible) {
    thread_.waitHasTimeout_.store(deadline.nanoseconds != Deadline::kNever, std::memory_order_relaxed);
    for (bool expired = false;; expired = !thread_.parker_.park(deadline)) {
      if (ready()) return WaitOutcome::Ready;
      if (interruptible && thread_.takeInterrupt()) return WaitOutcome::Interrupted;
      if (expired) return WaitOutcome::TimedOut;
    }
  }

 private:
  Thread& thread_;
};

[[noreturn]] void raiseThreadInterrupted();

// How a wait ends for a program: false on timeout, and an exception if it was interrupted.
inline bool succeeded(WaitOutcome outcome) {
  if (outcome == WaitOutcome::Interrupted) raiseThreadInterrupted();
  return outcome == WaitOutcome::Ready;
}

}  // namespace hearth
