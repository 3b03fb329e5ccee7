// Binds the methods of CoreLib that the runtime supplies to plain C++ functions. Each file ends with its table:
//
//   HEARTH_BINDINGS(
//       qcall<getProcessorCount>("Environment_GetProcessorCount"),
//       method<tryEnter>("System.Threading.Monitor", "TryEnter_FastPath"),
//       method<exchange>("System.Threading.Interlocked", "Exchange", "Object&,Object"),
//       method<[](double x) noexcept { return std::sin(x); }>("System.Math", "Sin"),
//       constantQCall<0>("DebugDebugger_IsLoggingHelper"))
//
// The linker gathers the tables in one section, so there is no central list and nothing runs at start-up.
//
// A function takes the managed parameters in order, after `this`: references and byrefs as pointers, structs of up to
// 16 bytes by value, and larger ones as a pointer to a copy. A larger result is written through a last parameter, and
// the function returns void. It may throw, allocate and call managed code. A `noexcept` one is called directly.
//
// When a method is first called, its signature is compared with the function's, by the count, kind and size of the
// parameters and the result. A name may be bound several times, for overloads or for different patches of the
// framework: the first function that fits is used.
#pragma once

#include <string_view>
#include <type_traits>

#include "runtime/boundary.h"
#include "support/integers.h"

namespace hearth {
class NativeBindings;
}

namespace hearth::corelib {

// How a parameter or a result travels. `Any` in place of the parameters accepts every list.
enum class Passing : u8 { None, Int8, Int16, Int32, Int64, Float32, Float64, TwoWords, Any };

struct Shape {
  static constexpr u32 kMaxParameters = 18;

  Passing result = Passing::None;
  Passing parameters[kMaxParameters + 1] = {};  // ends with None
};

struct alignas(16) Binding {
  const char* type;        // null for a QCall
  const char* name;        // of the method, or the entry point of a QCall
  const char* parameters;  // a pattern, or null
  const void* code;
  u32 nameHash;
  bool mayThrow;
  Shape shape;
};

namespace detail {

constexpr u32 hashName(std::string_view name) {
  u32 hash = 0;
  for (const char c : name) hash = hash * 31 + static_cast<u8>(c);
  return hash;
}

constexpr Passing passingOfSize(size_t size) {
  if (size <= 2) return size == 1 ? Passing::Int8 : Passing::Int16;
  if (size <= 8) return size <= 4 ? Passing::Int32 : Passing::Int64;
  return Passing::TwoWords;
}

template <typename T>
constexpr Passing passingOf() {
  if constexpr (std::is_void_v<T>) {
    return Passing::None;
  } else if constexpr (std::is_reference_v<T>) {
    return Passing::Int64;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == sizeof(float) ? Passing::Float32 : Passing::Float64;
  } else {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= 16, "pass this type by pointer");
    return passingOfSize(sizeof(T));
  }
}

template <typename Result, typename... Parameters>
constexpr Shape shapeOf(Result (* /*function*/)(Parameters...)) {
  static_assert(sizeof...(Parameters) <= Shape::kMaxParameters);
  return {passingOf<Result>(), {passingOf<Parameters>()...}};
}

template <i64 kValue>
i64 constant() noexcept {
  return kValue;
}

}  // namespace detail

// An FCall, or a method whose IL is replaced. A nested type is "Outer+Inner", and a generic one "List`1". `parameters`
// picks an overload, as runtime/method_pattern.h describes; without it, every overload must fit one of the functions.
template <auto kFunction>
consteval Binding method(const char* type, const char* name, const char* parameters = nullptr) {
  const Routine routine = routineFor<kFunction>(name);
  return {
      type, name, parameters, routine.address, detail::hashName(name), routine.mayThrow, detail::shapeOf(+kFunction)};
}

template <auto kFunction>
consteval Binding qcall(const char* entryPoint) {
  return method<kFunction>(nullptr, entryPoint);
}

// A method that ignores its arguments, and returns nothing or the integer `kValue`.
template <i64 kValue = 0>
consteval Binding constantMethod(const char* type, const char* name, const char* parameters = nullptr) {
  Binding binding = method<detail::constant<kValue>>(type, name, parameters);
  binding.shape = {Passing::Any, {Passing::Any}};
  return binding;
}

template <i64 kValue = 0>
consteval Binding constantQCall(const char* entryPoint) {
  return constantMethod<kValue>(nullptr, entryPoint);
}

// All the tables that were linked in.
NativeBindings& bindings();

}  // namespace hearth::corelib

// Once in a file, inside `namespace hearth::corelib`.
#define HEARTH_BINDINGS(...) \
  [[gnu::used, gnu::retain, gnu::section("hearth_bindings")]] static constexpr Binding kBindings[] = {__VA_ARGS__};
