#include "optimizer/optimizer.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

#include "compiler/ir/ir.h"
#include "optimizer/code_generator.h"
#include "optimizer/disassembler.h"
#include "optimizer/failure.h"
#include "optimizer/lowering.h"
#include "optimizer/middle_end.h"
#include "optimizer/target.h"
#include "optimizer/unit.h"

namespace hearth::optimizer {
namespace {

#ifdef NDEBUG
constexpr bool kVerifiesOwnPasses = false;
#else
constexpr bool kVerifiesOwnPasses = true;
#endif

// LLVM would end the process in both cases.
void failOnFatalError(void* /*context*/, const char* reason, bool /*wantsCrashReport*/) { throw Failure(reason); }

void failOnError(const llvm::DiagnosticInfo* diagnostic, void* /*context*/) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
  throw Failure(text);
}

void verify(Unit& unit) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyFunction(unit.function(), &stream)) throw Failure("invalid LLVM IR: " + problems);
}

// All that one thread needs to compile, which is too costly to set up for each function.
class Compiler {
 public:
  explicit Compiler(const Environment& environment)
      : environment_(environment),
        target_(createTargetMachine(environment.cpu)),
        middleEnd_(*target_),
        generator_(*target_) {}

  CompiledCode compile(const ir::Function& function, std::string* dump) {
    Unit& unit = unit_.emplace(environment_, dump != nullptr);
    unit.context().setDiagnosticHandlerCallBack(failOnError);
    unit.module().setTargetTriple(target_->getTargetTriple());
    unit.module().setDataLayout(target_->createDataLayout());

    lower(function, unit);
    verify(unit);
    middleEnd_.optimize(unit);
    if (dump != nullptr) llvm::raw_string_ostream(*dump) << unit.module();
    if (kVerifiesOwnPasses) verify(unit);
    CompiledCode code = generator_.generate(unit);
    unit_.reset();

    code.method = function.method;
    code.tier = Tier::Optimized;
    code.kind = function.kind;
    code.sites = function.sites;
    code.regions = function.regions;
    return code;
  }

 private:
  const Environment& environment_;
  std::unique_ptr<llvm::TargetMachine> target_;
  MiddleEnd middleEnd_;
  CodeGenerator generator_;
  std::optional<Unit> unit_;
};

class LlvmOptimizer final : public Optimizer {
 public:
  explicit LlvmOptimizer(const Environment& environment) : environment_(environment) {
    static std::once_flag once;
    std::call_once(once, [] { llvm::install_fatal_error_handler(failOnFatalError); });
  }

  Outcome compile(const ir::Function& function, std::string* llvmIrDump) override {
    try {
      // An exception runs no destructor in LLVM's frames, so after one the compiler is not even fit to be deleted.
      Compiler* compiler = takeCompiler().release();
      Outcome outcome = {.code = compiler->compile(function, llvmIrDump), .failure = {}};
      const std::lock_guard lock(mutex_);
      idle_.emplace_back(compiler);
      return outcome;
    } catch (const std::exception& error) {
      return {.code = {}, .failure = error.what()};
    }
  }

  std::string disassemble(const CompiledCode& code, std::string (*describe)(const Symbol&)) override {
    try {
      return optimizer::disassemble(code, describe);
    } catch (const std::exception& error) {
      return std::string("cannot disassemble: ") + error.what() + "\n";
    }
  }

 private:
  std::unique_ptr<Compiler> takeCompiler() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<Compiler>(environment_);
    std::unique_ptr<Compiler> compiler = std::move(idle_.back());
    idle_.pop_back();
    return compiler;
  }

  const Environment environment_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Compiler>> idle_;
};

}  // namespace
}  // namespace hearth::optimizer

hearth::optimizer::Optimizer* hearthCreateOptimizer(const hearth::optimizer::Environment* environment) {
  return new hearth::optimizer::LlvmOptimizer(*environment);
}
