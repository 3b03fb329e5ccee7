// LLVM's description of the processor.
#pragma once

#include <memory>

namespace llvm {
class TargetMachine;
}

namespace hearth {
struct CpuFeatures;
}

namespace hearth::optimizer {

extern const char* const kTargetTriple;

// Registers the target and sets LLVM's process-wide options. Only the first call does anything.
void initializeTarget();

// For exactly these features, so that the code runs wherever they hold.
std::unique_ptr<llvm::TargetMachine> createTargetMachine(const CpuFeatures& cpu);

}  // namespace hearth::optimizer
