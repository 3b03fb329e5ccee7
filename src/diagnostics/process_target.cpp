// The inspector's side of protocol.h. Until a process has proved to be Hearth's, it is only read about in /proc.
#include <sys/random.h>
#include <sys/syscall.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "diagnostics/failure.h"
#include "diagnostics/files.h"
#include "diagnostics/protocol.h"
#include "diagnostics/target.h"

namespace hearth::diagnostics {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// For a process that has only just started.
constexpr auto kStartUpTime = 2s;
constexpr auto kKnockInterval = 10ms;
constexpr int kPatienceSeconds = 60;

std::string firstLineOf(const std::filesystem::path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

class ProcessTarget : public Target {
 public:
  explicit ProcessTarget(int id) : id_(id), directory_(fmt::format("/proc/{}", id)) {
    checkState();
    checkExecutable();
    for (const auto start = Clock::now(); !findAgent(); std::this_thread::sleep_for(kKnockInterval)) {
      checkState();
      if (Clock::now() - start > kPatienceSeconds * 1s) failToHear();
      if (hasHandler()) {
        if (kill(id_, agentSignal()) != 0) failToReach();
      } else if (Clock::now() - start > kStartUpTime) {
        fail("process {} runs no application, or was started with --inspectable 0", id_);
      }
    }
  }

  void write(const Request& request, int descriptor) override {
    const Descriptor connection(summon());
    setPatience(connection.get(), kPatienceSeconds);
    const Call call = {.request = request};
    if (send(connection.get(), &call, sizeof call, MSG_NOSIGNAL) != sizeof call) failToReach();
    std::vector<u8> buffer(size_t{1} << 20);
    while (const ssize_t size = recv(connection.get(), buffer.data(), buffer.size(), 0)) {
      if (size < 0 && errno != EINTR) failToReach();
      if (size > 0) writeAll(descriptor, std::span(buffer).first(size));
    }
  }

 private:
  [[noreturn]] void failToHear() const { fail("process {} did not answer within {} seconds", id_, kPatienceSeconds); }

  [[noreturn]] void failToReach() const {
    if (errno == EAGAIN) failToHear();
    fail("cannot reach process {}: {}", id_, std::strerror(errno));
  }

  void checkState() const {
    const std::string status = firstLineOf(directory_ / "stat");
    const size_t nameEnd = status.rfind(") ");
    if (nameEnd == std::string::npos) fail("there is no process {}", id_);
    const char state = status[nameEnd + 2];
    if (state == 'Z' || state == 'X') fail("process {} has ended", id_);
    if (state == 'T' || state == 't') fail("process {} is stopped; let it continue first", id_);
  }

  void checkExecutable() const {
    const std::optional<MappedFile> executable = MappedFile::open(directory_ / "exe");
    if (!executable && errno == EACCES)
      fail("process {} belongs to another user; only they or root can inspect it", id_);
    const Bytes bytes = executable ? executable->bytes() : Bytes();
    const std::string_view contents(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (contents.find(kSnapshotMagic) == std::string_view::npos) {
      fail("process {} ({}) is not a Hearth process", id_, firstLineOf(directory_ / "comm"));
    }
  }

  // Without one, the signal would end the process.
  bool hasHandler() const {
    constexpr std::string_view kLabel = "SigCgt:";
    std::ifstream status(directory_ / "status");
    for (std::string line; std::getline(status, line);) {
      if (!line.starts_with(kLabel)) continue;
      return (std::stoull(line.substr(kLabel.size()), nullptr, 16) >> (agentSignal() - 1) & 1) != 0;
    }
    return false;
  }

  bool findAgent() {
    std::error_code error;
    for (std::filesystem::directory_iterator task(directory_ / "task", error), end; task != end;
         task.increment(error)) {
      agent_ = std::stoi(task->path().filename());
      if (agent_ != id_ && firstLineOf(task->path() / "comm") == kAgentThreadName) return true;
    }
    return false;
  }

  // Returns the connection.
  int summon() const {
    u64 number = 0;
    if (getrandom(&number, sizeof number, 0) != sizeof number) failToReach();
    const sockaddr_un address = meetingAddress(number);
    const Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(listener.get(), SOMAXCONN) != 0) {
      failToReach();
    }
    siginfo_t signal = {};
    signal.si_code = SI_QUEUE;
    signal.si_value.sival_ptr = reinterpret_cast<void*>(number);
    if (syscall(SYS_rt_tgsigqueueinfo, id_, agent_, agentSignal(), &signal) != 0) failToReach();

    setPatience(listener.get(), 1);
    for (const auto deadline = Clock::now() + kPatienceSeconds * 1s; Clock::now() < deadline; checkState()) {
      const int connection = accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC);
      if (connection < 0) continue;
      if (peerOf(connection).pid == id_) return connection;
      close(connection);
    }
    fail("process {} did not answer within {} seconds. If it is in a container, inspect it from inside", id_,
         kPatienceSeconds);
  }

  int id_;
  int agent_ = 0;
  std::filesystem::path directory_;
};

}  // namespace

std::unique_ptr<Target> openProcess(int processId) { return std::make_unique<ProcessTarget>(processId); }

}  // namespace hearth::diagnostics
