#include "runtime/exception_events.h"

#include <cstdio>
#include <cstdlib>

#include "runtime/allocation.h"
#include "runtime/crash.h"
#include "runtime/exception_trace.h"
#include "runtime/exceptions.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "runtime/statics.h"
#include "runtime/strings.h"
#include "support/error.h"
#include "types/core_types.h"
#include "types/method_desc.h"
#include "types/object.h"
#include "types/type_names.h"

namespace hearth {
namespace {

Object* firstChanceSubscribers() {
  static constinit std::atomic<Object**> knownSlot = nullptr;
  Object** slot = knownSlot.load(std::memory_order_relaxed);
  if (slot == nullptr) {
    slot = static_cast<Object**>(staticAddress(coreField("System.AppContext", "FirstChanceException")));
    knownSlot.store(slot, std::memory_order_relaxed);
  }
  return __atomic_load_n(slot, __ATOMIC_ACQUIRE);
}

// As far as possible without managed code.
std::string describeNatively(Object* exception) {
  static constinit NamedField<String*> message("_message");
  return fmt::format("{}: {}\n{}", typeName(exception->methodTable()), toUtf8(message.get(exception)),
                     formatStack(framesOfTrace(traceOf(exception))));
}

std::string describe(Object* exception) {
  static constinit CoreLibMethod toString{"System.Object", "ToString"};
  try {
    return toUtf8(toString.callVirtual<String*>(exception)) + "\n";
  } catch (...) {
    return fmt::format("{}   Cannot print exception string because Exception.ToString() failed with {}",
                       describeNatively(exception), describeNatively(currentExceptionObject()));
  }
}

}  // namespace

bool hasFirstChanceSubscribers() noexcept { return firstChanceSubscribers() != nullptr; }

void raiseFirstChance(Object* exception) noexcept {
  static constinit CoreLibMethod newArguments{"System.Runtime.ExceptionServices.FirstChanceExceptionEventArgs",
                                              ".ctor"};
  Object* subscribers = firstChanceSubscribers();
  if (subscribers == nullptr) return;
  try {
    Object* arguments = newObject(newArguments.get()->owner());
    newArguments.call(arguments, exception);
    callManaged(requireMethod(subscribers->methodTable(), "Invoke"), subscribers, nullptr, arguments);
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

void reportUnhandled(Object* exception) noexcept {
  static constinit CoreLibMethod raiseEvent{"System.AppContext", "OnUnhandledException"};
  if (onCrash != nullptr) onCrash({"unhandled exception", exception});
  try {
    raiseEvent.call(exception);
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
  const std::string text = "Unhandled exception. " + describe(exception);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void failUnhandled(Object* exception) noexcept {
  reportUnhandled(exception);
  std::abort();
}

}  // namespace hearth
