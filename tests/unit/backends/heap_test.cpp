#include "backends/backend_test.h"
#include "fixtures/runtime.h"
#include "gc/collector.h"
#include "runtime/allocation.h"
#include "types/core_types.h"
#include "types/object.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

Value typeSymbol(Builder& builder, MethodTable* type) { return builder.symbol({SymbolKind::Type, type}); }

TEST_P(BackendTest, AllocatesZeroedArrays) {
  startRuntime();
  MethodTable* type = arrayOf(coreType(CoreType::Int16));
  auto code = compile<Array*, i64>(
      [&](Builder& b, Values in) { return b.emit(Op::NewArray, Type::Ptr, {typeSymbol(b, type), in[0]}, 2); });
  for (const u32 length : {0, 1, 5, 100'000}) {
    Array* array = code(length);
    EXPECT_EQ(array->methodTable(), type);
    ASSERT_EQ(array->length(), length);
    EXPECT_EQ(std::count(array->elements<i16>(), array->elements<i16>() + length, 0), length);
  }
}

TEST_P(BackendTest, KeepsNewObjectsThatOnlyAnOldArrayHolds) {
  startRuntime();
  MethodTable* boxType = coreType(CoreType::Int64);
  auto storeBox = compile<void, Array*, i64>([&](Builder& b, Values in) {
    Value box = b.emit(Op::NewObject, Type::Ptr, {typeSymbol(b, boxType)}, boxType->baseSize());
    b.store(Type::I64, {box, Object::kDataOffset}, in[1]);
    Value element = b.pointerTo({b.offset(in[0], b.binary(Op::Mul, in[1], b.int64(8))), Array::kVectorDataOffset});
    b.store(Type::Ptr, {element}, box);
    b.emit(Op::WriteBarrier, Type::Void, {element, box});
    return b.emit(Op::KeepAlive, Type::Void, {in[0]});
  });

  constexpr i64 kCount = 1000;
  auto* array = reinterpret_cast<Array*>(newArray(arrayOf(coreType(CoreType::Object)), kCount));
  gc::collect();
  for (i64 index = 0; index < kCount; index++) storeBox(array, index);
  gc::collectAndVerify(0);
  for (i64 index = 0; index < kCount; index++) {
    Object* box = array->elements<Object*>()[index];
    ASSERT_EQ(box->methodTable(), boxType);
    ASSERT_EQ(box->at<i64>(0), index);
  }
}

}  // namespace
}  // namespace hearth
