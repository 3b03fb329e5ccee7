#include "compiler/stubs/stubs.h"

#include "compiler/stubs/delegates.h"
#include "compiler/stubs/interop/native_call.h"
#include "compiler/stubs/stub_methods.h"
#include "compiler/stubs/unsafe_accessor.h"
#include "support/error.h"
#include "types/load_context.h"
#include "types/module.h"

namespace hearth {
namespace {

using il::Opcode;
using stubs::IlBuilder;
using Generator = void (*)(IlBuilder&, MethodDesc*);

void emitDelegateMethod(IlBuilder& il, MethodDesc* method) {
  MethodDesc* callee = method;
  if (method->isConstructor()) {
    callee = HEARTH_ROUTINE_METHOD(constructDelegate);
  } else if (method->name() != "Invoke") {
    raise(ErrorKind::PlatformNotSupported);  // BeginInvoke and EndInvoke
  }
  il.loadArguments(0, method->parameterCount() + 1).call(callee).emit(Opcode::Ret);
}

bool isQCall(MethodDesc* method) {
  if (!method->module()->isCoreLib()) return false;
  const metadata::Metadata& metadata = method->module()->metadata();
  return metadata.moduleRef(metadata.implMapOf(method->token())->library()).name() == "QCall";
}

Generator generatorFor(MethodDesc* method) {
  switch (method->kind()) {
    case MethodKind::PInvoke: return isQCall(method) ? nullptr : interop::emitPInvoke;
    case MethodKind::Runtime: return method->owner()->isDelegate() ? emitDelegateMethod : nullptr;
    case MethodKind::Il: return stubs::isUnsafeAccessor(method) ? stubs::emitUnsafeAccessor : nullptr;
    default: return nullptr;
  }
}

}  // namespace

const MethodBody* stubBody(MethodDesc* method) {
  const Generator generate = generatorFor(method);
  if (generate == nullptr) return nullptr;
  return stubs::makeOnce(stubs::stubsOf(method).body, [&] {
    IlBuilder il;
    generate(il, method);
    return method->loadContext().lowFrequencyHeap().make<MethodBody>(std::move(il).finish());
  });
}

}  // namespace hearth
