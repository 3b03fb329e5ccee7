// Managed exceptions as C++ sees them. Most C++ just calls `raise` of support/error.h.
#pragma once

#include <memory>

#include "runtime/boundary.h"

namespace hearth {

class Error;
class MethodDesc;
class Object;
class String;
enum class ErrorKind : u8;

// A managed exception on its way through C++ frames. It keeps the object alive.
class ManagedException {
 public:
  enum class Trace : bool { Restart, Continue };

  ManagedException(Object* exception, Trace trace);

  // Always a System.Exception: any other thrown object is in a RuntimeWrappedException.
  [[nodiscard]] Object* object() const;

  // Whether the frames that the exception has passed stay in its stack trace.
  [[nodiscard]] Trace trace() const { return trace_; }

 private:
  std::shared_ptr<void> handle_;
  Trace trace_;
};

// Throws the object like a `throw` statement, so its stack trace starts afresh.
[[noreturn]] void raiseManaged(Object* exception);

// The exception object that dotnet makes for such an error. It runs the managed constructor, which may throw.
Object* createException(const Error& error);
// Null gives the class's default message.
Object* createException(ErrorKind kind, String* message = nullptr);

// What a `throw` of the object throws: itself, a RuntimeWrappedException, or for null a NullReferenceException.
Object* asException(Object* thrown);

// What the handlers of a method see of an exception. Unless their assembly asks for wrappers, it is what was thrown.
Object* asSeenBy(const MethodDesc* method, Object* exception);

// To catch any failure as an object, use `catch (...)` and `currentExceptionObject()` of runtime/boundary.h.

// Raises AppDomain.UnhandledException, prints the exception and aborts. For what C++ catches at the root of a thread.
[[noreturn]] void failUnhandled(Object* exception) noexcept;

// For ExceptionDispatchInfo: the next `throw` of this thread continues the exception's trace.
void continueTraceAtNextThrow() noexcept;

// How many have been thrown in this process, rethrows included.
u32 thrownExceptionCount() noexcept;

// Sets aside an OutOfMemoryException for when none can be made. Call it once the heap works; it runs no managed code.
void preallocateExceptions();

// Whether it is that one, which all threads share and which gets no stack trace.
bool isPreallocated(const Object* exception) noexcept;

}  // namespace hearth
