// What is printed before a fault ends the process. It runs in the signal handler, and allocates: that is not safe, but
// nothing is left to lose.
#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "runtime/stack_walk.h"

namespace hearth {

class SignalContext;

void reportStackOverflow(const SignalContext& context);
void reportCrash(const siginfo_t& signal, const SignalContext& context);

// As `formatStack`, with the longest run of repeating frames shown once.
std::string formatFoldedStack(const std::vector<StackFrame>& frames);

}  // namespace hearth
