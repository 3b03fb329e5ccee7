#include <gmock/gmock.h>

#include <climits>
#include <cmath>
#include <numeric>

#include "optimizer/program.h"
#include "support/cpu_features.h"

namespace hearth::optimizer::test {
namespace {

using testing::ContainsRegex;
using testing::Each;

FakeArray<i32> counting(u32 length) {
  FakeArray<i32> array(length);
  std::iota(array.items().begin(), array.items().end(), 1);
  return array;
}

void expectVectorized(const LoadedCode& code, const std::string& operation) {
  EXPECT_THAT(code.llvmIr(), ContainsRegex(operation + "( n[us]w)* <[0-9]+ x"));
}

// for (i = from; i < to; i++) target[i] = a[i] + b[i];
const ir::Function& addArrays(Program& p) {
  Value target = p.parameter(Type::Ptr), a = p.parameter(Type::Ptr), b = p.parameter(Type::Ptr);
  Value from = p.parameter(Type::I32), to = p.parameter(Type::I32);
  p.loop(from, to, [&](Value i) {
    Value left = p.read(Type::I32, a, i);
    p.write(Type::I32, target, i, p.add(left, p.read(Type::I32, b, i)));
  });
  return p.returning();
}

TEST(Loops, ChecksLeaveALoopSoThatItVectorizes) {
  Program p;
  LoadedCode code(addArrays(p));
  expectVectorized(code, "add");

  FakeArray<i32> target(300), a = counting(300);
  ASSERT_EQ(code.attempt(target.object(), a.object(), a.object(), 3, 299), Thrown::Nothing);
  for (i32 i = 0; i < 300; i++) EXPECT_EQ(target[i], i >= 3 && i < 299 ? 2 * (i + 1) : 0);
}

TEST(Loops, AnExceptionArrivesAfterExactlyTheEarlierWrites) {
  Program p;
  LoadedCode code(addArrays(p));
  FakeArray<i32> a = counting(300);
  for (const i32 length : {0, 1, 7, 255, 299}) {
    FakeArray<i32> target(300), shorter = counting(length);
    EXPECT_EQ(code.attempt(target.object(), a.object(), shorter.object(), 0, 300), Thrown::IndexOutOfRange);
    EXPECT_EQ(std::ranges::count(target.items(), 0), 300 - length);
  }

  FakeArray<i32> target(300);
  EXPECT_EQ(code.attempt(target.object(), a.object(), a.object(), -1, 300), Thrown::IndexOutOfRange);
  EXPECT_NE(code.attempt(target.object(), a.object(), nullptr, 0, 300), Thrown::Nothing);
  EXPECT_EQ(code.attempt(target.object(), nullptr, nullptr, 9, 9), Thrown::Nothing);
  EXPECT_THAT(target.toVector(), Each(0));
}

TEST(Loops, OverlappingArraysKeepTheirOrder) {
  Program p;
  Value target = p.parameter(Type::Ptr), source = p.parameter(Type::Ptr), count = p.parameter(Type::I32);
  p.loop(p.int32(0), count, [&](Value i) { p.write(Type::I32, target, p.add(i, 1), p.read(Type::I32, source, i)); });
  LoadedCode code(p.returning());

  FakeArray<i32> array = counting(200);
  ASSERT_EQ(code.attempt(array.object(), array.object(), 199), Thrown::Nothing);
  EXPECT_THAT(array.toVector(), Each(1));
}

struct Shape {
  Condition condition;
  i32 step;
  i32 scale;
};

bool holds(Condition condition, i32 left, i32 right) {
  switch (condition) {
    case Condition::Lt: return left < right;
    case Condition::Le: return left <= right;
    case Condition::Gt: return left > right;
    case Condition::Ge: return left >= right;
    case Condition::LtU: return static_cast<u32>(left) < static_cast<u32>(right);
    case Condition::LeU: return static_cast<u32>(left) <= static_cast<u32>(right);
    default: return left != right;
  }
}

class LoopShapes : public testing::TestWithParam<Shape> {};

// for (i = from; i <condition> bound; i += step) counts[i * scale + bias]++, against the same loop in C++.
TEST_P(LoopShapes, AgreeWithCheckedExecutionAtEveryEdge) {
  const auto [condition, step, scale] = GetParam();
  Program p;
  Value array = p.parameter(Type::Ptr), first = p.parameter(Type::I32);
  Value limit = p.parameter(Type::I32), offset = p.parameter(Type::I32);
  p.loop({first, condition, [&] { return limit; }, step}, [&](Value i) {
    const ir::Address count = p.element(Type::I32, array, p.add(p.multiply(i, scale), offset));
    p.store(Type::I32, count, p.add(p.load(Type::I32, count), 1));
  });
  LoadedCode code(p.returning());
  EXPECT_THAT(code.llvmIr(), ContainsRegex("\\.checked"));

  constexpr u32 kLength = 100;
  const i32 edges[] = {INT_MIN, INT_MIN + 1, INT_MIN + 50, -100, -1, 0, 1, 2, 33, 96, 99, 100, INT_MAX - 50, INT_MAX};
  for (const i32 from : edges) {
    for (const i32 bound : edges) {
      for (const u32 start : {0U, 1U, 50U, 99U, 100U, ~0U}) {
        const u32 bias = start - (static_cast<u32>(from) * scale);
        std::vector<i32> expected(kLength);
        Thrown thrown = Thrown::Nothing;
        for (u32 i = from; thrown == Thrown::Nothing && holds(condition, static_cast<i32>(i), bound); i += step) {
          const u32 index = (i * scale) + bias;
          index < kLength ? void(expected[index]++) : void(thrown = Thrown::IndexOutOfRange);
        }
        FakeArray<i32> counts(kLength);
        ASSERT_EQ(code.attempt(counts.object(), from, bound, bias), thrown) << from << " " << bound << " " << start;
        ASSERT_EQ(counts.toVector(), expected) << from << " " << bound << " " << start;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, LoopShapes,
                         testing::Values(Shape{Condition::Lt, 1, 1}, Shape{Condition::Le, 1, 1},
                                         Shape{Condition::Lt, 4, 1}, Shape{Condition::Le, 3, 2},
                                         Shape{Condition::Ge, -1, 1}, Shape{Condition::Gt, -7, 1},
                                         Shape{Condition::Ge, -2, -3}, Shape{Condition::LtU, 1, -1},
                                         Shape{Condition::LeU, 5, 1}, Shape{Condition::Ne, 1, 3},
                                         Shape{Condition::Lt, 1, 0x40000001}));

// for (j = 0; j < b.Columns; j++) product.cells[i * product.Columns + j] += factor * b.cells[k * b.Columns + j];
TEST(Loops, FieldsAreLoadedBehindTheGuardsThatProtectThem) {
  struct Matrix {
    void* type;
    void* cells;
    i32 columns;
  };
  Program p;
  Value product = p.parameter(Type::Ptr), b = p.parameter(Type::Ptr), row = p.parameter(Type::I32);
  Value factor = p.parameter(Type::F64);
  auto columnsOf = [&](Value matrix) { return p.load(Type::I32, p.field(matrix, offsetof(Matrix, columns))); };
  auto cell = [&](Value matrix, Value j) {
    Value cells = p.load(Type::Ptr, p.field(matrix, offsetof(Matrix, cells)));
    return p.element(Type::F64, cells, p.add(p.multiply(row, columnsOf(matrix)), j));
  };
  p.loop({.from = p.int32(0), .bound = [&] { return columnsOf(b); }}, [&](Value j) {
    Value old = p.load(Type::F64, cell(product, j));
    Value sum = p.add(old, p.multiply(factor, p.load(Type::F64, cell(b, j))));
    p.store(Type::F64, cell(product, j), sum);
  });
  LoadedCode code(p.returning());
  expectVectorized(code, "fmul");
  EXPECT_THAT(code.listing(), testing::Not(ContainsRegex("vfmadd")));

  FakeArray<double> sums(80), cells(80);
  std::iota(cells.items().begin(), cells.items().end(), 0);
  Matrix target = {nullptr, sums.object(), 40}, source = {nullptr, cells.object(), 40};
  ASSERT_EQ(code.attempt(&target, &source, 1, 0.5), Thrown::Nothing);
  for (i32 i = 0; i < 80; i++) EXPECT_EQ(sums[i], i < 40 ? 0 : i * 0.5);

  // The first check to fail is that of the product's bounds, although the cells of the source are missing too.
  source.cells = nullptr;
  EXPECT_EQ(code.attempt(&target, &source, 2, 0.5), Thrown::IndexOutOfRange);
}

TEST(Loops, ACheckUnderAConditionOnTheIndexDoesNotFailEarly) {
  Program p;
  Value array = p.parameter(Type::Ptr), other = p.parameter(Type::Ptr), from = p.parameter(Type::I32);
  p.loop(p.int32(0), p.int32(100), [&](Value i) {
    p.write(Type::I32, array, i, p.int32(1));
    p.when(p.compare(Condition::Ge, i, from), [&] { p.write(Type::I32, other, p.binary(Op::Sub, i, from), i); });
  });
  LoadedCode code(p.returning());

  FakeArray<i32> ones(100), tail(3);
  EXPECT_EQ(code.attempt(ones.object(), nullptr, 100), Thrown::Nothing);
  EXPECT_EQ(code.attempt(ones.object(), tail.object(), 97), Thrown::Nothing);
  EXPECT_EQ(tail.toVector(), (std::vector{97, 98, 99}));
}

TEST(Loops, AccessesThatMayFaultDoNotStopTheVectorizer) {
  Program p;
  Value start = p.parameter(Type::Ptr), length = p.parameter(Type::I32);
  const Local sum = p.local(p.int32(0));
  p.loop(p.int32(0), length, [&](Value i) {
    p.check(Op::BoundsCheck, {i, length}, kThrowIndex);
    const Local item = p.local(p.offset(start, p.multiply(p.convert(Op::ZeroExtend, Type::I64, i), 4)));
    p.increase(sum, p.load(Type::I32, {.base = p.get(item), .flags = ir::kMayFault}));
  });
  LoadedCode code(p.returning({p.get(sum)}));
  expectVectorized(code, "add");

  FakeArray<i32> array = counting(100);
  EXPECT_EQ(code.call<i32>(array.items().data(), 100), 5050);
  EXPECT_EQ(code.attempt(nullptr, 100), Thrown::Fault);
}

TEST(Loops, ARunningMaximumVectorizesHoweverRarelyItChanges) {
  Program p;
  Value array = p.parameter(Type::Ptr);
  const Local best = p.local(p.int32(INT_MIN));
  p.loop(p.int32(0), p.lengthOf(array), [&](Value i) {
    Value item = p.read(Type::I32, array, i);
    ir::Block* test = p.block();
    p.when(p.compare(Condition::Gt, item, p.get(best)), [&] { p.set(best, item); });
    test->weights = {1, 5000};
  });
  const LoadedCode code(p.returning({p.get(best)}));
  EXPECT_THAT(code.llvmIr(), ContainsRegex("llvm.smax.v"));

  FakeArray<i32> items = counting(100);
  items[41] = 1000;
  EXPECT_EQ(code.call<i32>(items.object()), 1000);
}

TEST(Loops, VectorizedConversionsSaturate) {
  for (const Type real : {Type::F32, Type::F64}) {
    Program p;
    Value source = p.parameter(Type::Ptr), target = p.parameter(Type::Ptr);
    p.loop(p.int32(0), p.lengthOf(source), [&](Value i) {
      p.write(Type::I32, target, i, p.convert(Op::FloatToInt, Type::I32, p.read(real, source, i)));
    });
    const LoadedCode code(p.returning());
    if (real == Type::F32) EXPECT_THAT(code.listing(), ContainsRegex("cvttps2dq"));

    const std::pair<double, i32> cases[] = {
        {NAN, 0},           {-1.9, -1},      {0x1p31, INT_MAX},  {0x1p31 - 128, INT_MAX - 127},
        {-0x1p31, INT_MIN}, {-3e9, INT_MIN}, {INFINITY, INT_MAX}};
    FakeArray<float> floats(70);
    FakeArray<double> doubles(70);
    FakeArray<i32> results(70);
    for (size_t i = 0; i < 70; i++) doubles[i] = floats[i] = static_cast<float>(cases[i % 7].first);
    code.call<void>(real == Type::F32 ? floats.object() : doubles.object(), results.object());
    for (size_t i = 0; i < 70; i++) EXPECT_EQ(results[i], cases[i % 7].second) << i;
  }
}

TEST(Loops, ATinySearchIsUnrolled) {
  Program p;
  Value array = p.parameter(Type::Ptr), wanted = p.parameter(Type::I32);
  p.loop(p.int32(0), p.lengthOf(array), [&](Value i) {
    ir::Block* found = p.newBlock();
    ir::Block* next = p.newBlock();
    p.branch(p.compare(Condition::Eq, p.read(Type::I32, array, i), wanted), found, next, 1, 1000);
    p.setBlock(found);
    p.ret(std::array{i});
    p.setBlock(next);
  });
  const LoadedCode code(p.returning({p.int32(-1)}));
  EXPECT_THAT(code.llvmIr(), ContainsRegex("(load i32.*){4}"));

  FakeArray<i32> items = counting(11);
  for (i32 value = 1; value <= 12; value++)
    EXPECT_EQ(code.call<i32>(items.object(), value), value < 12 ? value - 1 : -1);
}

// for (x = 1; x < width - 1; x++) for (dy < 3) for (dx < 3) sum += kernel[dy * 3 + dx] * source[dy * width + x + dx -
// 1]
TEST(Loops, AStencilIsUnrolledAndThenVectorized) {
  Program p;
  Value target = p.parameter(Type::Ptr), source = p.parameter(Type::Ptr), kernel = p.parameter(Type::Ptr);
  Value width = p.parameter(Type::I32);
  p.loop(p.int32(1), p.add(width, -1), [&](Value x) {
    const Local sum = p.local(p.int32(0));
    p.loop(p.int32(0), p.int32(3), [&](Value dy) {
      p.loop(p.int32(0), p.int32(3), [&](Value dx) {
        Value weight = p.read(Type::I32, kernel, p.add(p.multiply(dy, 3), dx));
        Value index = p.add(p.add(p.add(p.multiply(dy, width), x), dx), -1);
        p.increase(sum, p.multiply(weight, p.read(Type::U8, source, index)));
      });
    });
    p.write(Type::U8, target, x, p.binary(Op::Shr, p.get(sum), p.int32(4)));
  });
  LoadedCode code(p.returning());
  if (cpuFeatures().avx2) expectVectorized(code, "mul");

  FakeArray<u8> row(100), rows(300);
  FakeArray<i32> weights = counting(9);
  std::ranges::fill(rows.items(), 16);
  ASSERT_EQ(code.attempt(row.object(), rows.object(), weights.object(), 100), Thrown::Nothing);
  for (i32 x = 0; x < 100; x++) EXPECT_EQ(row[x], x == 0 || x == 99 ? 0 : 45);
}

}  // namespace
}  // namespace hearth::optimizer::test
