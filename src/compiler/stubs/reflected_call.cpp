#include "compiler/stubs/reflected_call.h"

#include "compiler/stubs/stub_methods.h"
#include "support/error.h"

namespace hearth::stubs {
namespace {

using il::Opcode;

constexpr u32 kTarget = 0;
constexpr u32 kArguments = 1;

void throwNullResult() { raise(ErrorKind::NullReference, "The target method returned a null reference."); }

void loadArguments(IlBuilder& il, MethodDesc* method) {
  i32 offset = 0;
  for (const TypeHandle type : method->signature().parameters) {
    il.loadArgument(kArguments).loadInt(offset).emit(Opcode::Add).emit(Opcode::LdindI);
    if (!type.isByRef()) il.emit(Opcode::Ldobj, type);
    offset += sizeof(void*);
  }
}

void returnBoxed(IlBuilder& il, TypeHandle type) {
  if (type.isByRef()) {
    const IlBuilder::Label notNull = il.newLabel();
    type = type.element();
    il.emit(Opcode::Dup).emit(Opcode::Brtrue, notNull).call(HEARTH_ROUTINE_METHOD(throwNullResult));
    il.bind(notNull).emit(Opcode::Ldobj, type);
  }
  if (type.isVoid()) {
    il.emit(Opcode::Ldnull);
  } else if (type.isPointer()) {
    il.emit(Opcode::Ldtoken, type).call(coreMethod("System.Type", "GetTypeFromHandle"));
    il.call(coreMethod("System.Reflection.Pointer", "Box"));
  } else if (type.isFunctionPointer()) {
    il.emit(Opcode::Box, coreType(CoreType::IntPtr));
  } else if (type.isValueType()) {
    il.emit(Opcode::Box, type);
  }
  il.emit(Opcode::Ret);
}

void emitCall(IlBuilder& il, MethodDesc* method) {
  const bool onValue = method->owner()->isValueType();
  if (!method->isStatic()) {
    il.loadArgument(kTarget);
    if (onValue) il.emit(Opcode::Unbox, method->owner());
  }
  loadArguments(il, method);
  il.emit(method->isVirtual() && !method->isStatic() && !onValue ? Opcode::Callvirt : Opcode::Call, method);
  returnBoxed(il, method->signature().returnType);
}

void emitConstruction(IlBuilder& il, MethodDesc* constructor) {
  loadArguments(il, constructor);
  il.emit(Opcode::Newobj, constructor);
  returnBoxed(il, constructor->owner());
}

MethodDesc* stubIn(std::atomic<MethodDesc*>& slot, MethodDesc* method, void (*generate)(IlBuilder&, MethodDesc*)) {
  return makeOnce(slot, [=] {
    const TypeHandle parameters[] = {coreType(CoreType::Object), coreType(CoreType::IntPtr)};
    return newStub(
        "Invoke", method->module(), {coreType(CoreType::Object), parameters},
        [=](IlBuilder& il, MethodDesc* /*stub*/) { generate(il, method); }, &method->loadContext());
  });
}

}  // namespace

MethodDesc* reflectedCallStub(MethodDesc* method) { return stubIn(stubsOf(method).reflectedCall, method, emitCall); }

MethodDesc* reflectedConstructionStub(MethodDesc* constructor) {
  return stubIn(stubsOf(constructor).reflectedConstruction, constructor, emitConstruction);
}

}  // namespace hearth::stubs
