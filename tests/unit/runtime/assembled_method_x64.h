// Stands in for the compilers: builds methods from a few instructions, under the rules of runtime/compiled_code.h.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <string>

#include "runtime/code_provider.h"
#include "runtime/compiled_code.h"
#include "runtime/stack_walk.h"

namespace hearth {

struct CallTarget;

// A dynamic method that has no code yet.
MethodDesc* newTestMethod(std::string_view name);

// Such as "Inner:3 Outer:7", with a "|" where an earlier throw ends.
std::string summarize(const std::vector<StackFrame>& frames);

class AssembledMethod {
 public:
  // Starts with a prologue.
  explicit AssembledMethod(std::string_view name) : AssembledMethod(newTestMethod(name)) {}
  explicit AssembledMethod(MethodDesc* method, CodeKind kind = CodeKind::Method);

  AssembledMethod& region(Region region);
  // What follows is at this IL offset, and in this region.
  AssembledMethod& at(u32 ilOffset, u32 region = kNone);
  AssembledMethod& inlined(MethodDesc* callee, u32 ilOffset);
  AssembledMethod& landing(u32 region);

  AssembledMethod& emit(std::initializer_list<u8> bytes);
  AssembledMethod& call(const Routine& routine, const void* first = nullptr, const void* second = nullptr);
  // Passes the address of a transition record in the frame.
  AssembledMethod& callWithRecord(const Routine& routine);
  AssembledMethod& callMethod(const CallTarget* target, const void* first = nullptr);
  // Through the boundary. What the function returns is left in the result register.
  AssembledMethod& run(std::function<i64()> function);
  AssembledMethod& storeFilterFrame(const void* frame);
  AssembledMethod& clobberSavedRegisters();
  AssembledMethod& readAddress(uintptr_t address);
  AssembledMethod& ret();
  AssembledMethod& jumpTo(const Routine& routine);

  const void* install();
  // Also makes it the method's code.
  MethodDesc* finish();

 private:
  AssembledMethod& load(std::initializer_list<u8> opcode, const void* value);
  AssembledMethod& branch(u8 opcode, const Routine& routine);
  AssembledMethod& epilogue();

  CompiledCode code_;
  std::map<u32, u32> landings_;
};

// Runs with a CodeProvider that supplies what is in `pending`, and that gives exceptions their message and no more.
class GeneratedCodeTest : public testing::Test, CodeProvider {
 protected:
  void SetUp() override;
  void TearDown() override { codeProvider = previous_; }

  std::map<MethodDesc*, std::function<const void*()>> pending;
  std::map<u32, const void*> filters;  // by clause

 private:
  const void* prepare(MethodDesc* method) override;
  const void* filterCode(MethodDesc* /*method*/, u32 clause) override { return filters.at(clause); }

  CodeProvider* previous_ = nullptr;
};

}  // namespace hearth
