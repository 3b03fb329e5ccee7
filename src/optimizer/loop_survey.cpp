#include "optimizer/loop_survey.h"

#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/IR/IntrinsicInst.h>

#include "optimizer/heap_operations.h"

namespace hearth::optimizer {
namespace {

constexpr size_t kMaxKernelInstructions = 600;
constexpr double kMinIterationsPerEntry = 2;
constexpr u64 kMinIterationsPerCall = 16;
constexpr u64 kMaxCallsPerIteration = 4;  // of the function that holds the loop

bool isOpaqueCall(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::CallBase>(instruction) && !llvm::isa<llvm::IntrinsicInst>(instruction) &&
         !heapOperationOf(&instruction) && instruction.mayWriteToMemory();
}

}  // namespace

double iterationsPerEntry(const llvm::Loop& loop, const llvm::BlockFrequencyInfo& frequencies) {
  const llvm::BasicBlock* header = loop.getHeader();
  llvm::BlockFrequency entries(1);
  for (const llvm::BasicBlock* before : llvm::predecessors(header)) {
    if (loop.contains(before)) continue;
    entries += frequencies.getBlockFreq(before) * frequencies.getBPI()->getEdgeProbability(before, header);
  }
  return static_cast<double>(frequencies.getBlockFreq(header).getFrequency()) /
         static_cast<double>(entries.getFrequency());
}

LoopKind kindOf(const llvm::Loop& loop, const llvm::BlockFrequencyInfo& frequencies) {
  auto frequencyOf = [&](const llvm::BasicBlock* block) { return frequencies.getBlockFreq(block).getFrequency(); };
  const u64 iterations = frequencyOf(loop.getHeader());
  if (iterations < frequencies.getEntryFreq().getFrequency() / kMaxCallsPerIteration) return LoopKind::Cold;
  if (!loop.isInnermost()) return LoopKind::Hot;
  if (iterationsPerEntry(loop, frequencies) < kMinIterationsPerEntry) return LoopKind::Cold;

  size_t size = 0;
  u64 calls = 0;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    size += block->size();
    if (llvm::any_of(*block, isOpaqueCall)) calls = llvm::SaturatingAdd(calls, frequencyOf(block));
  }
  return size <= kMaxKernelInstructions && calls <= iterations / kMinIterationsPerCall ? LoopKind::Kernel
                                                                                       : LoopKind::Hot;
}

}  // namespace hearth::optimizer
