// Fills a System.Reflection.RuntimeMethodBody.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "runtime/allocation.h"
#include "runtime/reflection_objects.h"
#include "types/method_body.h"
#include "types/method_desc.h"
#include "types/module_body.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

Array* newLocals(const std::vector<LocalVariable>& locals) {
  static constinit NamedField<Object*> type("_type");
  static constinit NamedField<u32> index("_localIndex");
  static constinit NamedField<bool> isPinned("_isPinned");
  MethodTable* localClass = coreType("System.Reflection.RuntimeLocalVariableInfo");
  return mapToArray(localClass, locals, [&](const LocalVariable& local) {
    Object* result = newObject(localClass);
    type.set(result, typeObject(local.type));
    index.set(result, static_cast<u32>(&local - locals.data()));
    isPinned.set(result, local.isPinned);
    return result;
  });
}

Array* newClauses(const std::vector<ExceptionClause>& clauses, Object* managedBody) {
  static constinit NamedField<Object*> body("_methodBody");
  static constinit NamedField<u32> kind("_flags");
  static constinit NamedField<u32> tryOffset("_tryOffset");
  static constinit NamedField<u32> tryLength("_tryLength");
  static constinit NamedField<u32> handlerOffset("_handlerOffset");
  static constinit NamedField<u32> handlerLength("_handlerLength");
  static constinit NamedField<u32> catchToken("_catchMetadataToken");
  static constinit NamedField<u32> filterOffset("_filterOffset");
  MethodTable* clauseClass = coreType("System.Reflection.RuntimeExceptionHandlingClause");
  return mapToArray(clauseClass, clauses, [&](const ExceptionClause& clause) {
    Object* result = newObject(clauseClass);
    body.set(result, managedBody);
    kind.set(result, static_cast<u32>(clause.kind));
    tryOffset.set(result, clause.tryOffset);
    tryLength.set(result, clause.tryLength);
    handlerOffset.set(result, clause.handlerOffset);
    handlerLength.set(result, clause.handlerLength);
    catchToken.set(result, clause.catchToken);
    filterOffset.set(result, clause.filterOffset);
    return result;
  });
}

void getMethodBody(MethodDesc* method, QCallTypeHandle /*reflectedType*/, ObjectHandleOnStack result) {
  static constinit NamedField<Object*> il("_IL");
  static constinit NamedField<Object*> clauses("_exceptionHandlingClauses");
  static constinit NamedField<Object*> locals("_localVariables");
  static constinit NamedField<u32> localsSignature("_localSignatureMetadataToken");
  static constinit NamedField<u32> maxStack("_maxStackSize");
  static constinit NamedField<bool> initLocals("_initLocals");
  if (method->kind() != MethodKind::Il || !method->hasBody()) return;

  const MethodBody body = method->body();
  Object* managedBody = newObject(coreType("System.Reflection.RuntimeMethodBody"));
  il.set(managedBody, newByteArray(body.il));
  clauses.set(managedBody, newClauses(body.clauses, managedBody));
  locals.set(managedBody, newLocals(body.locals));
  localsSignature.set(managedBody, readRawBody(method).localsSignature);
  maxStack.set(managedBody, body.maxStack);
  initLocals.set(managedBody, body.initLocals);
  result.set(managedBody);
}

}  // namespace

HEARTH_BINDINGS(qcall<getMethodBody>("RuntimeMethodHandle_GetMethodBody"))

}  // namespace hearth::corelib
