// Which values are needed, and for how long.
//
// A value is *local* if only its own block uses it, and *shared* otherwise. A shared value is written to its home when
// it is computed. Its home is its own from its block to the last block that may still need it, in the order of
// `Function::blocks`, and serves another value afterwards.
//
// That last block is the last one with a use, unless control can come back from further on. Only an edge that leads
// backwards to a block after the definition matters: every path from an earlier block to a use passes the definition
// again. Edges to landing blocks count like any other.
#pragma once

#include <vector>

#include "baseline/frame.h"
#include "compiler/ir/ir.h"

namespace hearth::baseline {

constexpr u8 kNoRegister = 0xFF;

struct ValueState {
  // Found by `Liveness`.
  u32 lastUse = kNone;  // a block; none if nothing uses the value
  bool needed = false;  // it is used, or has an effect
  bool shared = false;
  bool diesAtLastUse = true;  // false if a loop may bring control back to a use

  // Kept by the register allocator.
  bool inHome = false;
  u8 reg = kNoRegister;
  u8 hint = kNoRegister;
  u32 usesLeft = 0;  // in the current block
  i32 home = 0;      // zero if it has none
};

class Liveness {
 public:
  explicit Liveness(Frame& frame) : homes_(frame) {}

  void analyze(const ir::Function& function);

  ValueState& operator[](const ir::Instruction* value) { return states_[value->id]; }

 private:
  struct Lifetime {
    const ir::Instruction* value;
    u32 first;
    u32 last;
  };

  void findUses(const ir::Function& function);
  void findLoops(const ir::Function& function);
  void extendOverLoops(Lifetime& lifetime);
  void assignHomes();

  HomePool homes_;
  std::vector<ValueState> states_;
  std::vector<Lifetime> shared_;                // the latest definition first
  std::vector<Lifetime> active_;                // a heap; the earliest end first
  std::vector<std::pair<u32, u32>> backEdges_;  // target and source, sorted
};

}  // namespace hearth::baseline
