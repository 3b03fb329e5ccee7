#include "optimizer/machine_passes.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/MC/MCContext.h>

#include "optimizer/failure.h"
#include "optimizer/object_names.h"
#include "optimizer/unit.h"

namespace hearth::optimizer {
namespace {

class JobPass : public llvm::MachineFunctionPass {
 public:
  JobPass(char& identity, MachineJob& job) : MachineFunctionPass(identity), job_(job) {}

  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

 protected:
  Place placeOf(const llvm::MachineInstr& instruction) const { return job_.unit->placeOf(instruction.getDebugLoc()); }

  MachineJob& job_;
};

// No convention of LLVM's does this: `preserve_none` moves the arguments, and `no_callee_saved_registers` gives up the
// frame pointer too, and pushes it around the call. The mask of the first, on a C call, is just what a pad needs. The
// function then saves every callee-saved register, as it does any that it clobbers.
class RegionClobberPass final : public JobPass {
 public:
  explicit RegionClobberPass(MachineJob& job) : JobPass(identity, job) {}

  llvm::StringRef getPassName() const override { return "Clobber registers in regions"; }

  bool runOnMachineFunction(llvm::MachineFunction& function) override {
    if (function.getLandingPads().empty()) return false;
    const u32* onlyFramePointer =
        function.getSubtarget().getRegisterInfo()->getCallPreservedMask(function, llvm::CallingConv::PreserveNone);
    for (llvm::MachineBasicBlock& block : function) {
      for (llvm::MachineInstr& instruction : block) {
        if (!instruction.isCall() || placeOf(instruction).region == kNone) continue;
        for (llvm::MachineOperand& operand : instruction.operands()) {
          if (operand.isRegMask()) operand.setRegMask(onlyFramePointer);
        }
      }
    }
    return true;
  }

 private:
  static inline char identity = 0;
};

// A range starts at each call or access of memory whose place differs from the last. Only calls get a landing pad: at
// any other instruction, values may live in registers.
class RangeLabelPass final : public JobPass {
 public:
  explicit RangeLabelPass(MachineJob& job) : JobPass(identity, job) {}

  llvm::StringRef getPassName() const override { return "Label ranges"; }

  bool runOnMachineFunction(llvm::MachineFunction& function) override {
    padLabels_.clear();
    CodeRange current;
    for (llvm::MachineBasicBlock& block : function) {
      for (llvm::MachineInstr& instruction : block) {
        if (instruction.getOpcode() == llvm::TargetOpcode::LOCAL_ESCAPE) {
          job_.facts.filterFrameOffset = static_cast<i32>(instruction.getOperand(1).getImm());
        }
        const CodeRange next = rangeOf(instruction, current);
        if (next.site == current.site && next.region == current.region && next.landing == current.landing) continue;
        current = next;
        current.start = label(instruction);
        job_.facts.ranges.push_back(current);
      }
    }
    return true;
  }

 private:
  CodeRange rangeOf(llvm::MachineInstr& instruction, const CodeRange& current) {
    if (instruction.isCall()) return rangeOfCall(instruction);
    if (!instruction.mayLoadOrStore() || instruction.isMetaInstruction()) return current;
    const u32 site = siteOfAccess(instruction);
    return {.site = site != kNone ? site : current.site};
  }

  CodeRange rangeOfCall(llvm::MachineInstr& call) {
    const Place place = placeOf(call);
    if (place.isTailCall && !call.isReturn()) throw Failure("a tail call did not become a jump");
    if (place.region == kNone) return {.site = place.site};

    for (llvm::MachineBasicBlock* pad : call.getParent()->successors()) {
      if (!pad->isEHPad()) continue;
      const auto [entry, isNew] = padLabels_.try_emplace(pad);
      if (isNew) entry->second = label(pad->front());
      return {.site = place.site, .region = place.region, .landing = entry->second};
    }
    throw Failure("a call has lost its landing pad");
  }

  // As optimizer/null_checks.cpp leaves it: a volatile access, and then a fence with a site.
  u32 siteOfAccess(const llvm::MachineInstr& access) const {
    if (access.hasOrderedMemoryRef()) {
      for (const llvm::MachineInstr* next = access.getNextNode(); next != nullptr && !next->isCall();
           next = next->getNextNode()) {
        if (next->getOpcode() != llvm::TargetOpcode::MEMBARRIER) continue;
        if (placeOf(*next).site != kNone) return placeOf(*next).site;
        break;
      }
    }
    return placeOf(access).site;
  }

  u32 label(llvm::MachineInstr& instruction) {
    llvm::MachineFunction& function = *instruction.getMF();
    const std::string name = objectName(NameKind::Label, job_.facts.labelCount);
    instruction.setPreInstrSymbol(function, function.getContext().getOrCreateSymbol(name));
    return job_.facts.labelCount++;
  }

  static inline char identity = 0;
  llvm::DenseMap<llvm::MachineBasicBlock*, u32> padLabels_;
};

}  // namespace

llvm::Pass* createRegionClobberPass(MachineJob& job) { return new RegionClobberPass(job); }

llvm::Pass* createRangeLabelPass(MachineJob& job) { return new RangeLabelPass(job); }

}  // namespace hearth::optimizer
