// Managed exceptions as C++ sees them. Most C++ just calls `raise` of support/error.h.
#pragma once

#include <memory>

#include "runtime/boundary.h"

namespace hearth {

class Error;
class Object;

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

// To catch any failure as an object, use `catch (...)` and `currentExceptionObject()` of runtime/boundary.h.

// Raises AppDomain.UnhandledException, prints the exception and aborts. For what C++ catches at the root of a thread.
[[noreturn]] void failUnhandled(Object* exception) noexcept;

// Sets aside an OutOfMemoryException for when none can be made. Call it once the heap works; it runs no managed code.
void preallocateExceptions();

}  // namespace hearth
