// Where C++ calls managed code. Arguments are scalars as the managed convention has them: `this` first, a struct of
// more than 16 bytes as a pointer to a copy, and a return buffer last. Whatever the callee throws comes out as a
// ManagedException, after its finally blocks have run.
#pragma once

#include <atomic>
#include <cstring>
#include <type_traits>

#include "support/integers.h"

namespace hearth {

class MethodDesc;
class Object;

// One call, in the form that the assembly glue reads.
struct ManagedCall {
  static constexpr u32 kMaxIntegers = 16;
  static constexpr u32 kMaxFloats = 8;

  template <typename... Arguments>
  explicit ManagedCall(Arguments... arguments) {
    static_assert(sizeof...(Arguments) <= kMaxIntegers);
    (add(arguments), ...);
  }

  // A number, an enum, a pointer, or a struct of integers that fits one register.
  template <typename T>
  void add(T value) {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(u64));
    if constexpr (std::is_null_pointer_v<T>) {
      integers[integerCount++] = 0;
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      integers[integerCount++] = static_cast<u64>(value);
    } else {
      u64 bits = 0;
      std::memcpy(&bits, static_cast<const void*>(&value), sizeof(T));
      (std::is_floating_point_v<T> ? floats[floatCount++] : integers[integerCount++]) = bits;
    }
  }

  // Nothing, a scalar, or a struct of up to 16 bytes of integers and pointers.
  template <typename Result>
  [[nodiscard]] Result result() const {
    if constexpr (!std::is_void_v<Result>) {
      static_assert(std::is_trivially_copyable_v<Result> && sizeof(Result) <= sizeof(integerResults));
      Result value;
      std::memcpy(static_cast<void*>(&value), std::is_floating_point_v<Result> ? floatResults : integerResults,
                  sizeof(Result));
      return value;
    }
  }

  void run(MethodDesc* method);
  void runCode(const void* code);
  void runAsRoot(MethodDesc* method);
  // Returns what the code threw, or null.
  Object* tryRunCode(const void* code) noexcept;

  u64 integers[kMaxIntegers];
  u64 floats[kMaxFloats];
  u64 integerResults[2];
  u64 floatResults[2];
  u32 integerCount = 0;
  u32 floatCount = 0;
};

// Calls exactly `method`, with no virtual dispatch.
template <typename Result = void, typename... Arguments>
Result callManaged(MethodDesc* method, Arguments... arguments) {
  ManagedCall call(arguments...);
  call.run(method);
  return call.result<Result>();
}

// Calls a managed function pointer, such as an entry point or the code of a delegate.
template <typename Result = void, typename... Arguments>
Result callManagedCode(const void* code, Arguments... arguments) {
  ManagedCall call(arguments...);
  call.runCode(code);
  return call.result<Result>();
}

// For Main, a thread's start and finalizers: an exception that escapes is unhandled, and ends the process.
template <typename Result = void, typename... Arguments>
Result callManagedRoot(MethodDesc* method, Arguments... arguments) {
  ManagedCall call(arguments...);
  call.runAsRoot(method);
  return call.result<Result>();
}

// A method of CoreLib that is found by name on first use:
//
//   constinit CoreLibMethod onProcessExit{"System.AppContext", "OnProcessExit"};
//   onProcessExit.call();
//
// A nested type is "Outer+Inner". `parameters` picks an overload, as runtime/method_pattern.h describes.
class CoreLibMethod {
 public:
  constexpr CoreLibMethod(const char* type, const char* name, const char* parameters = nullptr)
      : type_(type), name_(name), parameters_(parameters) {}

  // Throws, naming the framework's version, if there is no such method.
  MethodDesc* get() {
    MethodDesc* method = method_.load(std::memory_order_acquire);
    return method != nullptr ? method : find();
  }

  template <typename Result = void, typename... Arguments>
  Result call(Arguments... arguments) {
    return callManaged<Result>(get(), arguments...);
  }

  // For a virtual or interface method: calls what the type of `self` has for it.
  template <typename Result = void, typename Self, typename... Arguments>
  Result callVirtual(Self* self, Arguments... arguments) {
    return callManaged<Result>(implementationFor(self), self, arguments...);
  }

 private:
  MethodDesc* find();
  MethodDesc* implementationFor(const void* object);

  const char* type_;
  const char* name_;
  const char* parameters_;
  std::atomic<MethodDesc*> method_ = nullptr;
};

}  // namespace hearth
