// A short pipeline, because a program waits in baseline code for as long as it takes. The importer has already inlined,
// so there is one function and no interprocedural pass. Functions without loops skip most of it.
//
// Some of LLVM's usual passes are absent for their effect and not for their cost: loop idiom recognition and memcpy
// formation would copy references bytewise, and tail call elimination would take frames out of stack traces.
#include "optimizer/middle_end.h"

#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

#include "optimizer/failure.h"
#include "optimizer/passes.h"
#include "optimizer/unit.h"

namespace hearth::optimizer {
namespace {

// In the notation of `opt -passes`, so that a dump can be put through any stage by hand.
constexpr const char* kPromote = "sroa<modify-cfg>";
constexpr const char* kTidy = "early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>";
constexpr const char* kFoldBranches =
    "jump-threading,correlated-propagation,simplifycfg<switch-range-to-icmp>,constraint-elimination";
constexpr const char* kShapeLoops =
    "loop-mssa(loop-simplifycfg,licm<no-allowspeculation>,simple-loop-unswitch<no-nontrivial;trivial>),"
    "loop-mssa(loop-simplifycfg,loop-rotate,licm<allowspeculation>,simple-loop-unswitch<no-nontrivial;trivial>),"
    "loop(loop-unroll-full),simplifycfg";
constexpr const char* kShareValues = "gvn";
constexpr const char* kPrepareLoops = "instcombine<no-verify-fixpoint>,simplifycfg,loop-simplify";
constexpr const char* kAfterVersioning = "simplifycfg,early-cse,instcombine<no-verify-fixpoint>";
constexpr const char* kDropDeadCode = "dse,adce";
constexpr const char* kVectorizeLoops =
    "loop-mssa(loop-rotate,licm<allowspeculation>),loop(indvars,loop-deletion),loop-vectorize,loop-load-elim";
constexpr const char* kFinish =
    "simplifycfg<no-keep-loops>,slp-vectorizer,vector-combine,instcombine<no-verify-fixpoint>";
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
    run(relaxNullChecks);
    run(kTidy);
    shrinkHeap();
    run(kFoldBranches);
    if (hasLoops()) run(kShapeLoops);
    run(kShareValues);
    shrinkHeap();
    if (hasLoops()) {
      run(kPrepareLoops);
      if (run(versionLoops)) run(kAfterVersioning);
    }
    run(kDropDeadCode);
    if (hasLoops()) run(kVectorizeLoops);
    run(kFinish);
    if (hasLoops()) run(kFinishLoops);
    if (hasSwitchToTabulate(unit_->function())) run(kTabulateSwitches);
  }

  // Once an object lives in registers, those that only it referred to may follow.
  void shrinkHeap() {
    for (int round = 0; round < kMaxEscapeRounds && run(simplifyHeapOperations); round++) run(kPromote);
  }

  void prepareForCodeGeneration() {
    run(isolateTailCalls);
    run(markImplicitNullChecks);
    run(keepBasePointers);
    run(expandHeapOperations);
  }

  bool hasLoops() { return !functions_.getResult<llvm::LoopAnalysis>(unit_->function()).empty(); }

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
