// One function on its way through LLVM, with the tables that lead from LLVM's names and lines back to ours.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueHandle.h>

#include <map>
#include <tuple>
#include <vector>

#include "optimizer/environment.h"
#include "runtime/compiled_code.h"

namespace hearth::optimizer {

// Where an instruction came from. It travels as the line number of a debug location, which LLVM keeps on a call that
// is marked `nomerge`. No debug information is ever emitted.
struct Place {
  u32 site = kNone;
  u32 region = kNone;  // only of a call that unwinds to a landing pad
  bool isTailCall = false;

  auto operator<=>(const Place&) const = default;
};

// The comparison of a null check.
struct NullTest {
  llvm::WeakVH comparison;
  bool accessFollows = false;  // so the hardware would notice a null too
};

class Unit {
 public:
  Unit(const Environment& environment, bool keepsNames);

  const Environment& environment() const { return environment_; }
  llvm::LLVMContext& context() { return context_; }
  llvm::Module& module() { return module_; }
  llvm::Function& function() { return *function_; }
  void define(llvm::FunctionType* type);

  // Symbols are declared under names of the form that optimizer/object_names.h gives.
  llvm::Constant* address(const Symbol& symbol);
  llvm::Function* routine(const Symbol& symbol, llvm::FunctionType* type);
  const std::vector<Symbol>& symbols() const { return symbols_; }
  bool calls(const llvm::Instruction& instruction, const Routine& routine) const;

  llvm::DebugLoc locate(const Place& place);
  Place placeOf(const llvm::DebugLoc& location) const;

  // Branch weights for a condition that almost never holds, and for one that almost always does.
  llvm::MDNode* unlikely();
  llvm::MDNode* likely();

  std::vector<NullTest>& nullTests() { return nullTests_; }

 private:
  std::string declare(const Symbol& symbol);

  const Environment& environment_;
  llvm::LLVMContext context_;
  llvm::Module module_;
  llvm::Function* function_ = nullptr;
  std::vector<Symbol> symbols_;
  std::map<std::tuple<SymbolKind, const void*, llvm::Type*>, llvm::GlobalObject*> declarations_;
  std::vector<Place> places_;  // by line; line 0 is LLVM's own for "unknown"
  std::map<Place, u32> lines_;
  std::vector<NullTest> nullTests_;
};

}  // namespace hearth::optimizer
