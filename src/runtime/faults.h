// Hardware faults. A null access in generated code becomes a NullReferenceException; a stack overflow or any other
// fault is reported with the managed stack, and aborts the process.
#pragma once

#include <csignal>

namespace hearth {

// Called once, before any managed code runs.
void installFaultHandlers();

// The stack on which faults of the constructing thread are handled. Each thread that runs managed code holds one, and
// destroys it itself.
class FaultStack {
 public:
  FaultStack();
  ~FaultStack();
  FaultStack(const FaultStack&) = delete;
  FaultStack& operator=(const FaultStack&) = delete;

 private:
  void* memory_;
  stack_t previous_ = {};
};

}  // namespace hearth
