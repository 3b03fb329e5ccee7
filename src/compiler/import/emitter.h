// The state of one compilation, which a method shares with all that is inlined into it, and the operations that move
// values between the evaluation stack and memory.
#pragma once

#include <unordered_map>
#include <vector>

#include "compiler/abi.h"
#include "compiler/import/operand.h"
#include "compiler/importer.h"
#include "compiler/ir/builder.h"

namespace hearth {

class Module;

// A method that is being imported.
struct InlineFrame {
  MethodDesc* method = nullptr;
  const InlineFrame* caller = nullptr;
  u32 depth = 0;
};

class Emitter : public ir::Builder {
 public:
  Emitter(ir::Function& function, const ImportRequest& request, RuntimeView& view);

  [[nodiscard]] bool isOptimizing() const { return request.tier == Tier::Optimized; }

  // Whether the current block deserves long fast paths rather than short calls.
  [[nodiscard]] bool favorsSpeed() const { return isOptimizing() && !block()->cold; }

  // How many bytes of IL are worth adding here to save a call.
  [[nodiscard]] double spendable() const { return appetite * frequency / peakFrequency; }

  // Control flow. Once a path has ended, what is emitted goes into a block that nothing reaches.
  ir::Block* newColdBlock();
  void endPath();  // control does not get past here
  void detach();   // the current block has its terminator, or a join will give it one
  [[nodiscard]] bool isPathEnded() const { return block() == deadBlock_; }
  void callAndEndPath(const Routine& routine, std::initializer_list<ir::Value> arguments = {});

  // Emits `slowPath` to run only if `condition` is zero.
  template <typename Body>
  void unless(ir::Value condition, Body slowPath) {
    if (condition->isConst() && condition->imm != 0) return;
    ir::Block* after = newBlock();
    ir::Block* slow = newColdBlock();
    branch(condition, after, slow);
    setBlock(slow);
    slowPath();
    jump(after);
    setBlock(after);
  }

  // Conversions that IL leaves implicit. They raise InvalidProgram for an operand that cannot serve.
  ir::Value scalar(const Operand& operand);
  ir::Value scalarAs(ir::Type type, const Operand& operand);
  Operand coerce(const Shape& shape, const Operand& operand);
  static Operand operandOf(const Shape& shape, ir::Value value);
  Operand zeroOf(const Shape& shape);
  Operand boolean(bool value) { return Operand::number(int32(value ? 1 : 0)); }

  // Places.
  Place temporary(const Shape& shape);
  Place frameSlot(u32 size, u32 alignment);
  Place pointee(const Operand& pointer);
  Place fieldsOf(const Operand& object);
  Place inMemory(const Operand& operand);  // where an aggregate or a number can be read
  void checkNotNull(Place& place);
  void checkNotNull(const Operand& object);
  ir::Value addressOf(const Place& place);

  // Memory.
  ir::Value loadScalar(ir::Type memory, Place place);
  void storeScalar(ir::Type memory, Place place, ir::Value value);
  Operand loadValue(const Shape& shape, Place place);
  void storeValue(const Shape& shape, Place place, const Operand& operand);
  void zeroValue(const Shape& shape, Place place);
  void barrier(const Place& place, ir::Value reference);
  Operand owned(const Operand& operand);

  // Symbols.
  ir::Value typeSymbol(TypeHandle type) { return symbol({SymbolKind::Type, type.pointer()}); }
  ir::Value methodSymbol(MethodDesc* method) { return symbol({SymbolKind::Method, method}); }
  ir::Value loadConstant(ir::Type memory, ir::Value base, i64 offset, u16 flags = 0);

  static ir::AliasClass aliasOfElements(const Shape& element);
  ir::AliasClass aliasOfStatic(FieldDesc* field);

  const Operand* keepOperand(const Operand& operand);

  const ImportRequest& request;
  RuntimeView& view;
  std::vector<Word> resultWords;  // of the root
  ir::Value resultBuffer = nullptr;
  const InlineFrame* frame = nullptr;
  double frequency = 1;                       // of the current block, for each call of the root
  double peakFrequency = 1;                   // of the root's hottest block
  double appetite = 1000;                     // what is spendable in that block
  std::vector<ir::Block*> dispatchBlocks;     // for each region: where its landing picks among its handlers
  std::vector<Module*> modulesToInitialize;   // before the root's first instruction
  std::unordered_map<u32, u32> floatsInSlot;  // of the slots that import/float_structs.h pads to a vector

 private:
  ir::Address access(Place& place, u32 size);
  void copyStruct(const Shape& shape, const Place& to, const Place& from);
  void copyLeaves(std::span<const Leaf> leaves, const Place& to, const Place& from, bool needsBarrier);

  ir::Block* deadBlock_ = nullptr;
  std::unordered_map<FieldDesc*, ir::AliasClass> staticAliases_;
};

}  // namespace hearth
