// Seeded programs with far more live values than registers, across calls, branches, loops and cold blocks. The value of
// each instruction is worked out as it is built, and the program reports every one that differs.
#include <random>

#include "backends/backend_test.h"

namespace hearth {
namespace {

u64 mismatches = 0;
u64 observations = 0;

void observe(u64 actual, u64 expected) noexcept {
  observations++;
  mismatches += actual != expected ? 1 : 0;
}

u64 mix(u64 a, double x, u64 b, u64 c, double y, u64 d, u64 e, u64 f, double z, u64 g) noexcept {
  return a + 3 * b + 5 * c + 7 * d + 11 * e + 13 * f + 17 * g + static_cast<u64>(x + 2 * y + 4 * z);
}

class RandomProgram {
 public:
  static constexpr u64 kArguments[] = {0x9E3779B97F4A7C15, 12345};

  RandomProgram(Builder& builder, Values parameters, u32 seed) : b_(builder), random_(seed) {
    for (size_t index = 0; index < parameters.size(); index++)
      integers_.push_back({parameters[index], kArguments[index]});
    floats_.push_back({b_.floating(Type::F64, 3), 3});
    addStatements(120, 0);
  }

 private:
  // Floats hold small whole numbers, so their arithmetic is exact.
  struct Known {
    Value value;
    u64 number;
  };

  u64 below(u64 limit) { return random_() % limit; }
  Known pickFrom(const std::vector<Known>& pool) {
    return pool[below(2) == 0 ? below(pool.size()) : pool.size() - 1 - below(std::min<size_t>(pool.size(), 3))];
  }
  Known integer() {
    if (below(8) != 0) return pickFrom(integers_);
    const u64 number = random_() >> below(64);
    return {constantOf(b_, number), number};
  }
  Value op(Op op, Value left, Value right) { return b_.emit(op, left->type, {left, right}); }
  void keep(Value value, u64 number) { integers_.push_back({value, number}); }
  void report(Known known) {
    b_.call(HEARTH_ROUTINE(observe), Type::Void, {known.value, constantOf(b_, known.number)});
  }

  void addStatements(u64 count, u32 depth) {
    for (u64 index = 0; index < count; index++) {
      const u64 choice = below(depth < 3 ? 28 : 26);
      if (choice < 20) {
        addComputation();
      } else if (choice < 22) {
        addCall();
      } else if (choice < 26) {
        report(integer());
      } else if (choice == 26) {
        addBranch(depth);
      } else {
        addLoop(depth);
      }
    }
  }

  void addComputation() {
    const auto [a, x] = integer();
    const auto [c, y] = integer();
    const auto [f, u] = pickFrom(floats_);
    const auto [g, v] = pickFrom(floats_);
    auto count = [&, c = c] { return b_.emit(Op::Truncate, Type::I32, {c}); };
    auto odd = [&, c = c] { return op(Op::Or, c, b_.int64(1)); };
    switch (below(13)) {
      case 0: return keep(op(Op::Add, a, c), x + y);
      case 1: return keep(op(Op::Sub, a, c), x - y);
      case 2: return keep(op(Op::Mul, a, odd()), x * (y | 1));
      case 3: return keep(op(Op::DivU, a, odd()), x / (y | 1));
      case 4: return keep(op(Op::RemU, a, odd()), x % (y | 1));
      case 5: return keep(op(Op::RotateLeft, a, count()), std::rotl(x, static_cast<int>(y % 64)));
      case 6: return keep(op(Op::MulHighU, a, c), static_cast<u64>(__uint128_t{x} * y >> 64));
      case 7: return keep(b_.select(b_.compare(Condition::LtU, a, c), c, a), std::max(x, y));
      case 8: return keep(b_.select(b_.compare(Condition::Ge, f, g), a, c), u >= v ? x : y);
      case 9: return floats_.push_back({b_.emit(Op::UIntToFloat, Type::F64, {op(Op::And, a, b_.int64(255))}), x & 255});
      case 10:
        if (u + v < 1 << 30) floats_.push_back({op(Op::Add, f, g), u + v});
        return;
      case 11: return keep(b_.emit(Op::FloatToUInt, Type::I64, {f}), u);
      default: {
        const ir::Address cell{b_.slotAddress(b_.newSlot(8, 8))};
        b_.store(Type::I64, cell, a);
        Value old = b_.emit(Op::CompareExchange, Type::I64, {cell.base, a, c});
        old->memory = Type::I64;
        return keep(op(Op::Xor, old, b_.load(Type::I64, cell)), x ^ y);
      }
    }
  }

  void addCall() {
    std::vector<Value> arguments;
    std::vector<u64> n;
    for (const char kind : std::string_view("ifiifiiifi")) {
      const Known argument = kind == 'i' ? integer() : pickFrom(floats_);
      arguments.push_back(argument.value);
      n.push_back(argument.number);
    }
    auto real = [](u64 number) { return static_cast<double>(number); };
    keep(b_.call(HEARTH_ROUTINE(mix), Type::I64, arguments),
         mix(n[0], real(n[1]), n[2], n[3], real(n[4]), n[5], n[6], n[7], real(n[8]), n[9]));
  }

  ir::Block* newBlock() {
    ir::Block* block = b_.newBlock();
    block->cold = below(3) == 0;
    return block;
  }

  void addBranch(u32 depth) {
    ir::Block* arms[] = {newBlock(), newBlock()};
    ir::Block* join = newBlock();
    Value left = pickFrom(integers_).value;
    b_.branch(b_.compare(Condition::Lt, left, pickFrom(integers_).value), arms[0], arms[1]);
    const size_t integerCount = integers_.size();
    const size_t floatCount = floats_.size();
    for (ir::Block* arm : arms) {
      b_.setBlock(arm);
      addStatements(below(16), depth + 1);
      b_.jump(join);
      integers_.resize(integerCount);
      floats_.resize(floatCount);
    }
    b_.setBlock(join);
  }

  // Each round computes the same values again.
  void addLoop(u32 depth) {
    const ir::Address rounds{b_.slotAddress(b_.newSlot(4, 4))};
    ir::Block* body = newBlock();
    ir::Block* exit = newBlock();
    b_.store(Type::I32, rounds, b_.int32(2));
    b_.jump(body);
    b_.setBlock(body);
    addStatements(below(24), depth + 1);
    Value left = op(Op::Sub, b_.load(Type::I32, rounds), b_.int32(1));
    b_.store(Type::I32, rounds, left);
    b_.branch(left, body, exit);
    b_.setBlock(exit);
  }

  Builder& b_;
  std::mt19937_64 random_;
  std::vector<Known> integers_;
  std::vector<Known> floats_;
};

TEST_P(BackendTest, RunsRandomPrograms) {
  const u32 programs = GetParam().name == std::string_view("Baseline") ? 2000 : 20;
  observations = 0;
  mismatches = 0;
  for (u32 seed = 0; seed < programs; seed++) {
    auto code = compile<void, u64, u64>([&](Builder& b, Values in) {
      const RandomProgram program(b, in, seed);
      return nullptr;
    });
    code(RandomProgram::kArguments[0], RandomProgram::kArguments[1]);
    ASSERT_EQ(mismatches, 0U) << "seed " << seed;
  }
  EXPECT_GT(observations, 20 * programs);
}

}  // namespace
}  // namespace hearth
