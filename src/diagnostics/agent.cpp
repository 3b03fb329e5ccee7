#include "diagnostics/agent.h"

#include <pthread.h>

#include <cstdio>
#include <filesystem>

#include <atomic>
#include <cerrno>
#include "compiler/stubs/interop/native_library.h"
#include "diagnostics/capture/capture.h"
#include "diagnostics/files.h"
#include "diagnostics/interruption.h"
#include "diagnostics/native_names.h"
#include "diagnostics/protocol.h"
#include "runtime/crash.h"
#include "support/mutex.h"
#include "support/options.h"

namespace hearth::diagnostics {
namespace {

// An inspector that stops reading holds up the program for two of these at most: a short write, and a failed one.
constexpr int kPatienceSeconds = 5;

// Absolute, since the program may change its directory.
constinit const std::string* crashSnapshotPath = nullptr;

void answer(u64 meeting) {
  const sockaddr_un address = meetingAddress(meeting);
  const Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  setPatience(connection.get(), kPatienceSeconds);
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return;
  if (const uid_t user = peerOf(connection.get()).uid; user != 0 && user != geteuid()) return;
  Call call;
  if (recv(connection.get(), &call, sizeof call, MSG_WAITALL) != sizeof call) return;
  try {
    // An inspector of another version learns so from the header of the answer.
    captureProcess(call.version == kSnapshotVersion ? call.request : Request(), connection.get());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the inspector reports the unfinished answer
  }
}

sigset_t agentSignalSet() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, agentSignal());
  return signals;
}

void* runAgent(void* /*argument*/) {
  pthread_setname_np(pthread_self(), kAgentThreadName);
  const sigset_t awaited = agentSignalSet();
  for (siginfo_t signal;;) {
    if (sigwaitinfo(&awaited, &signal) < 0 || signal.si_code != SI_QUEUE) continue;
    answer(reinterpret_cast<u64>(signal.si_value.sival_ptr));
  }
}

void startAgent() {
  static constinit std::atomic<bool> isStarted = false;
  if (isStarted.exchange(true)) return;
  sigset_t all;
  sigfillset(&all);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setsigmask_np(&attributes, &all);
  pthread_t thread = 0;
  if (pthread_create(&thread, &attributes, runAgent, nullptr) != 0) isStarted = false;
  pthread_attr_destroy(&attributes);
}

void onKnock(int /*signal*/, siginfo_t* /*info*/, void* context) {
  const int error = errno;
  if (isHarmlessInterruption(context)) startAgent();
  errno = error;
}

// A second thread that crashes waits here, or it would end the process under the first.
void saveCrash(const Crash& crash) noexcept {
  static constinit Mutex lock;
  static constinit bool isSaved = false;
  const LockGuard guard(lock);
  if (std::exchange(isSaved, true)) return;
  try {
    replacePrivately(*crashSnapshotPath, [&](int file) { captureProcess({Request::kEverything}, file, &crash); });
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hearth: no snapshot of this crash: %s\n", error.what());
  }
}

}  // namespace

void configure() {
  if (!options().snapshotOnCrash.empty()) {
    checkReplaceable(options().snapshotOnCrash);
    crashSnapshotPath = new std::string(std::filesystem::absolute(options().snapshotOnCrash));
    onCrash = saveCrash;
  }
  if (options().perfMap != 0 || options().gdbNames != 0) startNamingCode();
}

void acceptInspectors() {
  if (options().inspectable == 0) return;
  interop::onForeignFunction = startAgent;
  struct sigaction action = {};
  action.sa_sigaction = onKnock;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(agentSignal(), &action, nullptr);
  const sigset_t knock = agentSignalSet();
  pthread_sigmask(SIG_UNBLOCK, &knock, nullptr);
}

}  // namespace hearth::diagnostics
