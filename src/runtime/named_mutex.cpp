// A name is a file of one page, /tmp/.dotnet[-uidN]/shm/{global,sessionN}/NAME, that holds a robust pthread mutex. The
// paths, the layout and the locks are dotnet's. A process keeps a shared `flock` on each file that it has open, so a
// file that can be locked exclusively has no users and counts as absent. An exclusive lock on `shm` covers making and
// removing files.
#include "runtime/named_mutex.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "gc/mutator.h"
#include "runtime/shutdown.h"
#include "runtime/thread.h"
#include "support/error.h"

namespace hearth {

struct NamedMutex::Shared {
  static constexpr u8 kKind = 0;
  static constexpr u8 kVersion = 1;
  static constexpr u32 kNoProcess = ~0U;
  static constexpr u64 kNoThread = ~u64{0};

  u8 kind = kKind;
  u8 version = kVersion;
  pthread_mutex_t lock = {};
  u32 ownerProcess = kNoProcess;
  u64 ownerThread = kNoThread;
  bool isAbandoned = false;
};

namespace {

constexpr size_t kMaxNameBytes = 255;
constexpr size_t kFileBytes = 4096;
constexpr mode_t kFilePermissions = 0666;

// It is taken only in a safe region. Looking a name up can drop the last reference, whose destructor takes it again.
[[clang::no_destroy]] std::recursive_mutex tableLock;

std::map<std::string, std::weak_ptr<NamedMutex>>& openMutexes() {
  [[clang::no_destroy]] static std::map<std::string, std::weak_ptr<NamedMutex>> byPath;
  return byPath;
}

// The kernel keeps the address of a robust mutex while a thread holds it, so the owner keeps the mapping.
std::vector<std::shared_ptr<NamedMutex>>& ownedByCurrentThread() {
  [[clang::no_destroy]] static thread_local std::vector<std::shared_ptr<NamedMutex>> owned;
  return owned;
}

std::string parentOf(const std::string& path) { return path.substr(0, path.rfind('/')); }

bool lockFile(int file, int operation) { return TEMP_FAILURE_RETRY(flock(file, operation)) == 0; }

class DirectoryLock {
 public:
  explicit DirectoryLock(const std::string& path)
      : directory_(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    lockFile(directory_, LOCK_EX);
  }
  ~DirectoryLock() {
    // A child between fork and exec shares the lock, so closing is not enough.
    lockFile(directory_, LOCK_UN);
    close(directory_);
  }
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;

 private:
  const int directory_;
};

// A private directory must be the user's own, or another user could have planted it.
bool ensureDirectory(const std::string& path, mode_t permissions) {
  if (mkdir(path.c_str(), permissions) == 0) return chmod(path.c_str(), permissions) == 0;
  struct stat status = {};
  if (lstat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return false;
  return permissions != S_IRWXU || (status.st_uid == geteuid() && (status.st_mode & ACCESSPERMS) == S_IRWXU);
}

bool removePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

void initializeSharedLock(pthread_mutex_t* lock) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
  pthread_mutex_init(lock, &attributes);
  pthread_mutexattr_destroy(&attributes);
}

int takeLock(pthread_mutex_t* lock, i32 milliseconds) {
  static constexpr u64 kNanosecondsPerSecond = 1'000'000'000;
  const int result = pthread_mutex_trylock(lock);
  if (result != EBUSY || milliseconds == 0) return result;
  const BlockedScope blocked(WaitKind::WaitHandles, lock);
  const gc::SafeRegion safe;
  if (milliseconds < 0) return pthread_mutex_lock(lock);
  const u64 end = Deadline::after(milliseconds).nanoseconds;
  const timespec deadline{static_cast<time_t>(end / kNanosecondsPerSecond),
                          static_cast<long>(end % kNanosecondsPerSecond)};
  return pthread_mutex_clocklock(lock, CLOCK_MONOTONIC, &deadline);
}

}  // namespace

NamedMutex::Opened NamedMutex::open(MutexName name, IfMissing ifMissing) {
  std::string_view text = name.text;
  const bool isGlobal = removePrefix(text, "Global\\");
  if (!isGlobal) removePrefix(text, "Local\\");
  if (text.empty()) return {nullptr, Win32Error::InvalidParameter};
  if (text.size() > kMaxNameBytes) return {nullptr, Win32Error::NameTooLong};
  if (text.find_first_of("/\\") != std::string_view::npos) return {nullptr, Win32Error::InvalidName};
  const std::string path =
      fmt::format("/tmp/.dotnet{}/shm/{}/{}", name.currentUserOnly ? fmt::format("-uid{}", geteuid()) : "",
                  isGlobal ? "global" : fmt::format("session{}", getsid(0)), text);

  const gc::SafeRegion safe;
  const std::lock_guard guard(tableLock);
  [[maybe_unused]] static const bool cleansUp = (atProcessExit(removeFilesAtExit), true);
  const auto known = openMutexes().find(path);
  Opened opened{known != openMutexes().end() ? known->second.lock() : nullptr, Win32Error::AlreadyExists};
  if (opened.mutex == nullptr) opened = openFile(path, name.currentUserOnly ? S_IRWXU : ACCESSPERMS, ifMissing);
  if (opened.mutex == nullptr) return opened;
  openMutexes()[path] = opened.mutex;
  ++opened.mutex->handles_;
  return opened;
}

NamedMutex::Opened NamedMutex::openFile(const std::string& path, mode_t permissions, IfMissing ifMissing) {
  const std::string scope = parentOf(path);
  const std::string root = parentOf(scope);
  if (!ensureDirectory(parentOf(root), permissions) || !ensureDirectory(root, permissions))
    return {nullptr, Win32Error::OpenFailed};
  const DirectoryLock guard(root);

  constexpr int kFlags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;
  int file = ::open(path.c_str(), kFlags);
  if (file < 0 && errno != ENOENT) return {nullptr, Win32Error::OpenFailed};
  if (file >= 0 && lockFile(file, LOCK_EX | LOCK_NB)) {
    unlink(path.c_str());
    close(std::exchange(file, -1));
  }
  const bool isNew = file < 0;
  if (isNew) {
    if (ifMissing == IfMissing::Fail) return {nullptr, Win32Error::FileNotFound};
    if (ensureDirectory(scope, permissions)) file = ::open(path.c_str(), kFlags | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    if (file < 0) return {nullptr, Win32Error::OpenFailed};
  }

  const bool isReady = isNew ? fchmod(file, permissions & kFilePermissions) == 0 && ftruncate(file, kFileBytes) == 0
                             : lseek(file, 0, SEEK_END) >= static_cast<off_t>(sizeof(Shared));
  void* mapping = isReady && lockFile(file, LOCK_SH | LOCK_NB)
                      ? mmap(nullptr, kFileBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                      : MAP_FAILED;
  if (mapping == MAP_FAILED) {
    close(file);
    return {nullptr, Win32Error::OpenFailed};
  }
  if (isNew) initializeSharedLock(&(new (mapping) Shared)->lock);
  if (const auto* shared = static_cast<Shared*>(mapping);
      shared->kind != Shared::kKind || shared->version != Shared::kVersion) {
    munmap(mapping, kFileBytes);
    close(file);
    return {nullptr, Win32Error::InvalidHandle};
  }
  auto mutex = std::make_shared<NamedMutex>(path, file, mapping);
  if (isNew && ifMissing == IfMissing::CreateAndTake) mutex->wait(0);
  return {mutex, isNew ? Win32Error::None : Win32Error::AlreadyExists};
}

NamedMutex::NamedMutex(std::string path, int file, void* mapping)
    : path_(std::move(path)), file_(file), shared_(static_cast<Shared*>(mapping)) {}

NamedMutex::~NamedMutex() {
  const gc::SafeRegion safe;
  const std::lock_guard guard(tableLock);
  std::erase_if(openMutexes(), [](const auto& entry) { return entry.second.expired(); });
  removeFileIfUnused();
  munmap(shared_, kFileBytes);
  close(file_);
}

void NamedMutex::removeFileIfUnused() const {
  const std::string scope = parentOf(path_);
  const DirectoryLock guard(parentOf(scope));
  if (lockFile(file_, LOCK_EX | LOCK_NB) && unlink(path_.c_str()) == 0) rmdir(scope.c_str());
  lockFile(file_, LOCK_UN);
}

void NamedMutex::removeFilesAtExit() {
  const gc::SafeRegion safe;
  const std::lock_guard guard(tableLock);
  for (const auto& [path, entry] : std::exchange(openMutexes(), {})) {
    if (const std::shared_ptr<NamedMutex> mutex = entry.lock()) mutex->removeFileIfUnused();
  }
}

bool NamedMutex::isOwnedByCurrentThread() const {
  return std::ranges::any_of(ownedByCurrentThread(), [&](const auto& owned) { return owned.get() == this; });
}

u32 NamedMutex::wait(i32 milliseconds) {
  if (isOwnedByCurrentThread()) {
    ++depth_;
    return 0;
  }
  const int result = takeLock(&shared_->lock, milliseconds);
  if (result == EBUSY || result == ETIMEDOUT) return kWaitTimedOut;
  if (result != 0 && result != EOWNERDEAD) raise(ErrorKind::InvalidOperation, "The mutex in {} is damaged.", path_);
  if (result == EOWNERDEAD) pthread_mutex_consistent(&shared_->lock);
  depth_ = 1;
  shared_->ownerProcess = getpid();
  shared_->ownerThread = gettid();
  ownedByCurrentThread().push_back(shared_from_this());
  return std::exchange(shared_->isAbandoned, false) || result == EOWNERDEAD ? kWaitAbandoned : 0;
}

void NamedMutex::unlock(bool abandons) {
  const std::shared_ptr<NamedMutex> self = shared_from_this();
  std::erase(ownedByCurrentThread(), self);
  shared_->ownerProcess = Shared::kNoProcess;
  shared_->ownerThread = Shared::kNoThread;
  shared_->isAbandoned = abandons;
  pthread_mutex_unlock(&shared_->lock);
}

Win32Error NamedMutex::release() {
  if (!isOwnedByCurrentThread()) return Win32Error::NotOwner;
  if (--depth_ == 0) unlock(/*abandons=*/false);
  return Win32Error::None;
}

void NamedMutex::closeHandle() {
  if (--handles_ == 0 && isOwnedByCurrentThread()) unlock(/*abandons=*/true);
}

void NamedMutex::abandonAllOfCurrentThread() {
  while (!ownedByCurrentThread().empty()) ownedByCurrentThread().back()->unlock(/*abandons=*/true);
  ownedByCurrentThread().shrink_to_fit();
}

}  // namespace hearth
