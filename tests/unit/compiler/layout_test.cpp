#include "compiler/il/layout.h"

#include <gtest/gtest.h>

#include "compiler/il/liveness.h"
#include "support/error.h"

namespace hearth::il {
namespace {

MethodBody bodyOf(const std::vector<u8>& il, size_t locals = 0) {
  MethodBody body;
  body.il = il;
  body.locals.resize(locals);
  return body;
}

std::string brokenRule(const std::vector<u8>& il) {
  try {
    const MethodBody body = bodyOf(il);
    const Layout layout(body, 0);
    return "";
  } catch (const Error& error) {
    return error.kind() == ErrorKind::InvalidProgram ? error.subject() : "another kind of error";
  }
}

TEST(IlDecoding, GivesShortFormsAsGeneralOnes) {
  const std::vector<u8> il{0x15, 0x0D, 0x2B, 0xFC};  // ldc.i4.m1; stloc.3; br.s -4
  EXPECT_EQ(decode(il, 0).opcode, Opcode::LdcI4);
  EXPECT_EQ(decode(il, 0).operand, -1);
  EXPECT_EQ(decode(il, 1).opcode, Opcode::Stloc);
  EXPECT_EQ(decode(il, 1).operand, 3);
  EXPECT_EQ(decode(il, 2).opcode, Opcode::Br);
  EXPECT_EQ(decode(il, 2).target(0), 0);
}

TEST(IlLayout, NamesTheRuleThatBadCodeBreaks) {
  EXPECT_EQ(brokenRule({0xA6}), "undefined opcode");
  EXPECT_EQ(brokenRule({0x20, 0x01}), "the code ends inside an instruction");
  EXPECT_EQ(brokenRule({0x2B, 0x01, 0x1F, 0x2A, 0x2A}), "a branch or clause points into an instruction");
  EXPECT_EQ(brokenRule({0x45, 0xFF, 0xFF, 0xFF, 0xFF}), "truncated switch");
  EXPECT_EQ(brokenRule({0x2A}), "");
}

TEST(IlLayout, WidensOverlappingLoopsUntilTheyNest) {
  // 0: nop; 1: ldloc.0; brtrue.s 0; 4: ldloc.0; brtrue.s 1; 7: ret
  const std::vector<u8> il{0x00, 0x06, 0x2D, 0xFC, 0x06, 0x2D, 0xFA, 0x2A};
  const MethodBody body = bodyOf(il, 1);
  const Layout layout(body, 0);
  ASSERT_EQ(layout.loops.size(), 2U);
  EXPECT_EQ(layout.loops[0].end, 7U);
  EXPECT_EQ(layout.loops[1].start, 1U);
  EXPECT_EQ(layout.loops[1].parent, 0U);
  EXPECT_EQ(layout.blocks[layout.blockAt(4)].loop, 1U);
  EXPECT_EQ(layout.blocks[layout.blockAt(7)].loop, kNone);
}

TEST(IlLiveness, AVariableIsDeadWhereItIsWrittenBeforeItIsRead) {
  // 0: ldloc.1; stloc.0; ldloc.0; brtrue.s 0; 5: ldloc.0; ret
  const std::vector<u8> il{0x07, 0x0A, 0x06, 0x2D, 0xFB, 0x06, 0x2A};
  const MethodBody body = bodyOf(il, 2);
  const auto live = liveVariables(Layout(body, 0));
  EXPECT_EQ(live[0], (std::vector<bool>{false, true}));
  EXPECT_EQ(live[1], (std::vector<bool>{true, false}));
}

}  // namespace
}  // namespace hearth::il
