// A short pipeline, because a program waits in baseline code for as long as it takes. The importer has already inlined,
// so there is one function and no interprocedural pass. Most of it runs only for functions with a kernel, a hot
// loop that computes rather than calls.
//
// Some of LLVM's usual passes are absent for their effect and not for their cost: loop idiom recognition and memcpy
// formation would copy references bytewise, and tail call elimination would take frames out of stack traces.
#include "optimizer/middle_end.h"

#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

#include "optimizer/failure.h"
#include "optimizer/loop_survey.h"
#include "optimizer/passes.h"
#include "optimizer/unit.h"

namespace hearth::optimizer {
namespace {

// In the notation of `opt -passes`, so that a dump can be put through any stage by hand.
constexpr const char* kPromote = "sroa<modify-cfg>";
constexpr const char* kTidy = "early-cse,simplifycfg,instcombine<no-verify-fixpoint>";
constexpr const char* kFoldBranches = "jump-threading,correlated-propagation,simplifycfg<switch-range-to-icmp>";
constexpr const char* kRotateLoops = "loop-mssa(loop-rotate,licm<allowspeculation>)";
// Unswitching comes first: rotation takes the first exit of the header, which must not be a null check.
constexpr const char* kShapeKernels =
    "constraint-elimination,"
    "loop-mssa(loop-simplifycfg,licm<no-allowspeculation>,simple-loop-unswitch<no-nontrivial;trivial>),"
    "loop-mssa(loop-simplifycfg,loop-rotate,licm<allowspeculation>,simple-loop-unswitch<no-nontrivial;trivial>),"
    "loop(loop-unroll-full),simplifycfg";
constexpr const char* kShareValues = "gvn";
constexpr const char* kPrepareVersioning = "instcombine<no-verify-fixpoint>,simplifycfg,loop-simplify";
constexpr const char* kAfterVersioning = "simplifycfg,early-cse,instcombine<no-verify-fixpoint>";
constexpr const char* kDropDeadCode = "dse,adce";
constexpr const char* kCountLoops = "loop-mssa(loop-rotate,licm<allowspeculation>),loop(indvars,loop-deletion)";
constexpr const char* kVectorizeLoops = "loop-vectorize,loop-load-elim";
constexpr const char* kMergeBlocks = "simplifycfg<no-keep-loops>";
constexpr const char* kVectorizeBlocks = "slp-vectorizer,vector-combine";
constexpr const char* kCombine = "instcombine<no-verify-fixpoint>";
constexpr const char* kFinishLoops =
    "loop-unroll<O2;no-peeling;no-runtime;no-partial>,loop-mssa(licm<allowspeculation>),simplifycfg<no-keep-loops>";
constexpr const char* kTabulateSwitches = "simplifycfg<no-keep-loops;switch-to-arithmetic;switch-to-lookup>";

constexpr int kMaxEscapeRounds = 4;

// A table of symbols would hold absolute addresses.
bool hasSwitchToTabulate(const llvm::Function& function) {
  bool hasSwitch = false;
  auto isAddress = [](const llvm::Value* value) { return llvm::isa<llvm::GlobalValue, llvm::ConstantExpr>(value); };
  for (const llvm::BasicBlock& block : function) {
    hasSwitch |= llvm::isa<llvm::SwitchInst>(block.getTerminator());
    for (const llvm::PHINode& phi : block.phis()) {
      if (llvm::any_of(phi.incoming_values(), isAddress)) return false;
    }
  }
  return hasSwitch;
}

bool computesOnFloatsOrVectors(const llvm::Function& function) {
  return llvm::any_of(llvm::instructions(function), [](const llvm::Instruction& instruction) {
    return instruction.getType()->isVectorTy() ||
           (instruction.getType()->isFloatingPointTy() && llvm::isa<llvm::BinaryOperator>(instruction));
  });
}

}  // namespace

class MiddleEnd::Pipeline {
 public:
  explicit Pipeline(llvm::TargetMachine& target) : builder_(&target), library_(target.getTargetTriple()) {
    library_.disableAllFunctions();
    functions_.registerPass([&] { return llvm::TargetLibraryAnalysis(library_); });
    functions_.registerPass([] {
      llvm::AAManager aliases;
      aliases.registerFunctionAnalysis<llvm::TypeBasedAA>();
      aliases.registerFunctionAnalysis<llvm::ScopedNoAliasAA>();
      aliases.registerFunctionAnalysis<llvm::BasicAA>();
      return aliases;
    });
    builder_.registerModuleAnalyses(modules_);
    builder_.registerFunctionAnalyses(functions_);
    builder_.registerLoopAnalyses(loops_);
    builder_.crossRegisterProxies(loops_, functions_, components_, modules_);
  }

  void optimize(Unit& unit) {
    unit_ = &unit;
    simplify();
    prepareForCodeGeneration();
    loops_.clear();
    functions_.clear();
  }

 private:
  void simplify() {
    run(kPromote);
    shrinkHeap();
    run(foldFloatConstants);
    run(relaxNullChecks);
    run(kTidy);
    shrinkHeap();
    run(unbiasExtremes);
    run(kFoldBranches);

    const LoopKind busiest = busiestLoop();
    if (busiest != LoopKind::Cold) run(busiest == LoopKind::Kernel ? kShapeKernels : kRotateLoops);
    run(kShareValues);
    shrinkHeap();
    if (busiest == LoopKind::Kernel) {
      run(kPrepareVersioning);
      if (run(versionLoops)) run(kAfterVersioning);
    }
    run(kDropDeadCode);
    if (busiest == LoopKind::Kernel) run(kCountLoops);
    const bool vectorizesLoops = busiest == LoopKind::Kernel && hasLoopToVectorize();
    if (vectorizesLoops) run(kVectorizeLoops);
    run(kMergeBlocks);
    if (computesOnFloatsOrVectors(unit_->function())) run(kVectorizeBlocks);
    run(kCombine);
    const bool unrolls = busiest == LoopKind::Kernel && run(chooseLoopsToUnroll);
    if (vectorizesLoops || unrolls) run(kFinishLoops);
    run(expandVectorConversions);
    if (hasSwitchToTabulate(unit_->function())) run(kTabulateSwitches);
  }

  // Once an object lives in registers, those that only it referred to may follow.
  void shrinkHeap() {
    for (int round = 0; round < kMaxEscapeRounds && run(simplifyHeapOperations); round++) run(kPromote);
  }

  void prepareForCodeGeneration() {
    run(isolateTailCalls);
    run(keepBasePointers);
    run(expandHeapOperations);
    run(makeNullChecksImplicit);
  }

  llvm::LoopInfo& loops() { return functions_.getResult<llvm::LoopAnalysis>(unit_->function()); }

  LoopKind busiestLoop() {
    LoopKind busiest = LoopKind::Cold;
    for (const llvm::Loop* loop : loops().getLoopsInPreorder()) {
      busiest = std::max(busiest, kindOf(*loop, functions_.getResult<llvm::BlockFrequencyAnalysis>(unit_->function())));
    }
    return busiest;
  }

  bool hasLoopToVectorize() {
    return llvm::any_of(loops().getLoopsInPreorder(), [](const llvm::Loop* loop) {
      return loop->isInnermost() && loop->getExitingBlock() != nullptr &&
             !llvm::getBooleanLoopAttribute(loop, "llvm.loop.isvectorized");
    });
  }

  bool run(bool (*pass)(Unit&, Analyses&)) {
    const bool changed = pass(*unit_, functions_);
    if (changed) functions_.invalidate(unit_->function(), llvm::PreservedAnalyses::none());
    return changed;
  }

  void run(const char* stage) {
    const auto [entry, isNew] = stages_.try_emplace(stage);
    if (isNew) {
      if (llvm::Error error = builder_.parsePassPipeline(entry->second, stage))
        throw Failure(toString(std::move(error)));
    }
    entry->second.run(unit_->function(), functions_);
  }

  llvm::PassBuilder builder_;
  llvm::TargetLibraryInfoImpl library_;
  llvm::LoopAnalysisManager loops_;
  llvm::FunctionAnalysisManager functions_;
  llvm::CGSCCAnalysisManager components_;
  llvm::ModuleAnalysisManager modules_;
  std::map<const char*, llvm::FunctionPassManager> stages_;
  Unit* unit_ = nullptr;
};

MiddleEnd::MiddleEnd(llvm::TargetMachine& target) : pipeline_(std::make_unique<Pipeline>(target)) {}

MiddleEnd::~MiddleEnd() = default;

void MiddleEnd::optimize(Unit& unit) { pipeline_->optimize(unit); }

}  // namespace hearth::optimizer
