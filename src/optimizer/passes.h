// Hearth's own passes over LLVM IR, in the order in which optimizer/middle_end.cpp first runs them. Each says whether
// it changed anything.
#pragma once

#include <llvm/IR/Analysis.h>
#include <llvm/IR/PassManager.h>

namespace hearth::optimizer {

class Unit;
using Analyses = llvm::FunctionAnalysisManager;

// Drops needless barriers, folds the MethodTable and length of new objects, and turns those that do not escape into
// allocas. Worth repeating after each promotion of allocas.
bool simplifyHeapOperations(Unit& unit, Analyses& analyses);

// Folds float arithmetic on constants to what the processor would give.
bool foldFloatConstants(Unit& unit, Analyses& analyses);

// Makes null checks test the start of an address, and leaves pointer arithmetic to the hardware.
bool relaxNullChecks(Unit& unit, Analyses& analyses);

// Lets branches that only choose a minimum or maximum become selects, however predictable they are.
bool unbiasExtremes(Unit& unit, Analyses& analyses);

// Gives each hot innermost loop a copy without the checks that can be decided before it starts.
bool versionLoops(Unit& unit, Analyses& analyses);

// Marks the tiny loops that are still scalar for unrolling.
bool chooseLoopsToUnroll(Unit& unit, Analyses& analyses);

// Spells out saturating conversions of vectors in operations that the processor has.
bool expandVectorConversions(Unit& unit, Analyses& analyses);

// The rest prepare for code generation. No pass of LLVM's middle end may follow them.

// Lets each tail call be followed by its own return again.
bool isolateTailCalls(Unit& unit, Analyses& analyses);

// Keeps a pointer into each object for as long as it is accessed.
bool keepBasePointers(Unit& unit, Analyses& analyses);

// Replaces allocations and barriers by their inline sequences, and orders the stores that publish objects.
bool expandHeapOperations(Unit& unit, Analyses& analyses);

// Removes each null check that the access behind it can perform by faulting.
bool makeNullChecksImplicit(Unit& unit, Analyses& analyses);

}  // namespace hearth::optimizer
