#include "optimizer/heap_operations.h"

#include "gc/allocator.h"
#include "types/object.h"

namespace hearth::optimizer {
namespace {

constexpr llvm::StringLiteral kNames[] = {"hearth.new.object", "hearth.new.array", "hearth.write.barrier"};

llvm::StringRef nameOf(HeapOperation operation) { return kNames[static_cast<u8>(operation)]; }

// Not `allockind("zeroed")`, from which LLVM would conclude that the MethodTable and the length are zero too.
// `simplifyHeapOperations` supplies what is known instead.
void describeAllocator(llvm::Function& function) {
  function.setOnlyAccessesInaccessibleMemory();
  function.addRetAttr(llvm::Attribute::NoAlias);
  function.addRetAttr(llvm::Attribute::NonNull);
  function.addRetAttr(llvm::Attribute::NoUndef);
  function.addRetAttr(llvm::Attribute::getWithDereferenceableBytes(function.getContext(), Array::kVectorDataOffset));
}

// The barrier reads its address as far as LLVM knows, so the store cannot sink below it, out of a loop for instance.
void describeBarrier(llvm::Function& function) {
  function.setMemoryEffects(llvm::MemoryEffects::inaccessibleMemOnly() |
                            llvm::MemoryEffects::argMemOnly(llvm::ModRefInfo::Ref));
  function.setDoesNotThrow();
  for (llvm::Argument& argument : function.args()) {
    argument.addAttr(llvm::Attribute::getWithCaptureInfo(function.getContext(), llvm::CaptureInfo::none()));
  }
  function.addParamAttr(1, llvm::Attribute::ReadNone);
}

}  // namespace

llvm::Function* declarationOf(Unit& unit, HeapOperation operation) {
  if (llvm::Function* declared = unit.module().getFunction(nameOf(operation))) return declared;

  llvm::Type* pointer = llvm::PointerType::get(unit.context(), 0);
  llvm::Type* word = llvm::Type::getInt64Ty(unit.context());
  auto declare = [&](llvm::Type* result, llvm::ArrayRef<llvm::Type*> parameters) -> llvm::Function& {
    auto* function = llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                            llvm::GlobalValue::ExternalLinkage, nameOf(operation), unit.module());
    function->setWillReturn();
    return *function;
  };
  switch (operation) {
    case HeapOperation::NewObject: describeAllocator(declare(pointer, {pointer, word})); break;
    case HeapOperation::NewArray: describeAllocator(declare(pointer, {pointer, word, word})); break;
    case HeapOperation::WriteBarrier:
      describeBarrier(declare(llvm::Type::getVoidTy(unit.context()), {pointer, pointer}));
      break;
  }
  return unit.module().getFunction(nameOf(operation));
}

std::vector<llvm::CallBase*> callsOf(Unit& unit, HeapOperation operation) {
  std::vector<llvm::CallBase*> calls;
  if (llvm::Function* declared = unit.module().getFunction(nameOf(operation))) {
    for (llvm::User* user : declared->users()) calls.push_back(llvm::cast<llvm::CallBase>(user));
  }
  return calls;
}

std::optional<HeapOperation> heapOperationOf(const llvm::Value* value) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(value);
  if (call == nullptr || call->getCalledFunction() == nullptr) return std::nullopt;
  const auto* found = llvm::find(kNames, call->getCalledFunction()->getName());
  if (found == std::end(kNames)) return std::nullopt;
  return static_cast<HeapOperation>(found - kNames);
}

std::optional<Allocation> Allocation::of(llvm::Value* value) {
  const std::optional<HeapOperation> operation = heapOperationOf(value);
  if (!operation || operation == HeapOperation::WriteBarrier) return std::nullopt;
  return Allocation(llvm::cast<llvm::CallBase>(value));
}

std::vector<Allocation> Allocation::allIn(Unit& unit) {
  std::vector<Allocation> allocations;
  for (const HeapOperation operation : {HeapOperation::NewObject, HeapOperation::NewArray}) {
    for (llvm::CallBase* call : callsOf(unit, operation)) allocations.push_back(Allocation(call));
  }
  return allocations;
}

llvm::Value* Allocation::size(llvm::IRBuilderBase& builder) const {
  if (length() == nullptr) return call_->getArgOperand(1);
  constexpr u64 kRounding = gc::kGranuleBytes - 1;
  constexpr u64 kEmptySize = gc::kHeaderBytes + Array::kVectorDataOffset;
  llvm::Value* elements = builder.CreateMul(length(), call_->getArgOperand(1));
  return builder.CreateAnd(builder.CreateAdd(elements, builder.getInt64(kEmptySize + kRounding)), ~kRounding);
}

std::optional<u64> Allocation::constantSize() const {
  if (!llvm::isa<llvm::ConstantInt>(call_->getArgOperand(1))) return std::nullopt;
  if (length() != nullptr) {
    const auto* known = llvm::dyn_cast<llvm::ConstantInt>(length());
    if (known == nullptr || known->getZExtValue() > Array::kMaxLength) return std::nullopt;
  }
  llvm::IRBuilder<> folder(call_->getContext());
  return llvm::cast<llvm::ConstantInt>(size(folder))->getZExtValue();
}

void Allocation::initialize(llvm::IRBuilderBase& builder, llvm::Value* object, bool isVolatile) const {
  builder.CreateStore(type(), object, isVolatile);
  if (length() == nullptr) return;
  builder.CreateStore(builder.CreateTrunc(length(), builder.getInt32Ty()),
                      builder.CreatePtrAdd(object, builder.getInt64(Object::kLengthOffset)), isVolatile);
}

}  // namespace hearth::optimizer
