// Expands real methods of CoreLib. The expected values are what dotnet 10 gives.
#include "compiler/vector_intrinsics.h"

#include <cmath>
#include <cstring>

#include "backends/backend_test.h"
#include "fixtures/framework.h"
#include "support/cpu_features.h"
#include "types/core_types.h"
#include "types/method_desc.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

template <typename T, size_t kBytes = 16>
using Vector = std::array<T, kBytes / sizeof(T)>;
using Ints = Vector<i32>;
using Floats = Vector<float>;
using Bits = Vector<u32>;

MethodTable* intrinsicsType(const std::string& name) {
  loadFramework();
  return coreType("System.Runtime.Intrinsics." + name);
}

MethodTable* vectorOf(CoreType element, const std::string& name = "Vector128") {
  MethodTable* definition = intrinsicsType(name + "`1");
  return instantiate(definition, coreType(element));
}

// The overload whose first parameter, if it has any, is `first`. A generic one is instantiated over `element`.
MethodDesc* overload(MethodTable* owner, std::string_view name, u32 parameters, TypeHandle first, CoreType element) {
  for (u32 index = 0; index < owner->methodCount(); index++) {
    MethodDesc* method = owner->method(index);
    if (method->name() != name || method->parameterCount() != parameters || method->instantiation().size() > 1)
      continue;
    if (method->isGeneric()) method = instantiate(method, coreType(element));
    if (parameters == 0 || method->signature().parameters[0] == first) return method;
  }
  throw std::invalid_argument(std::string(name));
}

// Of the static class Vector128, on vectors of `element`.
MethodDesc* operation(std::string_view name, u32 parameters, CoreType element) {
  MethodTable* vector = vectorOf(element);
  return overload(intrinsicsType("Vector128"), name, parameters, vector, element);
}

Type irTypeOf(TypeHandle type) {
  if (vectorTypeOf(type) != Type::Void) return vectorTypeOf(type);
  if (type.isByRef()) return Type::Ptr;
  if (type.elementType() == ElementType::R4) return Type::F32;
  if (type.elementType() == ElementType::R8) return Type::F64;
  return type.valueSize() == 8 ? Type::I64 : Type::I32;
}

// Nothing if the method is left to its IL.
template <typename Result, typename... Arguments>
std::optional<Result> run(BackendTest& test, MethodDesc* method, const Arguments&... arguments) {
  bool isExpanded = false;
  auto code = test.compile<void, Result*, const Arguments*...>([&](Builder& b, Values in) {
    std::vector<Value> values;
    for (const TypeHandle parameter : method->signature().parameters) {
      values.push_back(b.load(irTypeOf(parameter), {in[1 + values.size()]}));
    }
    const size_t before = b.block()->instructions.size();
    Value result = nullptr;
    isExpanded = expandVectorIntrinsic(b, method, values, result);
    EXPECT_TRUE(isExpanded || b.block()->instructions.size() == before);
    return result != nullptr ? b.store(result->type, {in[0]}, result) : nullptr;
  });
  Result result{};
  code(&result, &arguments...);
  return isExpanded ? std::optional(result) : std::nullopt;
}

TEST(VectorTypeOf, KnowsTheAcceleratedTypes) {
  EXPECT_EQ(vectorTypeOf(vectorOf(CoreType::Byte)), Type::V128);
  EXPECT_EQ(vectorTypeOf(vectorOf(CoreType::IntPtr, "Vector256")), cpuFeatures().avx2 ? Type::V256 : Type::Void);
  MethodTable* numerics = instantiate(coreType("System.Numerics.Vector`1"), coreType(CoreType::Double));
  EXPECT_EQ(ir::sizeOf(vectorTypeOf(numerics)), numerics->valueSize());
  for (MethodTable* other :
       {vectorOf(CoreType::Char), vectorOf(CoreType::Decimal), vectorOf(CoreType::Byte, "Vector64"),
        vectorOf(CoreType::Byte, "Vector512"), coreType("System.Numerics.Vector4")}) {
    EXPECT_EQ(vectorTypeOf(other), Type::Void);
  }
}

TEST_P(BackendTest, FoldsVectorProperties) {
  auto get = [&](MethodTable* owner, const char* name) { return run<i32>(*this, requireMethod(owner, name)); };
  EXPECT_EQ(get(intrinsicsType("Vector128"), "get_IsHardwareAccelerated"), 1);
  EXPECT_EQ(get(intrinsicsType("Vector256"), "get_IsHardwareAccelerated"), cpuFeatures().avx2 ? 1 : 0);
  EXPECT_EQ(get(intrinsicsType("Vector512"), "get_IsHardwareAccelerated"), 0);
  EXPECT_EQ(get(vectorOf(CoreType::Int16, "Vector512"), "get_Count"), 32);
  EXPECT_EQ(get(vectorOf(CoreType::Decimal), "get_IsSupported"), 0);
  EXPECT_EQ(get(vectorOf(CoreType::Decimal), "get_Count"), std::nullopt);
  EXPECT_EQ(run<Floats>(*this, requireMethod(vectorOf(CoreType::Single), "get_Indices")), (Floats{0, 1, 2, 3}));
}

TEST_P(BackendTest, LeavesOtherVectorMethodsToTheirIl) {
  const Ints any = {1, 2, 3, 4};
  EXPECT_EQ(run<Ints>(*this, operation("Sqrt", 1, CoreType::Int32), any), std::nullopt);
  EXPECT_EQ(run<Ints>(*this, operation("GetLower", 1, CoreType::Int32), any), std::nullopt);
  EXPECT_EQ(run<Ints>(*this, operation("AsVector4", 1, CoreType::Single), any), std::nullopt);
}

TEST_P(BackendTest, TakesVectorMinAndMaxByTheRulesOfDotnet) {
  const Bits a = {0x7FC00001, 0xFFC00002, 0x3F800000, 0x80000000};
  const Bits b = {0xFFC00003, 0x3F800000, 0x7FC00004, 0};
  auto of = [&](const char* name, Bits x, Bits y) {
    return run<Bits>(*this, operation(name, 2, CoreType::Single), x, y);
  };
  EXPECT_EQ(of("Min", a, b), (Bits{0xFFC00003, 0xFFC00002, 0x7FC00004, 0x80000000}));
  EXPECT_EQ(of("Min", b, a), (Bits{0x7FC00001, 0xFFC00002, 0x7FC00004, 0x80000000}));
  EXPECT_EQ(of("Max", a, b), (Bits{0xFFC00003, 0xFFC00002, 0x7FC00004, 0}));
  EXPECT_EQ(of("Max", b, a), (Bits{0x7FC00001, 0xFFC00002, 0x7FC00004, 0}));
  EXPECT_EQ(of("MinNative", a, b), b);
  EXPECT_EQ(run<i32>(*this, operation("EqualsAll", 2, CoreType::Single), a, a), 0);
  EXPECT_EQ(run<i32>(*this, operation("EqualsAll", 2, CoreType::Int32), a, a), 1);
  EXPECT_EQ(run<i32>(*this, operation("LessThanOrEqualAny", 2, CoreType::Single), a, b), 1);
  EXPECT_EQ(run<i32>(*this, operation("LessThanAny", 2, CoreType::Single), a, b), 0);
}

TEST_P(BackendTest, ComposesVectorMethods) {
  const Ints ints = {-70000, -5, 40000, 7};
  EXPECT_EQ(run<Vector<i16>>(*this, operation("NarrowWithSaturation", 2, CoreType::Int32), ints, Ints{1, 2, 3, 4}),
            (Vector<i16>{-32768, -5, 32767, 7, 1, 2, 3, 4}));
  EXPECT_EQ(run<Ints>(*this, operation("ShuffleNative", 2, CoreType::Int32), ints, Ints{4, 5, -1, 130}),
            (Ints{-70000, -5, 7, 40000}));
  EXPECT_EQ(run<Ints>(*this, operation("WithElement", 3, CoreType::Int32), ints, 2, 9), (Ints{-70000, -5, 9, 7}));
  EXPECT_EQ(run<Ints>(*this, operation("ConditionalSelect", 3, CoreType::Int32), Ints{0xF0, -1, 0, 1},
                      Ints{0xAA, 0xAA, 0xAA, 0xAA}, Ints{0x55, 0x55, 0x55, 0x55}),
            (Ints{0xA5, 0xAA, 0x55, 0x54}));
  EXPECT_EQ(run<Bits>(*this, requireMethod(vectorOf(CoreType::Single), "op_RightShift"), Floats{-1, 2, 0, 0}, 33),
            (Bits{0xDFC00000, 0x20000000, 0, 0}));
  EXPECT_EQ(run<float>(*this, operation("Dot", 2, CoreType::Single), Floats{1e8, 1, -1e8, 3}, Floats{1, 1, 1, 1}), 0);
  EXPECT_EQ(run<Bits>(*this, operation("ConvertToUInt32", 1, CoreType::Single), Floats{NAN, -5, 5e9, 3e9}),
            (Bits{0, 0, 0xFFFFFFFF, 3'000'000'000}));

  const std::array<i32, 6> memory = {1, 2, 3, 4, 5, 6};
  MethodTable* owner = intrinsicsType("Vector128");
  MethodTable* element = coreType(CoreType::Int32);
  EXPECT_EQ(run<Ints>(*this, overload(owner, "LoadUnsafe", 2, byrefTo(element), CoreType::Int32), memory.data(), 2L),
            (Ints{3, 4, 5, 6}));
  EXPECT_EQ(run<Ints>(*this, overload(owner, "Create", 4, element, CoreType::Int32), 8, 7, 6, 5), (Ints{8, 7, 6, 5}));
  EXPECT_EQ(run<Ints>(*this, overload(owner, "CreateScalar", 1, element, CoreType::Int32), 8), (Ints{8, 0, 0, 0}));
}

}  // namespace
}  // namespace hearth
