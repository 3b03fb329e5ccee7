#include "compiler/importer.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "compiler/ir/verifier.h"
#include "fixtures/runtime.h"
#include "metadata/metadata.h"
#include "runtime/code_provider.h"
#include "support/error.h"
#include "types/core_types.h"
#include "types/load_context.h"
#include "types/members.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/type_loader.h"
#include "types/type_names.h"

namespace hearth {
namespace {

class NoBindings final : public NativeBindings {
 public:
  bool covers(MethodDesc* /*method*/) override { return false; }
  Routine find(MethodDesc* /*method*/) override { return {}; }
};

class Importer : public testing::Test {
 protected:
  void SetUp() override {
    static NoBindings bindings;
    startRuntime();
    nativeBindings = &bindings;
  }
};

size_t countOf(const Imported& imported, ir::Op op) {
  size_t count = 0;
  for (const ir::Block* block : imported.function->blocks) {
    count += std::ranges::count(block->instructions, op, &ir::Instruction::op);
  }
  return count;
}

std::string violationOf(const ImportRequest& request, MethodProfile** profile = nullptr) {
  try {
    const Imported imported = importMethod(request);
    if (profile != nullptr) *profile = imported.profile;
    return ir::findViolation(*imported.function);
  } catch (const Error& error) {
    return "refused: " + error.message() + error.subject();
  }
}

void expectWellFormedInEveryForm(MethodDesc* method) {
  static const TieringHooks hooks{1, 1, {&hooks, "onHotMethod"}, {&hooks, "onHotLoop"}};
  MethodProfile* profile = nullptr;
  EXPECT_EQ(violationOf({.method = method, .hooks = &hooks}, &profile), "") << methodName(method);
  EXPECT_EQ(violationOf({.method = method, .tier = Tier::Optimized}), "") << methodName(method) << ", optimized";
  for (u32 loop = 0; profile != nullptr && loop < profile->loops.size(); loop++) {
    if (!profile->loops[loop].canBeEntered) continue;
    EXPECT_EQ(violationOf({method, Tier::Optimized, CodeKind::LoopEntry, loop}), "") << methodName(method) << loop;
  }
  const std::vector<ExceptionClause> clauses = method->body().clauses;
  for (u32 clause = 0; clause < clauses.size(); clause++) {
    if (clauses[clause].kind != ClauseKind::Filter) continue;
    EXPECT_EQ(violationOf({method, Tier::Baseline, CodeKind::Filter, clause}), "") << methodName(method) << clause;
  }
}

TEST_F(Importer, MakesWellFormedIrForAllOfCoreLib) {
  Module* coreLib = LoadContext::coreLib();
  size_t imported = 0;
  for (const u32 token : coreLib->metadata().allRows(metadata::Table::MethodDef)) {
    MethodDesc* method = coreLib->resolveMethod(token);
    if (method->isOpen() || !method->hasBody()) continue;
    if (method->signature().convention == CallingConvention::VarArg) continue;
    expectWellFormedInEveryForm(method);
    imported++;
  }
  EXPECT_GT(imported, 20000U);
}

TEST_F(Importer, NeverReadsTheBranchesForOtherTypeArguments) {
  MethodDesc* generic = requireMethod(coreType(CoreType::Int32), "CreateTruncating");
  const Imported imported = importMethod({.method = instantiate(generic, TypeHandle(coreType(CoreType::Int32)))});
  EXPECT_EQ(countOf(imported, ir::Op::Branch), 0U);
  EXPECT_EQ(countOf(imported, ir::Op::CallMethod), 0U);
  EXPECT_EQ(countOf(imported, ir::Op::NewObject), 0U);
}

TEST_F(Importer, InlinesOnlyWhenItOptimizes) {
  MethodDesc* method = coreMethod("System.Char", "IsAsciiHexDigitUpper");
  EXPECT_EQ(countOf(importMethod({.method = method}), ir::Op::CallMethod), 1U);
  EXPECT_EQ(countOf(importMethod({.method = method, .tier = Tier::Optimized}), ir::Op::CallMethod), 0U);
}

TEST_F(Importer, GivesASelfRecursiveIntrinsicItsInstruction) {
  const Imported imported = importMethod({.method = coreMethod("System.Threading.Interlocked", "MemoryBarrier")});
  EXPECT_EQ(countOf(imported, ir::Op::Fence), 1U);
  EXPECT_EQ(countOf(imported, ir::Op::CallMethod), 0U);
}

}  // namespace
}  // namespace hearth
