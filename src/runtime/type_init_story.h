// What happens to type initializers, in words: for the trace as it happens, and for the inspector afterwards.
#pragma once

#include <string>
#include <string_view>

#include "runtime/type_init.h"

namespace hearth {

std::string_view triggerName(TriggerKind trigger);
// Empty if the access has none.
std::string memberName(const InitAccess& access);
// "Program.Main() calls Config.get_Port()"
std::string describeAccess(const InitAccess& access);

bool isTraced(const MethodTable* type);

// The rest are for a type that is traced.
void traceStart(const MethodTable* type, const InitAccess& cause);
void traceFinish(const TypeInitReport& report);
void traceContention(const MethodTable* type, const InitAccess& access);
void tracePartialView(const MethodTable* type, const InitAccess& access);
void traceRethrow(const MethodTable* type, const InitAccess& access);

}  // namespace hearth
