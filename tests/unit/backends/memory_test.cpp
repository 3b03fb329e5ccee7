#include <array>
#include <cstring>
#include <numeric>
#include <thread>

#include "backends/backend_test.h"

namespace hearth {
namespace {

using Bytes = std::array<u8, 512>;

Bytes ascending() {
  Bytes bytes;
  std::iota(bytes.begin(), bytes.end(), u8{0x79});
  return bytes;
}

template <typename Memory, typename T>
void checkAccess(BackendTest& test, Type memory) {
  Bytes bytes = ascending();
  Memory stored{};
  std::memcpy(&stored, &bytes[7], sizeof stored);
  auto load =
      test.compile<T, u8*, i64>([&](Builder& b, Values in) { return b.load(memory, {b.offset(in[0], in[1]), -3}); });
  EXPECT_EQ(bitsOf(load(bytes.data(), 10)), bitsOf(static_cast<T>(stored)));

  for (const T value : {static_cast<T>(-2), static_cast<T>(0x123456789ABC)}) {
    auto store = test.compile<void, u8*, T>([&](Builder& b, Values in) {
      b.store(memory, {in[0], 1}, in[1]);
      return b.store(memory, {in[0], 21}, constantOf(b, value));
    });
    Bytes expected = bytes;
    stored = static_cast<Memory>(value);
    std::memcpy(&expected[1], &stored, sizeof stored);
    std::memcpy(&expected[21], &stored, sizeof stored);
    store(bytes.data(), value);
    EXPECT_EQ(bytes, expected);
  }
}

TEST_P(BackendTest, LoadsAndStoresEachTypeUnaligned) {
  checkAccess<i8, i32>(*this, Type::I8);
  checkAccess<u8, i32>(*this, Type::U8);
  checkAccess<i16, i32>(*this, Type::I16);
  checkAccess<u16, i32>(*this, Type::U16);
  checkAccess<i32, i32>(*this, Type::I32);
  checkAccess<i64, i64>(*this, Type::I64);
  checkAccess<float, float>(*this, Type::F32);
  checkAccess<double, double>(*this, Type::F64);
}

TEST_P(BackendTest, ReachesBeyond32BitOffsets) {
  constexpr i64 kFar = 0x500000000;
  auto code = compile<i64, i64, i64>([](Builder& b, Values in) {
    return b.load(Type::I64, {b.offset(b.convert(Op::Bitcast, Type::Ptr, in[0]), in[1]), kFar});
  });
  const i64 words[] = {5, 6};
  EXPECT_EQ(code(reinterpret_cast<i64>(words) - kFar, 8), 6);
}

TEST_P(BackendTest, AddressesSymbols) {
  static i32 table[4];
  table[1] = 40;
  auto code = compile<i32*, i64>([](Builder& b, Values in) {
    Value base = b.symbol({SymbolKind::Global, table, "table"});
    b.store(Type::I32, {base, 8}, b.binary(Op::Add, b.load(Type::I32, {base, 4}), b.int32(2)));
    b.store(Type::I32, {base}, b.int32(-7));
    b.store(Type::I32, {b.offset(base, in[0])}, b.int32(9));
    return b.offset(base, b.int64(8));
  });
  EXPECT_EQ(code(12), &table[2]);
  EXPECT_EQ(std::to_array(table), (std::array{-7, 40, 42, 9}));
}

TEST_P(BackendTest, AddressesTheThreadLocalsOfTheRunningThread) {
  thread_local i64 counters[2];
  auto code = compile<i64*>([](Builder& b, Values) {
    Value base = b.threadLocal(counters);
    b.store(Type::I64, {base, 8}, b.binary(Op::Add, b.load(Type::I64, {base, 8}), b.int64(3)));
    return base;
  });
  counters[1] = 10;
  EXPECT_EQ(code(), counters);
  std::thread([&] {
    EXPECT_EQ(code(), counters);
    EXPECT_EQ(counters[1], 3);
  }).join();
  EXPECT_EQ(counters[1], 13);
}

TEST_P(BackendTest, CopiesAndFillsExactlyTheGivenBytes) {
  Bytes source = ascending();
  for (const i64 size : {0, 1, 3, 7, 8, 12, 23, 32, 33, 63, 127, 128, 129, 300}) {
    for (const bool isConstant : {true, false}) {
      auto copy = compile<void, u8*, u8*, i64>([&](Builder& b, Values in) {
        return b.emit(Op::Copy, Type::Void, {in[0], in[1], isConstant ? b.int64(size) : in[2]});
      });
      auto fill = compile<void, u8*, i32, i64>([&](Builder& b, Values in) {
        return b.emit(Op::Fill, Type::Void,
                      {in[0], isConstant ? b.int32(0x1A5) : in[1], isConstant ? b.int64(size) : in[2]});
      });
      Bytes actual{};
      Bytes expected{};
      copy(&actual[1], &source[2], size);
      std::memcpy(&expected[1], &source[2], size);
      EXPECT_EQ(actual, expected) << size;
      fill(&actual[3], 0x1A5, size);
      std::memset(&expected[3], 0xA5, size);
      EXPECT_EQ(actual, expected) << size;
    }
  }
}

template <typename T>
void checkAtomics(BackendTest& test, Type memory) {
  using Wide = std::conditional_t<sizeof(T) == 8, i64, i32>;
  auto atomic = [&](Op op, size_t operands) {
    return test.compile<Wide, T*, Wide, Wide>([&](Builder& b, Values in) {
      Value old = b.emit(op, typeOf<Wide>(), in.first(operands));
      old->memory = memory;
      b.emit(Op::Fence, Type::Void, {}, 1);
      return old;
    });
  };
  const auto start = static_cast<T>(-3);
  T cells[] = {start, 99};
  auto compareExchange = atomic(Op::CompareExchange, 3);
  EXPECT_EQ(compareExchange(cells, 4, 5), start);
  EXPECT_EQ(cells[0], start);
  EXPECT_EQ(compareExchange(cells, start, 5), start);
  EXPECT_EQ(atomic(Op::Exchange, 2)(cells, -1, 0), 5);
  EXPECT_EQ(atomic(Op::FetchAdd, 2)(cells, 8, 0), static_cast<T>(-1));
  EXPECT_EQ(cells[0], 7);
  EXPECT_EQ(cells[1], 99);
}

TEST_P(BackendTest, RunsAtomicsOfEachSize) {
  checkAtomics<i8>(*this, Type::I8);
  checkAtomics<u8>(*this, Type::U8);
  checkAtomics<i16>(*this, Type::I16);
  checkAtomics<u16>(*this, Type::U16);
  checkAtomics<i32>(*this, Type::I32);
  checkAtomics<i64>(*this, Type::I64);
}

i64 sumOfEnds(u8* memory, i64 size, i64, i64, i64, i64, i64 seventh, i64 eighth) noexcept {
  EXPECT_EQ(reinterpret_cast<uintptr_t>(memory) % 16, 0U);
  return memory[0] + memory[size - 1] + seventh + eighth;
}

Value fillAndSumEnds(Builder& b, Value memory, Value size) {
  b.emit(Op::Fill, Type::Void, {memory, b.int32(3), size});
  return b.call(HEARTH_ROUTINE(sumOfEnds), Type::I64,
                {memory, size, size, size, size, size, b.int64(100), b.int64(1000)});
}

TEST_P(BackendTest, KeepsStackAllocationsApartFromStackArguments) {
  auto code = compile<i64, i64>([](Builder& b, Values in) {
    Value first = b.emit(Op::StackAlloc, Type::Ptr, in);
    Value sum = fillAndSumEnds(b, first, in[0]);
    sum = b.binary(Op::Add, sum, fillAndSumEnds(b, b.emit(Op::StackAlloc, Type::Ptr, {b.int64(5)}), b.int64(5)));
    return b.binary(Op::Add, sum, b.convert(Op::ZeroExtend, Type::I64, b.load(Type::U8, {first})));
  });
  for (const i64 size : {1, 16, 17, 4095, 4096, 300'001}) EXPECT_EQ(code(size), 2 * 1106 + 3) << size;
}

TEST_P(BackendTest, HasFramesOfManyPages) {
  for (const u32 size : {200U, 4096U, 500'003U}) {
    auto code = compile<i64>([&](Builder& b, Values) {
      b.store(Type::U8, {b.slotAddress(b.newSlot(1, 1))}, b.int32(1));
      return fillAndSumEnds(b, b.slotAddress(b.newSlot(size, 16)), b.int64(size));
    });
    EXPECT_EQ(code(), 1106) << size;
  }
}

}  // namespace
}  // namespace hearth
