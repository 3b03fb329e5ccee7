// Turns a row of compiler/intrinsic_table_x64.h into IR.
#pragma once

#include <vector>

#include "compiler/intrinsic_table_x64.h"
#include "compiler/ir/builder.h"

namespace hearth::x64 {

struct Invocation {
  const IntrinsicRow* row = nullptr;
  std::vector<ir::Value> arguments;  // without the immediate; pointers are I64
  std::vector<ir::Lane> lanes;       // of each parameter
  ir::Lane lane = ir::Lane::U8;      // the one that chose the row
  u8 immediate = 0;
  ir::Type result = ir::Type::Void;
  ir::Lane resultLane = ir::Lane::U8;
  ir::Value upperLanes = nullptr;  // if only the first lane is computed, the vector that gives the others
};

// The value is meaningless for a void method.
ir::Value followRecipe(ir::Builder& builder, const Invocation& invocation);

}  // namespace hearth::x64
