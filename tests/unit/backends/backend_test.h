// The fixture of the tests that hold both back ends to the same answers. Each test builds IR, runs it and checks
// values.
#pragma once

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <deque>
#include <functional>
#include <optional>
#include <type_traits>
#include <vector>

#include "compiler/ir/builder.h"
#include "runtime/boundary.h"

namespace hearth {

using ir::Builder;
using ir::Condition;
using ir::Op;
using ir::Type;
using ir::Value;
using Values = std::span<const Value>;

struct Backend {
  const char* name;
  CompiledCode (*compile)(const ir::Function&);
};

template <typename T>
constexpr Type typeOf() {
  if constexpr (std::is_void_v<T>) {
    return Type::Void;
  } else if constexpr (std::is_pointer_v<T>) {
    return Type::Ptr;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? Type::F32 : Type::F64;
  } else {
    return sizeof(T) <= 4 ? Type::I32 : Type::I64;
  }
}

// As `Op::Const` holds them. Comparing bits tells the zeros apart.
template <typename T>
i64 bitsOf(T value) {
  if constexpr (std::is_same_v<T, float>) return std::bit_cast<u32>(value);
  if constexpr (std::is_same_v<T, double>) return std::bit_cast<i64>(value);
  return static_cast<i64>(value);
}

// Which NaN an operation gives is not defined.
template <typename T>
i64 bitsUpToNaN(T value) {
  return std::isnan(value) ? -1 : bitsOf(value);
}

template <typename T>
Value constantOf(Builder& builder, T value) {
  return builder.constant(typeOf<T>(), bitsOf(value));
}

// The edges of the type, and a few ordinary numbers.
template <typename T>
std::vector<T> samples() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_floating_point_v<T>) {
    return {0,
            -T{0},
            1,
            -1,
            T{0.5},
            T{-0.5},
            T{1.5},
            T{2.5},
            T{-2.5},
            T(0.1),
            T(1e10),
            T(-3e10),
            0x1p31,
            -0x1p31,
            0x1p32,
            0x1p63,
            -0x1p63,
            0x1.8p63,
            0x1p64,
            T(1e30),
            T(3e9),
            T(2e9),
            T(1e-30),
            Limits::max(),
            Limits::denorm_min(),
            Limits::infinity(),
            -Limits::infinity(),
            Limits::quiet_NaN()};
  } else {
    std::vector<T> values = {Limits::min(), Limits::max(), T(Limits::min() + 1), T(Limits::max() - 1)};
    for (const u64 bits : {0UL, 1UL, 2UL, 7UL, 31UL, 33UL, 64UL, 200UL, -1UL, -2UL, -77UL, 0x80000000UL, 0x1000001UL,
                           0x0123456789ABCDEFUL, 0x8000008000000001UL, 0x8000000000000401UL}) {
      values.push_back(static_cast<T>(bits));
    }
    return values;
  }
}

// Stands for a routine that throws: it abandons the code that `failureOf` runs.
[[noreturn]] void failCheck() noexcept;
// The last byte of the call to `failCheck`, or the instruction that faulted. Null if `run` returned.
const u8* failureOf(const std::function<void()>& run);

class BackendTest : public testing::TestWithParam<Backend> {
 public:
  struct Installed {
    CompiledCode code;
    const u8* address;

    [[nodiscard]] const CodeRange& rangeAt(const u8* instruction) const;
  };

  ~BackendTest() override;

  // `body` gets the parameters and ends every block.
  const Installed& install(const std::vector<Type>& parameters, const std::vector<Type>& results,
                           const std::function<void(Builder&, Values)>& body);

  // `body` gives the result, or null for none.
  template <typename Result, typename... Parameters>
  auto compile(const std::function<Value(Builder&, Values)>& body) {
    std::vector<Type> results;
    if (!std::is_void_v<Result>) results.push_back(typeOf<Result>());
    return entryOf<Result, Parameters...>(install({typeOf<Parameters>()...}, results, [&](Builder& builder, Values in) {
      Value result = body(builder, in);
      builder.ret(Values(&result, results.size()));
    }));
  }

  template <typename Result, typename... Parameters>
  static auto entryOf(const Installed& installed) {
    return reinterpret_cast<Result (*)(Parameters...)>(const_cast<u8*>(installed.address));
  }

  [[nodiscard]] const Installed& latest() const { return installed_.back(); }

 private:
  std::deque<Installed> installed_;
};

// Gives the instructions that follow a site of their own, and returns its index.
u32 beginSite(Builder& builder);

}  // namespace hearth
