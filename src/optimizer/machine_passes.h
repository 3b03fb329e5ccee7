// Hearth's own passes over LLVM's machine instructions.
#pragma once

#include "optimizer/frame_facts.h"

namespace llvm {
class Pass;
}

namespace hearth::optimizer {

class Unit;

// What the passes are working on. They outlive any one function.
struct MachineJob {
  const Unit* unit = nullptr;
  FrameFacts facts;
};

// Before register allocation: makes each call that has a landing pad clobber every register but the frame pointer.
llvm::Pass* createRegionClobberPass(MachineJob& job);

// Last of all: labels the ranges and the landing pads, and fills in the job's facts.
llvm::Pass* createRangeLabelPass(MachineJob& job);

}  // namespace hearth::optimizer
