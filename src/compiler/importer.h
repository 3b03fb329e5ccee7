// The one front end: it validates IL and turns it into IR for either back end.
#pragma once

#include <memory>

#include "compiler/ir/ir.h"
#include "compiler/profile.h"
#include "compiler/runtime_view.h"

namespace hearth {

// How counting code asks for optimized code. Each hook sets a new limit, or is called again the next time.
struct TieringHooks {
  u32 callLimit = 0;
  u32 loopLimit = 0;
  Routine onHotMethod;  // void (MethodProfile*)
  Routine onHotLoop;    // const void* (MethodProfile*, u32 loop): the code of its LoopEntry, or null
};

struct ImportRequest {
  MethodDesc* method = nullptr;
  Tier tier = Tier::Baseline;
  CodeKind kind = CodeKind::Method;
  u32 part = 0;                         // the loop of a LoopEntry, or the clause of a Filter
  const TieringHooks* hooks = nullptr;  // baseline code counts only if there are hooks
  u32 inliningBudget = 1500;            // in IR values, beyond what the method itself takes
  Reliance reliance = Reliance::Full;
};

struct Imported {
  std::unique_ptr<ir::Function> function;
  MethodProfile* profile = nullptr;  // what it counts into
  RuntimeView view;
};

// Raises what the caller of the method should see: InvalidProgram, or the failure to load something that it names.
Imported importMethod(const ImportRequest& request);

}  // namespace hearth
