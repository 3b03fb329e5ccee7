#include "runtime/exception_summary.h"

#include "runtime/exception_trace.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "types/object.h"
#include "types/type_names.h"

namespace hearth {
namespace {

// Reflection can tie inner exceptions into a loop.
constexpr size_t kMaxInnerExceptions = 100;

constinit NamedField<String*> messageField("_message");
constinit NamedField<Object*> innerField("_innerException");

}  // namespace

std::vector<ExceptionSummary> summarize(Object* exception) {
  std::vector<ExceptionSummary> chain;
  for (; exception != nullptr && chain.size() <= kMaxInnerExceptions; exception = innerField.get(exception)) {
    chain.push_back({typeName(exception->methodTable()), toUtf8(messageField.get(exception)), {}});
    for (const StackFrame& frame : framesOfTrace(traceOf(exception))) {
      chain.back().stack.push_back(methodName(frame.method));
    }
  }
  return chain;
}

}  // namespace hearth
