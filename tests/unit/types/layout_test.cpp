#include <gmock/gmock.h>

#include <vector>

#include "types/field_desc.h"
#include "types/object.h"
#include "types/type_testing.h"

namespace hearth {
namespace {

using testing::ElementsAre;
using Layout = TypeTest;

std::vector<u32> offsetsOf(MethodTable* type) {
  std::vector<u32> offsets;
  for (FieldDesc& field : type->fields()) offsets.push_back(field.offset());
  return offsets;
}

std::vector<u32> referencesIn(ReferenceMap map) {
  std::vector<u32> offsets;
  map.forEachOffset([&](u32 offset) { offsets.push_back(offset); });
  return offsets;
}

TEST_F(Layout, CoreTypesHaveTheShapeThatCoreLibReads) {
  EXPECT_EQ(object()->baseSize(), 24U);
  EXPECT_EQ(string()->baseSize(), 22U);
  EXPECT_EQ(string()->flags(), 0x80000002U);
  EXPECT_EQ(arrayOf(int32())->flags(), 0x800A0004U);
  EXPECT_EQ(arrayOf(string())->flags(), 0x810A0008U);
  EXPECT_EQ(mdArrayOf(byte(), 3)->baseSize(), 48U);

  const MethodTable* nullable = instantiate(coreType(CoreType::Nullable), coreType(CoreType::Double));
  const auto* bytes = reinterpret_cast<const u8*>(nullable);
  EXPECT_EQ(***reinterpret_cast<MethodTable** const* const*>(bytes + 0x30), coreType(CoreType::Double));
  EXPECT_EQ(*reinterpret_cast<const u32*>(bytes + 0x38), 8U);
  EXPECT_EQ(*reinterpret_cast<const u32*>(bytes + 0x3C), 8U);
}

TEST_F(Layout, WideTypesAreAlignedBeyondWhatMetadataSays) {
  EXPECT_EQ(coreType("System.Int128")->valueAlignment(), 16U);
  EXPECT_EQ(generic("System.Runtime.Intrinsics.Vector256`1", {int32()})->valueAlignment(), 32U);
  EXPECT_EQ(generic("System.Numerics.Vector`1", {int32()})->valueSize(), numericsVectorSize());
}

TEST_F(Layout, FollowsTheDeclaredKind) {
  define(R"(
    .class sequential sealed Sequential extends [mscorlib]System.ValueType { .field uint8 a .field int64 b .field int16 c }
    .class sequential sealed Packed extends [mscorlib]System.ValueType { .pack 1 .field uint8 a .field int64 b .field int16 c }
    .class auto sealed Auto extends [mscorlib]System.ValueType { .field uint8 a .field int64 b .field int16 c }
    .class sequential sealed Mixed extends [mscorlib]System.ValueType { .field uint8 a .field int64 b .field string c }
    .class explicit sealed Union extends [mscorlib]System.ValueType { .field [0] int32 a .field [9] uint8 b }
    .class Base { .field uint8 a }
    .class Derived extends Base { .field object a .field int16 b .field uint8 c .field int32 d }
  )");
  EXPECT_THAT(offsetsOf(type("Sequential")), ElementsAre(0, 8, 16));
  EXPECT_EQ(type("Sequential")->valueSize(), 24U);
  EXPECT_THAT(offsetsOf(type("Packed")), ElementsAre(0, 1, 9));
  EXPECT_EQ(type("Packed")->valueSize(), 11U);
  EXPECT_THAT(offsetsOf(type("Auto")), ElementsAre(10, 0, 8));
  EXPECT_THAT(offsetsOf(type("Mixed")), ElementsAre(16, 8, 0));
  EXPECT_EQ(type("Union")->valueSize(), 12U);
  EXPECT_THAT(offsetsOf(type("Derived")), ElementsAre(8, 2, 1, 4));
  EXPECT_EQ(type("Derived")->baseSize(), 32U);
}

TEST_F(Layout, InstantiationsOverReferencesShareAnEEClass) {
  const auto pairOf = [](TypeHandle key) {
    return generic("System.Collections.Generic.KeyValuePair`2", {key, int32()});
  };
  EXPECT_EQ(&listOf(string())->eeClass(), &listOf(object())->eeClass());
  EXPECT_EQ(&listOf(pairOf(string()))->eeClass(), &listOf(pairOf(object()))->eeClass());
  EXPECT_NE(&listOf(int32())->eeClass(), &listOf(object())->eeClass());
}

TEST_F(Layout, ReferencesBeyondTheBitmapAreListed) {
  MethodTable* tuple = generic("System.ValueTuple`2", {string(), coreType(CoreType::Decimal)});
  MethodTable* inner = generic("System.Runtime.CompilerServices.InlineArray16`1", {tuple});
  MethodTable* outer = generic("System.Runtime.CompilerServices.InlineArray2`1", {inner});
  ASSERT_EQ(outer->valueSize(), 32 * 24U);
  const std::vector<u32> offsets = referencesIn(outer->references());
  ASSERT_EQ(offsets.size(), 32U);
  for (u32 i = 0; i < 32; ++i) EXPECT_EQ(offsets[i], i * 24);
}

TEST_F(Layout, AnArrayOfStructsIsTracedElementByElement) {
  u64 memory[8] = {};
  auto* array = reinterpret_cast<Array*>(&memory[1]);
  array->setMethodTable(arrayOf(generic("System.ValueTuple`2", {int32(), string()})));
  array->setLength(2);
  std::vector<ptrdiff_t> words;
  array->forEachReference([&](Object** slot) { words.push_back(reinterpret_cast<u64*>(slot) - memory); });
  EXPECT_THAT(words, ElementsAre(3, 5));
  EXPECT_EQ(array->size(), 56U);
}

TEST_F(Layout, ByRefsAreKeptApartFromReferences) {
  const MethodTable* span = instantiate(coreType(CoreType::Span), string());
  EXPECT_TRUE(span->isByRefLike());
  EXPECT_TRUE(span->hasByRefs());
  EXPECT_FALSE(span->hasReferences());
}

TEST_F(Layout, StaticsAndThreadStaticsHaveBlocksOfTheirOwn) {
  define(R"(
    .class Holder {
      .field static uint8 small
      .field static literal int32 constant = int32(1)
      .field static object reference
      .field static int32 perThread
      .custom instance void [mscorlib]System.ThreadStaticAttribute::.ctor() = (01 00 00 00)
    }
  )");
  MethodTable* holder = type("Holder");
  EXPECT_EQ(requireField(holder, "reference")->offset(), 0U);
  EXPECT_EQ(requireField(holder, "small")->offset(), 8U);
  EXPECT_EQ(staticsLayout(holder).size, 9U);
  EXPECT_THAT(referencesIn(staticsLayout(holder).references), ElementsAre(0));
  EXPECT_TRUE(requireField(holder, "perThread")->isThreadStatic());
  EXPECT_EQ(threadStaticsLayout(holder).size, 4U);
}

}  // namespace
}  // namespace hearth
