// RuntimeHelpers.RunClassConstructor and RunModuleConstructor.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "runtime/type_init.h"

namespace hearth::corelib {
namespace {

void runClassConstructor(QCallTypeHandle type) {
  if (MethodTable* table = type.handle.asMethodTable()) {
    runTypeInitializer(table, TriggerKind::RunClassConstructor, nullptr);
  }
}

void runModuleConstructor(QCallModule module) { ensureModuleInitialized(module.handle); }

}  // namespace

HEARTH_BINDINGS(qcall<runClassConstructor>("ReflectionInvocation_RunClassConstructor"),
                qcall<runModuleConstructor>("ReflectionInvocation_RunModuleConstructor"))

}  // namespace hearth::corelib
