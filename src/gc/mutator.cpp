#include "gc/mutator.h"

#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "gc/world.h"
#include "support/error.h"
#include "support/near_region.h"
#include "support/process_barrier.h"

extern "C" void* __libc_stack_end;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace hearth::gc {
namespace {

constexpr size_t kUnlimitedStackBytes = size_t{1} << 30;
constexpr ptrdiff_t kDeadStackBytes = 16 << 10;

// pthread_getattr_np would parse /proc/self/maps. The kernel puts the executable's name at the very top.
StackBounds mainStackBounds() {
  const auto* name = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  const uintptr_t top = alignUp(reinterpret_cast<uintptr_t>(name + std::strlen(name) + 1), kPageSize);
  rlimit limit = {};
  HEARTH_CHECK(getrlimit(RLIMIT_STACK, &limit) == 0);
  const size_t bytes = limit.rlim_cur == RLIM_INFINITY ? kUnlimitedStackBytes : limit.rlim_cur;
  return {reinterpret_cast<u8*>(top - bytes), static_cast<u8*>(__libc_stack_end)};
}

StackBounds currentStackBounds() {
  if (gettid() == getpid()) return mainStackBounds();
  pthread_attr_t attributes;
  HEARTH_CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
  void* low = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &low, &bytes);
  pthread_attr_destroy(&attributes);
  return {static_cast<u8*>(low), static_cast<u8*>(low) + bytes};
}

pthread_key_t threadExitKey() {
  static const pthread_key_t kKey = [] {
    pthread_key_t key = 0;
    HEARTH_CHECK(pthread_key_create(&key, [](void* /*mutator*/) { detachThread(); }) == 0);
    return key;
  }();
  return kKey;
}

void allowStopSignal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGRTMIN);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

// Attaches the calling thread in a safe region that holds nothing.
[[gnu::noinline]] Mutator* createMutator() {
  [[maybe_unused]] static const bool isPrepared = (prepareProcessWideBarrier(), true);
  auto* self = new Mutator;
  self->safeFrame = &self->idleFrame;
  self->stack = stackBounds = currentStackBounds();
  allowStopSignal();
  pthread_setspecific(threadExitKey(), self);
  World().add(self);
  return currentMutator = self;
}

[[gnu::noinline]] void waitToRun(Mutator* self, SafeFrame* frame) {
  const int savedError = errno;
  ++delayedThreads;
  do {
    self->safeFrame = frame;
    waitForRestart();
    self->safeFrame = nullptr;
  } while (stopRequested != 0);
  --delayedThreads;
  errno = savedError;
}

// Every P/Invoke ends here, so the collector pays for the fence between the store and the load.
void startRunning(Mutator* self, SafeFrame* frame) {
  self->safeFrame.store(nullptr, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (stopRequested != 0) [[unlikely]] {
    waitToRun(self, frame);
  }
}

}  // namespace

constinit thread_local Mutator* currentMutator = nullptr;
constinit thread_local StackBounds stackBounds;

void attachThread() {
  HeapAccessFrame frame;
  enterHeapAccess(&frame);
}

void detachThread() {
  Mutator* self = currentMutator;
  if (self == nullptr) return;
  self->safeFrame = &self->idleFrame;
  currentMutator = nullptr;
  World().remove(self);
  pthread_setspecific(threadExitKey(), nullptr);
  delete self;
}

bool isThreadAttached() { return currentMutator != nullptr; }

void addThreadRange(const void* begin, size_t bytes) {
  const HeapAccess access;
  currentMutator->extraRanges.emplace_back(static_cast<const u8*>(begin), bytes);
}

[[gnu::used]] void hearthPublishSafeFrame(SafeFrame* frame) noexcept {
  Mutator* self = currentMutator;
  if (self != nullptr && self->safeFrame.load(std::memory_order_relaxed) == nullptr) {
    self->safeFrame.store(frame, std::memory_order_release);
  }
}

void leaveSafeRegion(SafeFrame* frame) noexcept {
  Mutator* self = currentMutator;
  if (self != nullptr && self->safeFrame.load(std::memory_order_relaxed) == frame) startRunning(self, frame);
}

void enterHeapAccess(HeapAccessFrame* frame) noexcept {
  Mutator* self = currentMutator != nullptr ? currentMutator : createMutator();
  frame->interrupted = self->safeFrame.load(std::memory_order_relaxed);
  if (frame->interrupted != nullptr) startRunning(self, frame->interrupted);
}

void leaveHeapAccess(HeapAccessFrame* frame) noexcept {
  if (frame->interrupted != nullptr) hearthPublishSafeFrame(frame->interrupted);
}

void stopForCollection() noexcept { const SafeRegion region; }

[[gnu::noinline]] void clearDeadStack() noexcept {
  const ptrdiff_t room = static_cast<u8*>(__builtin_frame_address(0)) - stackBounds.low;
  if (room < 2 * kDeadStackBytes) return;
  u8 dead[kDeadStackBytes];
  explicit_bzero(dead, sizeof(dead));
}

}  // namespace hearth::gc
