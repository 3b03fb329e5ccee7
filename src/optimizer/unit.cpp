#include "optimizer/unit.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/MDBuilder.h>

#include "optimizer/object_names.h"

namespace hearth::optimizer {
namespace {

constexpr u32 kOverwhelmingWeight = 1 << 20;

// Declarations are hidden, so that LLVM reaches them by distance instead of through a table.
void makeNear(llvm::GlobalObject& declaration) {
  declaration.setVisibility(llvm::GlobalValue::HiddenVisibility);
  declaration.setDSOLocal(true);
}

}  // namespace

Unit::Unit(const Environment& environment, bool keepsNames)
    : environment_(environment), module_("", context_), places_(1) {
  context_.setDiscardValueNames(!keepsNames);
}

void Unit::define(llvm::FunctionType* type) {
  function_ = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, "method", module_);
  makeNear(*function_);

  llvm::DIBuilder debug(module_);
  llvm::DIFile* file = debug.createFile("places", "");
  debug.createCompileUnit(llvm::dwarf::DW_LANG_C, file, "", true, "", 0, "", llvm::DICompileUnit::NoDebug);
  function_->setSubprogram(debug.createFunction(file, "method", "", file, 0, debug.createSubroutineType({}), 0,
                                                llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition));
  debug.finalize();
}

std::string Unit::declare(const Symbol& symbol) {
  std::string name = objectName(NameKind::Symbol, symbols_.size());
  symbols_.push_back(symbol);
  if (symbol.name != nullptr && !context_.shouldDiscardValueNames()) name.append(".").append(symbol.name);
  return name;
}

llvm::Constant* Unit::address(const Symbol& symbol) {
  llvm::GlobalObject*& declaration = declarations_[{symbol.kind, symbol.entity, nullptr}];
  if (declaration == nullptr) {
    // The size of a declaration bounds no access. It only tells LLVM how much it may load speculatively.
    llvm::Type* word = llvm::Type::getInt64Ty(context_);
    auto* variable =
        new llvm::GlobalVariable(module_, word, false, llvm::GlobalValue::ExternalLinkage, nullptr, declare(symbol));
    variable->setAlignment(llvm::Align(1));
    makeNear(*variable);
    declaration = variable;
  }
  return declaration;
}

llvm::Function* Unit::routine(const Symbol& symbol, llvm::FunctionType* type) {
  llvm::GlobalObject*& declaration = declarations_[{symbol.kind, symbol.entity, type}];
  if (declaration == nullptr) {
    declaration = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, declare(symbol), module_);
    makeNear(*declaration);
  }
  return llvm::cast<llvm::Function>(declaration);
}

bool Unit::calls(const llvm::Instruction& instruction, const Routine& routine) const {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call == nullptr) return false;
  const auto found = declarations_.find({SymbolKind::Routine, routine.address, call->getFunctionType()});
  return found != declarations_.end() && found->second == call->getCalledOperand();
}

llvm::DebugLoc Unit::locate(const Place& place) {
  const auto [entry, isNew] = lines_.try_emplace(place, places_.size());
  if (isNew) places_.push_back(place);
  return llvm::DILocation::get(context_, entry->second, 0, function_->getSubprogram());
}

Place Unit::placeOf(const llvm::DebugLoc& location) const { return places_[location ? location.getLine() : 0]; }

llvm::MDNode* Unit::unlikely() { return llvm::MDBuilder(context_).createBranchWeights(1, kOverwhelmingWeight); }

llvm::MDNode* Unit::likely() { return llvm::MDBuilder(context_).createBranchWeights(kOverwhelmingWeight, 1); }

}  // namespace hearth::optimizer
