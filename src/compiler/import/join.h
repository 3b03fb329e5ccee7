// A point where paths meet, each with the same number of values. The IR has no phis, so values that differ go through
// slots. Their types are known only when the last path has arrived, so the paths' blocks stay open until then. A value
// that is the same on all paths passes straight through, with all that is known about it.
#pragma once

#include <span>
#include <vector>

#include "compiler/import/emitter.h"

namespace hearth {

class Join {
 public:
  Join() = default;

  // For a join within one instruction: what follows it is in the region of the current block, and as cold.
  explicit Join(Emitter& emitter) : block_(emitter.newBlock()) {}

  // The current block leads here. None of the values is pending. Nothing more may be emitted into that block.
  void add(Emitter& emitter, std::span<const Operand> values);
  void add(Emitter& emitter, const Operand& value) { add(emitter, {&value, value.kind == Kind::Void ? 0U : 1U}); }

  // The block that a branch with no values goes to.
  ir::Block* target(Emitter& emitter);

  [[nodiscard]] bool isReached() const { return depth_ != kNone; }

  // Goes on at the join, and gives its values. `expectsMore` says that paths may still be added afterwards.
  std::vector<Operand> close(Emitter& emitter, bool expectsMore);

  // For a join of at most one value of this shape. If no path arrived, the path ends.
  Operand finish(Emitter& emitter, const Shape& shape);

 private:
  struct Path {
    ir::Block* block;
    std::vector<Operand> values;
  };

  struct Carrier {
    Shape shape;
    Place slot;  // none if the value passes through
  };

  void expectDepth(size_t depth);
  ir::Block* block(Emitter& emitter);
  Carrier chooseCarrier(Emitter& emitter, size_t index, bool expectsMore) const;
  void connect(Emitter& emitter, std::span<const Operand> values);

  ir::Block* block_ = nullptr;
  u32 depth_ = kNone;
  bool isClosed_ = false;
  std::vector<Path> paths_;
  std::vector<Carrier> carriers_;
};

}  // namespace hearth
