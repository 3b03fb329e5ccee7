// Events, semaphores and mutexes with the behaviour of Win32's, which is what CoreLib's WaitHandle is written for.
#pragma once

#include <span>
#include <string_view>

#include "support/integers.h"

namespace hearth {

class Thread;

enum class WaitableHandle : size_t { Invalid = 0 };

enum class Win32Error : u32 {
  None = 0,
  FileNotFound = 2,
  InvalidHandle = 6,
  InvalidParameter = 87,
  OpenFailed = 110,
  InvalidName = 123,
  AlreadyExists = 183,
  NameTooLong = 206,
  NotOwner = 288,
  TooManyPosts = 298,
};

WaitableHandle createEvent(bool manualReset, bool isSet);
Win32Error setEvent(WaitableHandle handle);
Win32Error resetEvent(WaitableHandle handle);

WaitableHandle createSemaphore(i32 count, i32 maximum);
Win32Error releaseSemaphore(WaitableHandle handle, i32 count, i32* previousCount);

// A mutex is recursive. It is abandoned when its owner ends, which the next owner is told.
WaitableHandle createMutex(bool initiallyOwned);
Win32Error releaseMutex(WaitableHandle handle);
void abandonMutexes(Thread& owner);  // called by the owner

// A name lasts while a handle to its mutex is open in any process.
struct MutexName {
  std::string_view text;  // may begin with Global\ or Local\, and the latter is the default
  bool currentUserOnly = false;
};
struct OpenedMutex {
  WaitableHandle handle = WaitableHandle::Invalid;
  Win32Error error = Win32Error::None;  // AlreadyExists comes with a handle, and the mutex is not taken
};
OpenedMutex createNamedMutex(MutexName name, bool initiallyOwned);
OpenedMutex openNamedMutex(MutexName name);

Win32Error closeWaitable(WaitableHandle handle);

// A wait yields the index of the handle that ended it (0 for all), plus kWaitAbandoned for an abandoned mutex.
constexpr u32 kWaitAbandoned = 0x80;
constexpr u32 kWaitTimedOut = 0x102;
constexpr size_t kMaxWaitHandles = 64;

struct WaitOptions {
  bool all = false;  // take every object at one instant, or none
  bool interruptible = true;
  bool lastInFirstOut = false;  // go before the threads that already wait
};

// Throws for a wrong handle, and ThreadInterruptedException.
u32 waitForHandles(std::span<const WaitableHandle> handles, i32 milliseconds, WaitOptions options = {});

// The thread is already waiting when another sees the signal. Yields TooManyPosts, as a number, for a full semaphore.
u32 signalAndWait(WaitableHandle toSignal, WaitableHandle toWaitFor, i32 milliseconds);

}  // namespace hearth
