// The optimizing back end, as the executable sees it. It is a shared module, so that a run in which nothing gets hot
// never loads LLVM. The module imports nothing from the executable: all that it needs arrives in an `Environment`.
#pragma once

#include <string>

#include "runtime/compiled_code.h"

namespace hearth::ir {
struct Function;
}

namespace hearth::optimizer {

struct Environment;  // `hostEnvironment()` in optimizer/host_environment.h makes the one of this process

struct Outcome {
  CompiledCode code;
  std::string failure;  // why there is no code; empty on success

  explicit operator bool() const { return failure.empty(); }
};

// Any number of threads may use it at once. It touches no managed object, never calls the executable, and throws
// nothing, so it can run in a GC safe region. Compiling recurses deeply: give the thread megabytes of stack.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // `llvmIrDump`, unless null, receives the LLVM IR that machine code was made from.
  virtual Outcome compile(const ir::Function& function, std::string* llvmIrDump) = 0;

  // A listing of code from either tier, with its relocations and ranges. `describe` names the symbols.
  virtual std::string disassemble(const CompiledCode& code, std::string (*describe)(const Symbol&)) = 0;
};

}  // namespace hearth::optimizer

// The module's only export. The caller owns the result; the environment is copied.
extern "C" [[gnu::visibility("default")]] hearth::optimizer::Optimizer* hearthCreateOptimizer(
    const hearth::optimizer::Environment* environment);
