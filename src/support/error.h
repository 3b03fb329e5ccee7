// How the runtime's C++ fails: `raise` for what a program may catch, `fatal` for a broken invariant.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <string_view>

#include "support/integers.h"

// X(kind, namespace): the managed class is `namespace`.`kind`Exception, in CoreLib.
#define HEARTH_ERROR_KINDS(X)                           \
  X(AccessViolation, "System")                          \
  X(AmbiguousImplementation, "System.Runtime")          \
  X(AmbiguousMatch, "System.Reflection")                \
  X(Application, "System")                              \
  X(Argument, "System")                                 \
  X(ArgumentNull, "System")                             \
  X(ArgumentOutOfRange, "System")                       \
  X(Arithmetic, "System")                               \
  X(ArrayTypeMismatch, "System")                        \
  X(BadImageFormat, "System")                           \
  X(CustomAttributeFormat, "System.Reflection")         \
  X(DivideByZero, "System")                             \
  X(DllNotFound, "System")                              \
  X(DuplicateWaitObject, "System")                      \
  X(EntryPointNotFound, "System")                       \
  X(FieldAccess, "System")                              \
  X(FileLoad, "System.IO")                              \
  X(FileNotFound, "System.IO")                          \
  X(Format, "System")                                   \
  X(IndexOutOfRange, "System")                          \
  X(InsufficientExecutionStack, "System")               \
  X(InvalidCast, "System")                              \
  X(InvalidOperation, "System")                         \
  X(InvalidProgram, "System")                           \
  X(MarshalDirective, "System.Runtime.InteropServices") \
  X(MemberAccess, "System")                             \
  X(MethodAccess, "System")                             \
  X(MissingField, "System")                             \
  X(MissingMember, "System")                            \
  X(MissingMethod, "System")                            \
  X(NotImplemented, "System")                           \
  X(NotSupported, "System")                             \
  X(NullReference, "System")                            \
  X(OutOfMemory, "System")                              \
  X(Overflow, "System")                                 \
  X(PlatformNotSupported, "System")                     \
  X(Rank, "System")                                     \
  X(Security, "System.Security")                        \
  X(SynchronizationLock, "System.Threading")            \
  X(Target, "System.Reflection")                        \
  X(ThreadInterrupted, "System.Threading")              \
  X(ThreadState, "System.Threading")                    \
  X(TypeAccess, "System")                               \
  X(TypeLoad, "System")                                 \
  X(Verification, "System.Security")

namespace hearth {

enum class ErrorKind : u8 {
#define HEARTH_ERROR_KIND(kind, nameSpace) kind,
  HEARTH_ERROR_KINDS(HEARTH_ERROR_KIND)
#undef HEARTH_ERROR_KIND
};

struct ExceptionClassName {
  const char* nameSpace;
  const char* name;
};

ExceptionClassName exceptionClassName(ErrorKind kind);

// Becomes a managed exception where it reaches generated code.
class Error : public std::exception {
 public:
  // An empty message stands for the class's default message.
  explicit Error(ErrorKind kind, std::string message = {}, std::string subject = {}, u32 hresult = 0)
      : kind_(kind), hresult_(hresult), message_(std::move(message)), subject_(std::move(subject)) {}

  ErrorKind kind() const { return kind_; }
  const std::string& message() const { return message_; }
  // What the error is about, or empty: TypeName of a TypeLoadException, FileName of the file and image exceptions,
  // ParamName of the argument exceptions.
  const std::string& subject() const { return subject_; }
  // 0 stands for the class's default HResult.
  u32 hresult() const { return hresult_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  ErrorKind kind_;
  u32 hresult_;
  std::string message_;
  std::string subject_;
};

namespace detail {
[[noreturn, gnu::cold]] void raise(ErrorKind kind, std::string_view subject, fmt::string_view format,
                                   fmt::format_args args);
[[noreturn, gnu::cold]] void fatal(fmt::string_view format, fmt::format_args args) noexcept;
}  // namespace detail

// With the class's default message.
[[noreturn, gnu::cold]] void raise(ErrorKind kind);

template <typename... Args>
[[noreturn]] void raise(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  detail::raise(kind, {}, format, fmt::make_format_args(args...));
}

// See `Error::subject`.
template <typename... Args>
[[noreturn]] void raiseAbout(ErrorKind kind, std::string_view subject, fmt::format_string<Args...> format,
                             Args&&... args) {
  detail::raise(kind, subject, format, fmt::make_format_args(args...));
}

// Prints to stderr and aborts.
template <typename... Args>
[[noreturn]] void fatal(fmt::format_string<Args...> format, Args&&... args) noexcept {
  detail::fatal(format, fmt::make_format_args(args...));
}

}  // namespace hearth

// Checked in every build.
#define HEARTH_CHECK(condition)                                                                                   \
  (__builtin_expect(!(condition), 0) ? ::hearth::fatal("{}:{}: check failed: {}", __FILE__, __LINE__, #condition) \
                                     : void())
