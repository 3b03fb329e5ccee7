#pragma once

#include <llvm/ADT/SmallString.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Support/raw_ostream.h>

#include "optimizer/machine_passes.h"

namespace llvm {
class TargetMachine;
}

namespace hearth::optimizer {

// LLVM's back end, set up once. One thread at a time may use it, for any number of units.
class CodeGenerator {
 public:
  explicit CodeGenerator(llvm::TargetMachine& target);

  // Fills in all that does not come from the IR function unchanged.
  CompiledCode generate(Unit& unit);

 private:
  MachineJob job_;
  llvm::SmallString<0> object_;
  llvm::raw_svector_ostream stream_;
  llvm::legacy::PassManager passes_;
};

}  // namespace hearth::optimizer
