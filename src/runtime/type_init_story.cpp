#include "runtime/type_init_story.h"

#include <fmt/core.h>

#include "support/trace.h"
#include "types/assembly.h"
#include "types/method_table.h"
#include "types/type_names.h"

namespace hearth {
namespace {

struct Wording {
  std::string_view name;
  std::string_view action;
};

Wording wordingOf(TriggerKind trigger) {
  switch (trigger) {
    case TriggerKind::StaticField: return {"static-field", "uses the static field"};
    case TriggerKind::StaticMethod: return {"static-method", "calls"};
    case TriggerKind::Constructor: return {"constructor", "calls"};
    case TriggerKind::ValueTypeMethod: return {"struct-method", "calls"};
    case TriggerKind::InterfaceMethod: return {"interface-method", "calls"};
    case TriggerKind::EntryPoint: return {"entry-point", "enters"};
    case TriggerKind::ReflectedField: return {"reflected-field", "reflects on the field"};
    case TriggerKind::Reflection: return {"reflection", "reflects on"};
    case TriggerKind::RunClassConstructor: return {"run-class-constructor", "runs the initializer of"};
    case TriggerKind::Module: return {"module", "first uses the module of"};
  }
  __builtin_unreachable();
}

TraceTopic topicOf(const MethodTable* type) {
  return type->assembly()->isFramework() ? TraceTopic::AllTypeInit : TraceTopic::TypeInit;
}

void traceAccess(const MethodTable* type, std::string_view event, const InitAccess& access) {
  trace(topicOf(type), typeName(type),
        fmt::format("{} on thread {}: {}", event, access.threadId, describeAccess(access)));
}

}  // namespace

std::string_view triggerName(TriggerKind trigger) { return wordingOf(trigger).name; }

std::string memberName(const InitAccess& access) {
  if (access.member == nullptr) return {};
  const bool isField = access.trigger == TriggerKind::StaticField || access.trigger == TriggerKind::ReflectedField;
  return isField ? fieldName(static_cast<const FieldDesc*>(access.member))
                 : methodName(static_cast<const MethodDesc*>(access.member));
}

std::string describeAccess(const InitAccess& access) {
  return fmt::format("{} {} {}", access.method != nullptr ? methodName(access.method) : "the runtime",
                     wordingOf(access.trigger).action, access.member != nullptr ? memberName(access) : "the type");
}

bool isTraced(const MethodTable* type) { return isTracing(TraceTopic::TypeInit) && isTracing(topicOf(type)); }

void traceStart(const MethodTable* type, const InitAccess& cause) {
  traceBegin(topicOf(type), typeName(type),
             fmt::format("starts ({}) on thread {}: {}", type->isBeforeFieldInit() ? "beforefieldinit" : "precise",
                         cause.threadId, describeAccess(cause)));
}

void traceFinish(const TypeInitReport& report) {
  std::string details = fmt::format("{} after {:.2f} ms", report.failure != nullptr ? "failed" : "succeeded",
                                    static_cast<double>(report.durationNanoseconds) / 1e6);
  if (report.failure != nullptr && !report.failure->exceptions.empty()) {
    const ExceptionSummary& thrown = report.failure->exceptions.front();
    details += fmt::format(" with {}: {}", thrown.type, thrown.message);
    if (!thrown.stack.empty()) details += fmt::format(" (at {})", thrown.stack.front());
  }
  traceEnd(topicOf(report.type), typeName(report.type), details);
}

void traceContention(const MethodTable* type, const InitAccess& access) {
  traceAccess(type, "is running elsewhere, and needed", access);
}

void tracePartialView(const MethodTable* type, const InitAccess& access) {
  traceAccess(type, "a cycle is broken, so it is seen half-initialized", access);
}

void traceRethrow(const MethodTable* type, const InitAccess& access) {
  traceAccess(type, "its failure is thrown again", access);
}

}  // namespace hearth
