#include "compiler/abi.h"

#include <gtest/gtest.h>

#include "fixtures/runtime.h"
#include "types/core_types.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

using ir::Type;
using Role = Word::Role;

Shape shapeNamed(std::string_view name) {
  startRuntime();
  return Shape::of(coreType(name));
}

std::vector<Type> typesOf(const std::vector<Word>& words) {
  std::vector<Type> types;
  types.reserve(words.size());
  for (const Word& word : words) types.push_back(word.passedAs());
  return types;
}

TEST(Abi, ASpanTravelsAsItsTwoFields) {
  startRuntime();
  const Shape span = Shape::of(instantiate(coreType(CoreType::Span), TypeHandle(coreType(CoreType::Char))));
  const CallLayout layout = layOutCall({&span, 1}, span, Convention::Managed);
  EXPECT_EQ(typesOf(layout.arguments), (std::vector{Type::Ptr, Type::I32}));
  EXPECT_EQ(typesOf(layout.results), (std::vector{Type::Ptr, Type::I32}));
}

TEST(Abi, FloatsShareAFloatRegister) {
  const Shape vector = shapeNamed("System.Numerics.Vector3");
  EXPECT_EQ(typesOf(layOutCall({&vector, 1}, {}, Convention::Native).arguments), (std::vector{Type::F64, Type::F32}));
}

TEST(Abi, AStructIsNeverSplitBetweenRegistersAndTheStack) {
  std::vector<Shape> parameters(5, Shape::scalar(Type::I32));
  parameters.push_back(shapeNamed("System.Guid"));
  parameters.push_back(Shape::scalar(Type::I32));
  const CallLayout layout = layOutCall(parameters, {}, Convention::Managed);
  ASSERT_EQ(layout.arguments.size(), 8U);
  EXPECT_EQ(layout.stackWords, 2U);
  EXPECT_EQ(layout.arguments[5].argument, 6U);
  EXPECT_EQ(layout.arguments[6].argument, 5U);
}

TEST(Abi, ALargeStructGoesByAddressOnlyBetweenManagedMethods) {
  const Shape matrix = shapeNamed("System.Numerics.Matrix3x2");
  const CallLayout managed = layOutCall({&matrix, 1}, matrix, Convention::Managed);
  ASSERT_EQ(managed.arguments.size(), 2U);
  EXPECT_EQ(managed.arguments[0].role, Role::Address);
  EXPECT_EQ(managed.arguments[1].role, Role::ResultBuffer);
  const CallLayout native = layOutCall({&matrix, 1}, matrix, Convention::Native);
  EXPECT_EQ(native.arguments[0].role, Role::ResultBuffer);
  EXPECT_EQ(native.stackWords, 3U);
}

}  // namespace
}  // namespace hearth
