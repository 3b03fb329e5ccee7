#include "runtime/allocation.h"

#include <gtest/gtest.h>

#include <climits>
#include <optional>

#include "fixtures/runtime.h"
#include "support/error.h"
#include "test_threads.h"
#include "types/core_types.h"
#include "types/object.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

class AllocationTest : public testing::Test {
 protected:
  AllocationTest() { startRuntime(); }

  static MethodTable* int32() { return coreType(CoreType::Int32); }
  static Array* construct(MethodTable* type, std::initializer_list<i32> arguments) {
    return constructArray(type, static_cast<i32>(arguments.size()), arguments.begin());
  }
};

TEST_F(AllocationTest, ImpossibleLengthsRaiseWhatDotnetThrows) {
  MethodTable* vector = arrayOf(int32());
  MethodTable* grid = mdArrayOf(int32(), 2);
  EXPECT_EQ(errorOf([&] { newArray(vector, -1); }), ErrorKind::Overflow);
  EXPECT_EQ(errorOf([&] { newArray(vector, i64{1} << 33); }), ErrorKind::Overflow);
  EXPECT_EQ(errorOf([&] { newArray(vector, INT_MAX); }), ErrorKind::OutOfMemory);
  EXPECT_EQ(errorOf([&] { construct(grid, {INT_MAX, -1}); }), ErrorKind::Overflow);
  EXPECT_EQ(errorOf([&] { construct(grid, {0, INT_MAX}); }), ErrorKind::OutOfMemory);
  EXPECT_EQ(errorOf([&] { construct(grid, {100'000, 100'000}); }), ErrorKind::OutOfMemory);
  EXPECT_EQ(errorOf([&] { construct(grid, {INT_MAX - 2, 4, 0, 1}); }), ErrorKind::ArgumentOutOfRange);
  EXPECT_EQ(errorOf([&] { construct(grid, {INT_MAX - 2, 3, 0, 1}); }), std::nullopt);
}

TEST_F(AllocationTest, AGridRecordsItsBounds) {
  Array* grid = construct(mdArrayOf(int32(), 2), {-1, 3, 10, 5});
  EXPECT_EQ(grid->length(), 15U);
  EXPECT_EQ(grid->size(), 104U);
  EXPECT_EQ(std::vector(grid->dimensionLengths(), grid->elements<i32>()), (std::vector{3, 5, -1, 10}));
}

TEST_F(AllocationTest, RankOneIsAVectorExactlyWhenItStartsAtZero) {
  MethodTable* general = mdArrayOf(int32(), 1);
  EXPECT_EQ(construct(general, {4})->methodTable(), arrayOf(int32()));
  EXPECT_EQ(construct(general, {0, 4})->methodTable(), arrayOf(int32()));
  EXPECT_EQ(construct(general, {1, 4})->methodTable(), general);
}

TEST_F(AllocationTest, AJaggedConstructorFillsAsManyLevelsAsItHasLengths) {
  Array* outer = construct(arrayOf(arrayOf(arrayOf(int32()))), {2, 3});
  ASSERT_EQ(outer->length(), 2U);
  Array* inner = outer->elements<Array*>()[1];
  EXPECT_NE(inner, outer->elements<Array*>()[0]);
  EXPECT_EQ(inner->methodTable(), arrayOf(arrayOf(int32())));
  EXPECT_EQ(inner->length(), 3U);
  EXPECT_EQ(inner->elements<Array*>()[2], nullptr);
}

TEST_F(AllocationTest, ACloneHasTheDataButNotTheHeader) {
  Array* grid = construct(mdArrayOf(int32(), 2), {1, 2, 1, 2});
  grid->elements<i32>()[3] = 77;
  auto& lockWord = reinterpret_cast<u32*>(grid)[-1];
  lockWord = 5;
  auto* clone = static_cast<Array*>(cloneObject(grid));
  lockWord = 0;
  EXPECT_NE(clone, grid);
  EXPECT_EQ(reinterpret_cast<u32*>(clone)[-1], 0U);
  EXPECT_EQ(clone->lowerBounds()[1], 1);
  EXPECT_EQ(clone->elements<i32>()[3], 77);
}

TEST_F(AllocationTest, ANullableBoxesAsItsValueOrNull) {
  struct NullableInt32 {
    bool hasValue;
    i32 value;
  };
  MethodTable* nullable = instantiate(coreType(CoreType::Nullable), int32());
  NullableInt32 value = {false, 1};
  EXPECT_EQ(box(nullable, &value), nullptr);
  value = {true, 12};
  Object* boxed = box(nullable, &value);
  EXPECT_EQ(boxed->methodTable(), int32());
  EXPECT_EQ(*static_cast<i32*>(unbox(int32(), boxed)), 12);

  unboxInto(nullable, nullptr, &value);
  EXPECT_FALSE(value.hasValue);
  EXPECT_EQ(value.value, 0);
  unboxInto(nullable, boxed, &value);
  EXPECT_TRUE(value.hasValue);
  EXPECT_EQ(value.value, 12);
}

TEST_F(AllocationTest, UnboxingChecksTheType) {
  const i32 three = 3;
  Object* day = box(coreType("System.DayOfWeek"), &three);
  EXPECT_EQ(*static_cast<i32*>(unbox(int32(), day)), 3);
  EXPECT_EQ(errorOf([&] { unbox(coreType(CoreType::UInt32), day); }), ErrorKind::InvalidCast);
  EXPECT_EQ(errorOf([&] { unbox(int32(), nullptr); }), ErrorKind::NullReference);
}

}  // namespace
}  // namespace hearth
