#include <gmock/gmock.h>

#include "optimizer/program.h"

namespace hearth::optimizer::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr size_t kHeapBytes = 4096;

class Heap : public testing::Test {
 protected:
  Heap() {
    const auto base = reinterpret_cast<uintptr_t>(memory_);
    fakeHeap = {};
    fakeHeap.tables = {base, kHeapBytes, marks_ - (base >> gc::kLineShift), cards_ - (base >> gc::kCardShift)};
    fakeBuffer = {memory_ + 8, memory_ + 256};
  }

  void makeOld(size_t offset) { marks_[offset >> gc::kLineShift] |= 1 << (offset / 8 % 8); }

  Value type() { return p.symbol({SymbolKind::Global, &fakeType, "type"}); }
  Value newObject(i64 size) { return p.emit(Op::NewObject, Type::Ptr, {type()}, size); }

  void storeReference(Value object, u32 offset, Value value) {
    p.store(Type::Ptr, p.field(object, offset), value);
    p.emit(Op::WriteBarrier, Type::Void, {p.offset(object, p.int64(offset), ir::kInBounds), value});
  }

  static inline u64 fakeType = 0;
  Program p;
  alignas(128) u8 memory_[kHeapBytes] = {};
  u8 marks_[kHeapBytes >> gc::kLineShift] = {};
  u8 cards_[kHeapBytes >> gc::kCardShift] = {};
};

TEST_F(Heap, ObjectsComeFromTheBufferUntilItIsFull) {
  const LoadedCode code(p.returning({newObject(80)}));
  for (const size_t offset : {8, 88, 168}) {
    void** object = code.call<void**>();
    EXPECT_EQ(static_cast<void*>(object), memory_ + offset);
    EXPECT_EQ(object[0], &fakeType);
  }
  EXPECT_EQ(fakeHeap.slowAllocations, 0);
  EXPECT_EQ(code.call<void**>()[0], &fakeType);
  EXPECT_EQ(fakeHeap.slowAllocations, 1);
  EXPECT_EQ(fakeBuffer.cursor, memory_ + 248);
}

TEST_F(Heap, ArraysAreRoundedUpAndBadLengthsGoToTheRuntime) {
  Value length = p.parameter(Type::I64);
  const LoadedCode code(p.returning({p.emit(Op::NewArray, Type::Ptr, {type(), length}, 2)}));
  EXPECT_EQ(code.call<u32*>(i64{5})[2], 5U);
  EXPECT_EQ(fakeBuffer.cursor, memory_ + 8 + 40);
  for (const i64 bad : {i64{-1}, i64{1} << 63, i64{1} << 31, i64{1000}}) code.call<void*>(bad);
  EXPECT_EQ(fakeHeap.slowAllocations, 4);
  EXPECT_EQ(fakeBuffer.cursor, memory_ + 8 + 40);
}

TEST_F(Heap, AnAllocationInARegionHasItsPad) {
  Value length = p.parameter(Type::I64);
  const Local result = p.local(p.null());
  const u32 region = p.protect([&] { p.set(result, p.emit(Op::NewArray, Type::Ptr, {type(), length}, 8)); }, [] {});
  const LoadedCode code(p.returning({p.get(result)}));
  EXPECT_EQ(code.call<void*>(i64{2}), memory_ + 8);
  EXPECT_EQ(code.call<u32*>(i64{100})[2], 100U);
  EXPECT_EQ(std::ranges::count(code.code().ranges, region, &CodeRange::region), 1);
}

TEST_F(Heap, ObjectsThatDoNotEscapeVanishWithThoseTheyHold) {
  Value number = p.parameter(Type::I32);
  Value inner = newObject(24);
  p.store(Type::I32, p.field(inner, 8), number);
  const Local outer = p.local(newObject(32));
  storeReference(p.get(outer), 8, inner);
  Value stored = p.load(Type::I32, p.field(p.load(Type::Ptr, p.field(p.get(outer), 8)), 8));
  Value untouched = p.load(Type::I32, p.field(p.get(outer), 16));
  const LoadedCode code(p.returning({p.add(stored, untouched)}));

  EXPECT_EQ(code.call<i32>(42), 42);
  EXPECT_THAT(code.code().relocations, IsEmpty());
  EXPECT_EQ(fakeBuffer.cursor, memory_ + 8);
}

TEST_F(Heap, TheTypeAndLengthOfANewArrayAreKnown) {
  Value array = p.emit(Op::NewArray, Type::Ptr, {type(), p.int64(20)}, 4);
  p.write(Type::I32, array, p.int32(19), p.int32(5));
  Value actualType = p.load(Type::Ptr, {.base = array, .flags = ir::kInvariant});
  p.check(Op::ThrowIf, {p.compare(Condition::Ne, actualType, type())}, kThrowIndex);
  const LoadedCode code(p.returning({array}));

  EXPECT_THAT(code.listing(), Not(HasSubstr("throw")));
  EXPECT_EQ(code.call<i32*>()[4 + 19], 5);
}

TEST_F(Heap, OnlyAYoungValueInAnOldObjectIsRemembered) {
  Value object = p.parameter(Type::Ptr);
  storeReference(object, 8, p.parameter(Type::Ptr));
  const LoadedCode code(p.returning());
  u8* const old = memory_ + 1024;
  u8* const young = memory_ + 2048;
  makeOld(1024);

  u8* onStack[2] = {};
  code.call<void>(onStack, young);
  code.call<void>(young, young);
  code.call<void>(old, nullptr);
  code.call<void>(old, old);
  EXPECT_EQ(onStack[1], young);
  EXPECT_THAT(fakeHeap.remembered, IsEmpty());

  code.call<void>(old, young);
  EXPECT_THAT(fakeHeap.remembered, testing::ElementsAre(testing::Pair(old + 8, young)));
  cards_[1024 >> gc::kCardShift] = 1;
  code.call<void>(old, young);
  EXPECT_EQ(fakeHeap.remembered.size(), 1U);
}

TEST_F(Heap, OnlyASmallNewObjectNeedsNoBarrier) {
  Value value = p.parameter(Type::Ptr);
  Value small = newObject(gc::kMaxBarrierFreeBytes);
  Value large = newObject(gc::kMaxBarrierFreeBytes + 8);
  storeReference(small, 8, value);
  storeReference(large, 8, value);
  const LoadedCode code(p.returning({small, large}));
  auto isBarrier = [](const Relocation& use) { return std::string_view(use.symbol.name) == "rememberStore"; };
  EXPECT_EQ(std::ranges::count_if(code.code().relocations, isBarrier), 1);
}

TEST_F(Heap, ColdCodeCallsTheRuntime) {
  Value holder = p.parameter(Type::Ptr);
  p.when(p.parameter(Type::I32), [&] {
    p.block()->cold = true;
    storeReference(holder, 8, newObject(24));
  });
  const LoadedCode code(p.returning());
  void** slots[2] = {};
  code.call<void>(slots, 1);
  EXPECT_EQ(fakeHeap.slowAllocations, 1);
  EXPECT_EQ(slots[1][0], &fakeType);
  EXPECT_THAT(fakeHeap.remembered, testing::ElementsAre(testing::Pair(&slots[1], slots[1])));
}

// If the store sank out of the loop, a collection between the barrier and the store would forget the object.
TEST_F(Heap, AStoreStaysAheadOfItsBarrierInALoop) {
  Value object = p.parameter(Type::Ptr), values = p.parameter(Type::Ptr);
  p.loop(p.int32(0), p.lengthOf(values), [&](Value i) { storeReference(object, 8, p.read(Type::Ptr, values, i)); });
  const LoadedCode code(p.returning());
  EXPECT_LT(code.llvmIr().find("store atomic ptr"), code.llvmIr().find("call preserve_mostcc"));
}

}  // namespace
}  // namespace hearth::optimizer::test
