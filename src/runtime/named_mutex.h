// A mutex that processes share by name, dotnet's processes among them.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <string>

#include "runtime/waitable.h"

namespace hearth {

class NamedMutex : public std::enable_shared_from_this<NamedMutex> {
 public:
  enum class IfMissing : u8 { Fail, Create, CreateAndTake };

  struct Opened {
    std::shared_ptr<NamedMutex> mutex;
    Win32Error error = Win32Error::None;  // AlreadyExists comes with a mutex
  };

  // A process has one object for each name.
  static Opened open(MutexName name, IfMissing ifMissing);
  // For a thread that ends.
  static void abandonAllOfCurrentThread();

  // Takes over the file and its mapping.
  NamedMutex(std::string path, int file, void* mapping);
  ~NamedMutex();
  NamedMutex(const NamedMutex&) = delete;
  NamedMutex& operator=(const NamedMutex&) = delete;

  // 0, kWaitAbandoned or kWaitTimedOut. It cannot be interrupted.
  u32 wait(i32 milliseconds);
  Win32Error release();
  // The owner abandons the mutex by closing the last handle.
  void closeHandle();

 private:
  struct Shared;

  static Opened openFile(const std::string& path, mode_t permissions, IfMissing ifMissing);
  static void removeFilesAtExit();
  bool isOwnedByCurrentThread() const;
  void unlock(bool abandons);
  void removeFileIfUnused() const;

  const std::string path_;
  const int file_;
  Shared* const shared_;
  std::atomic<u32> handles_ = 0;
  u64 depth_ = 0;  // belongs to the owner
};

}  // namespace hearth
