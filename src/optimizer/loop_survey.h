// Which loops are worth which effort.
#pragma once

#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/LoopInfo.h>

namespace hearth::optimizer {

enum class LoopKind {
  Cold,    // rarely entered, or left at once
  Hot,     // but its time goes to calls or inner loops
  Kernel,  // hot, innermost, of bounded size, and all but free of calls
};

double iterationsPerEntry(const llvm::Loop& loop, const llvm::BlockFrequencyInfo& frequencies);
LoopKind kindOf(const llvm::Loop& loop, const llvm::BlockFrequencyInfo& frequencies);

}  // namespace hearth::optimizer
