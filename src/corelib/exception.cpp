// System.Exception, and the texts that exception classes ask the runtime for.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "runtime/exception_trace.h"
#include "runtime/exceptions.h"
#include "runtime/managed_call.h"
#include "runtime/strings.h"
#include "support/error.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

// A stored trace never changes.
void getFrozenStackTrace(ObjectHandleOnStack exception, ObjectHandleOnStack trace) {
  trace.set(traceOf(exception.get()));
}

void getMethodFromStackTrace(ObjectHandleOnStack trace, ObjectHandleOnStack method) {
  static constinit CoreLibMethod wrap{"System.RuntimeMethodInfoStub", "FromPtr"};
  const std::vector<StackFrame> frames = framesOfTrace(trace.get());
  method.set(frames.empty() ? nullptr : wrap.call<Object*>(frames.front().method->typicalDefinition()));
}

enum class MessageKind : i32 { ThreadAbort = 1, ThreadInterrupted, OutOfMemory };

std::string_view messageOf(MessageKind kind) {
  switch (kind) {
    case MessageKind::ThreadAbort: return "Thread was being aborted.";
    case MessageKind::ThreadInterrupted: return "Thread was interrupted from a waiting state.";
    case MessageKind::OutOfMemory: return "Insufficient memory to continue the execution of the program.";
  }
  raise(ErrorKind::ArgumentOutOfRange);
}

void getMessage(MessageKind kind, StringHandleOnStack message) { message.set(newString(messageOf(kind))); }

// The runtime gives its own TypeLoadExceptions their whole message, so only a deserialized one can lack it.
void getTypeLoadFormat(i32 /*resourceId*/, StringHandleOnStack format) {
  format.set(newString("Could not load type '{0}' from assembly '{1}'."));
}

void getFileLoadFormat(u32 /*hresult*/, StringHandleOnStack format) {
  format.set(newString("Could not load file or assembly '{0}'. {1}"));
}

// As dotnet prints them, line breaks included.
std::string fileLoadCause(u32 hresult) {
  switch (hresult) {
    case 0x80070002: return "The system cannot find the file specified.\n";
    case 0x80070003: return "The system cannot find the path specified.\n";
    case 0x80070005: return "Access is denied.\n";
    case 0x8007000B: return "An attempt was made to load a program with an incorrect format.\n";
    case 0x80131018: return "The module was expected to contain an assembly manifest.";
    case 0x80131040:
      return "The located assembly's manifest definition does not match the assembly reference. (0x80131040)";
    case 0x80131047: return "The given assembly name was invalid. (0x80131047)";
    case 0x80131058: return "Reference assemblies cannot be loaded for execution. (0x80131058)";
    case 0x80131509: return "An operation is not legal in the current state. (0x80131509)";
    case 0x80131515: return "Operation is not supported. (0x80131515)";
    case 0x80131621: return "Could not find or load a specific file. (0x80131621)";
    default: return fmt::format("Error {} (0x{:08X})", hresult, hresult);
  }
}

void getFileLoadCause(u32 hresult, StringHandleOnStack cause) { cause.set(newString(fileLoadCause(hresult))); }

}  // namespace

HEARTH_BINDINGS(method<isPreallocated>("System.Exception", "IsImmutableAgileException"),
                method<continueTraceAtNextThrow>("System.Exception", "PrepareForForeignExceptionRaise"),
                method<thrownExceptionCount>("System.Exception", "GetExceptionCount"),
                qcall<getFrozenStackTrace>("ExceptionNative_GetFrozenStackTrace"),
                qcall<getMethodFromStackTrace>("ExceptionNative_GetMethodFromStackTrace"),
                qcall<getMessage>("ExceptionNative_GetMessageFromNativeResources"),
                qcall<getTypeLoadFormat>("GetTypeLoadExceptionMessage"),
                qcall<getFileLoadFormat>("GetFileLoadExceptionMessage"),
                qcall<getFileLoadCause>("FileLoadException_GetMessageForHR"))

}  // namespace hearth::corelib
