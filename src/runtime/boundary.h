// Where generated code calls C++. C++ exceptions cannot unwind managed frames, so a function that may throw is called
// through a wrapper that catches everything and throws it again as a managed exception, from the managed call site.
#pragma once

#include <type_traits>

#include "gc/mutator.h"
#include "runtime/symbol.h"

namespace hearth {

class Object;

// Only inside a catch block: the managed object for the ManagedException, Error or std::bad_alloc being handled.
Object* currentExceptionObject() noexcept;

// Throws as if from the nearest managed call site. The C++ frames in between are dropped without running destructors.
[[noreturn]] void throwException(Object* exception) noexcept;

namespace detail {

struct Caught {
  Object* exception = nullptr;
  bool keepsTrace = false;
};

// The halves of a wrapper's slow path. The second runs after the catch block, which releases the C++ exception.
Caught catchAtBoundary() noexcept;
[[noreturn]] void throwAtBoundary(Caught caught) noexcept;

template <auto kFunction, typename = decltype(kFunction)>
struct Boundary;

template <auto kFunction, typename Result, typename... Parameters>
struct Boundary<kFunction, Result (*)(Parameters...) noexcept> {
  static constexpr bool kMayThrow = false;
  static constexpr auto kEntry = kFunction;
};

template <auto kFunction, typename Result, typename... Parameters>
struct Boundary<kFunction, Result (*)(Parameters...)> {
  [[gnu::noinline]] static Result call(Parameters... arguments) noexcept {
    Caught caught;
    try {
      if constexpr (std::is_void_v<Result>) {
        kFunction(arguments...);
        return gc::poll();
      } else {
        Result result = kFunction(arguments...);
        gc::poll();
        return result;
      }
    } catch (...) {
      caught = catchAtBoundary();
    }
    throwAtBoundary(caught);
  }

  static constexpr bool kMayThrow = true;
  static constexpr auto kEntry = &call;
};

// The conditional is Clang's way to allow the cast in a constant expression.
template <auto kFunction>
constexpr const void* kCodeAddress = __builtin_constant_p(0) ? reinterpret_cast<const void*>(kFunction) : nullptr;

}  // namespace detail

// `kFunction` is a function, or a lambda that captures nothing. A `noexcept` one is called without a wrapper.
template <auto kFunction>
constexpr Routine routineFor(const char* name) {
  using Boundary = detail::Boundary<+kFunction>;
  return {detail::kCodeAddress<Boundary::kEntry>, name, Boundary::kMayThrow};
}

// The slow path of a routine that has no wrapper of its own: calls the function through one.
template <auto kFunction, typename... Arguments>
auto callAtBoundary(Arguments... arguments) noexcept {
  return detail::Boundary<+kFunction>::kEntry(arguments...);
}

// For a `noexcept` function that throws managed exceptions by itself, through `throwException` or `callAtBoundary`.
template <auto kFunction>
constexpr Routine throwingRoutineFor(const char* name) {
  static_assert(!detail::Boundary<+kFunction>::kMayThrow);
  return {detail::kCodeAddress<+kFunction>, name, true};
}

}  // namespace hearth

#define HEARTH_ROUTINE(function) (::hearth::routineFor<function>(#function))
#define HEARTH_THROWING_ROUTINE(function) (::hearth::throwingRoutineFor<function>(#function))
