// How an inspector reaches a process.
//
// The process has one thread, known by its name, that blocks every signal and waits for one. It holds no socket or
// file. The inspector listens on an abstract Unix socket with a random number in its name, and sends that number with
// the signal to that thread alone, so no call of the program is interrupted. The kernel lets only the same user or root
// signal it. The thread connects, each side checks who the other is, the inspector sends a Call, and the process
// answers with a snapshot.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>

#include "diagnostics/snapshot/format.h"

namespace hearth::diagnostics {

inline constexpr const char* kAgentThreadName = "hearth:inspect";

// SIGRTMIN is the collector's.
inline int agentSignal() { return SIGRTMIN + 1; }

struct Call {
  u64 version = kSnapshotVersion;
  Request request;
};

sockaddr_un meetingAddress(u64 number);
ucred peerOf(int socket);
// Bounds each read and write.
void setPatience(int socket, int seconds);

}  // namespace hearth::diagnostics
