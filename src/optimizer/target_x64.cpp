#include <llvm-c/Target.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

#include "optimizer/failure.h"
#include "optimizer/target.h"
#include "support/cpu_features.h"

namespace hearth::optimizer {
namespace {

// What LLVM lets us choose in no other way.
constexpr const char* kOptions[] = {
    "hearth",
    // The rules of runtime/compiled_code.h: a frame from the first instruction on, and a stack pointer that rests.
    "-enable-shrink-wrap=false",
    "-no-x86-call-frame-opt",
    // Accesses that stand for different null checks must stay apart.
    "-enable-tail-merge=false",
    // Our profiles tell how often a branch is taken but not how predictably, and this would guess.
    "-x86-cmov-converter=false",
    // Enough to unroll a 3 by 3 stencil with its checks. Longer loops are left to the vectorizer.
    "-unroll-threshold=400",
    "-unroll-full-max-count=16",
    // Compile time.
    "-force-target-max-vector-interleave=2",
    "-disable-constant-hoisting",
    "-disable-mergeicmps",
    "-disable-partial-libcall-inlining",
    "-disable-replace-with-vec-lib",
    "-disable-post-ra",
    "-x86-machine-combiner=false",
};

}  // namespace

const char* const kTargetTriple = "x86_64-unknown-linux-gnu";

void initializeTarget() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86Disassembler();
    std::string errors;
    llvm::raw_string_ostream stream(errors);
    if (!llvm::cl::ParseCommandLineOptions(std::size(kOptions), kOptions, "", &stream)) throw Failure(errors);
  });
}

std::unique_ptr<llvm::TargetMachine> createTargetMachine(const CpuFeatures& cpu) {
  initializeTarget();
  const llvm::Triple triple(kTargetTriple);
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) throw Failure(error);

  const char* level = cpu.avx2 ? "x86-64-v3" : cpu.sse42 ? "x86-64-v2" : "x86-64";
  // Testing whether a 64-bit division fits in 32 bits costs more than it saves on current processors.
  std::string features = "+prefer-no-gather,+prefer-no-scatter,-idivq-to-divl";
  if (cpu.aes) features += ",+aes";
  if (cpu.pclmulqdq) features += ",+pclmul";

  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, level, features, options, llvm::Reloc::PIC_, llvm::CodeModel::Small, llvm::CodeGenOptLevel::Default));
}

}  // namespace hearth::optimizer
