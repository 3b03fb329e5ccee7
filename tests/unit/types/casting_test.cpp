#include "types/casting.h"

#include "types/type_testing.h"

namespace hearth {
namespace {

using Casting = TypeTest;

TEST_F(Casting, VarianceNeedsReferenceArguments) {
  const auto actionOf = [](TypeHandle argument) { return generic("System.Action`1", {argument}); };
  EXPECT_TRUE(canCastTo(listOf(string()), sequenceOf(object())));
  EXPECT_FALSE(canCastTo(listOf(int32()), sequenceOf(object())));
  EXPECT_FALSE(canCastTo(listOf(string()), instantiate(coreType(CoreType::IList), object())));
  EXPECT_TRUE(canCastTo(actionOf(object()), actionOf(string())));
  EXPECT_FALSE(canCastTo(actionOf(string()), actionOf(object())));
  EXPECT_TRUE(canCastTo(sequenceOf(byte()), object()));
}

TEST_F(Casting, ArraysIgnoreSignsAndEnums) {
  MethodTable* days = arrayOf(coreType("System.DayOfWeek"));
  EXPECT_TRUE(canCastTo(days, arrayOf(coreType(CoreType::UInt32))));
  EXPECT_TRUE(canCastTo(days, sequenceOf(int32())));
  EXPECT_FALSE(canCastTo(days, arrayOf(object())));
  EXPECT_FALSE(canCastTo(arrayOf(coreType(CoreType::Boolean)), arrayOf(byte())));
  EXPECT_TRUE(canCastTo(arrayOf(string()), instantiate(coreType(CoreType::IList), object())));
  EXPECT_TRUE(canCastTo(arrayOf(byte()), mdArrayOf(byte(), 1)));
  EXPECT_FALSE(canCastTo(mdArrayOf(byte(), 1), arrayOf(byte())));
  EXPECT_FALSE(canCastTo(mdArrayOf(byte(), 2), sequenceOf(byte())));
  EXPECT_FALSE(isExactType(days));
  EXPECT_TRUE(isExactType(arrayOf(string())));
}

TEST_F(Casting, AQuestionThatLeadsBackToItselfIsAnsweredNo) {
  define(R"(
    .class interface abstract IIn`1<-T> {}
    .class C implements class IIn`1<class IIn`1<class C>> {}
  )");
  EXPECT_FALSE(canCastTo(type("C"), instantiate(type("IIn`1"), type("C"))));
}

TEST_F(Casting, ClassesDeeperThanTheDisplayStillCast) {
  std::string il = ".class C0 {}\n";
  for (int i = 1; i <= 12; ++i) il += fmt::format(".class C{} extends C{} {{}}\n", i, i - 1);
  define(il);
  EXPECT_TRUE(canCastTo(type("C12"), type("C2")));
  EXPECT_TRUE(canCastTo(type("C12"), type("C10")));
  EXPECT_FALSE(canCastTo(type("C10"), type("C12")));
}

TEST_F(Casting, ABoxPassesForItsNullable) {
  MethodTable* nullable = instantiate(coreType(CoreType::Nullable), int32());
  EXPECT_TRUE(isInstanceOf(int32(), nullable));
  EXPECT_FALSE(canCastTo(int32(), nullable));
  EXPECT_TRUE(canUnbox(coreType("System.DayOfWeek"), int32()));
  EXPECT_FALSE(canUnbox(coreType(CoreType::UInt32), int32()));
}

TEST_F(Casting, TheCacheKeepsEveryAnswerAsItGrows) {
  MethodTable* type = coreType(CoreType::Double);
  for (MethodTable* interface : type->interfaces()) EXPECT_TRUE(isInstanceOf(type, interface));
  EXPECT_FALSE(isInstanceOf(type, string()));
  for (MethodTable* interface : type->interfaces()) EXPECT_NE(type->dispatchCache()->find(interface)->value, nullptr);
  EXPECT_EQ(type->dispatchCache()->find(string())->value, nullptr);
  EXPECT_EQ(type->dispatchCache()->find(byte()), nullptr);
}

}  // namespace
}  // namespace hearth
