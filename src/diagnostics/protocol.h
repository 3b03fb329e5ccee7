// How an inspector reaches a process.
//
// A process serves inspectors from an agent: a thread, known by its name, that blocks every signal and waits for one.
// Starting it would add 0.2 ms to every run, so at first there is only a handler for that signal. The inspector knocks
// with it until the handler finds a moment at which it can start the agent. The framework's system calls retry when a
// signal interrupts them, but other native code may not, so a program that uses any has its agent started beforehand.
//
// The agent holds no socket or file. The inspector listens on an abstract Unix socket with a random number in its name,
// and queues the signal with that number for the agent alone; the kernel allows that only to the same user and to root.
// The agent connects, each side checks who the other is, the inspector sends a Call, and the agent sends a snapshot.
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
