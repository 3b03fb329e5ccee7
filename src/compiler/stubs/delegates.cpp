#include "compiler/stubs/delegates.h"

#include <algorithm>

#include "compiler/abi.h"
#include "compiler/stubs/stub_methods.h"
#include "gc/barrier.h"
#include "runtime/entry_points.h"
#include "runtime/reflection_objects.h"
#include "support/error.h"
#include "types/dispatch.h"
#include "types/load_context.h"

namespace hearth {
namespace {

using il::Opcode;
using stubs::IlBuilder;
using stubs::makeOnce;
using stubs::stubsOf;

FieldDesc* delegateField(std::string_view name) { return requireField(coreType(CoreType::MulticastDelegate), name); }

// A stub that takes the arguments of `method`, with `this` as an explicit first one.
MethodDesc* newStubLike(std::string_view kind, MethodDesc* method, void (*generate)(IlBuilder&, MethodDesc* method)) {
  const MethodSignature& signature = method->signature();
  const std::vector<TypeHandle> parameters = stubs::parametersAfter(method->owner(), signature);
  return stubs::newStub(kind, LoadContext::coreLib(), {signature.returnType, parameters},
                        [=](IlBuilder& il, MethodDesc* /*stub*/) { generate(il, method); });
}

// A chain of tail calls may lead through a stub, which must then leave no frame. But a tail call boxes each struct that
// goes by address, and that is too much to pay for every call.
void prefixTailIfCheap(IlBuilder& il, const MethodSignature& signature) {
  std::vector<Shape> parameters(signature.parameters.size());
  std::ranges::transform(signature.parameters, parameters.begin(), &Shape::of);
  const std::vector<Word> words = layOutCall(parameters, {}, Convention::Managed).arguments;
  if (std::ranges::find(words, Word::Role::Address, &Word::role) == words.end()) il.emit(Opcode::Tail);
}

void emitOpenCall(IlBuilder& il, MethodDesc* invoke) {
  const MethodSignature& signature = invoke->signature();
  il.loadArguments(1, signature.parameters.size());
  il.loadArgument(0).emit(Opcode::Ldfld, delegateField("_methodPtrAux"));
  prefixTailIfCheap(il, signature);
  il.callIndirect({signature.returnType, signature.parameters}).emit(Opcode::Ret);
}

void emitVirtualCall(IlBuilder& il, MethodDesc* method) {
  il.loadArguments(0, method->parameterCount() + 1);
  prefixTailIfCheap(il, method->signature());
  il.emit(Opcode::Callvirt, method).emit(Opcode::Ret);
}

// The list has at least two entries, and the last one's result is returned.
void emitMulticast(IlBuilder& il, MethodDesc* invoke) {
  const IlBuilder::Local index = il.newLocal(coreType(CoreType::IntPtr));
  const IlBuilder::Label next = il.newLabel();
  const IlBuilder::Label more = il.newLabel();

  il.bind(next)
      .loadArgument(0)
      .emit(Opcode::Ldfld, delegateField("_invocationList"))
      .load(index)
      .emit(Opcode::LdelemRef);
  il.loadArguments(1, invoke->parameterCount()).emit(Opcode::Callvirt, invoke);
  il.load(index).loadInt(1).emit(Opcode::ConvI).emit(Opcode::Add).store(index);
  il.load(index).loadArgument(0).emit(Opcode::Ldfld, delegateField("_invocationCount")).emit(Opcode::Blt, more);
  il.emit(Opcode::Ret).bind(more);
  if (!invoke->signature().returnType.isVoid()) il.emit(Opcode::Pop);
  il.emit(Opcode::Br, next);
}

bool isOpen(MethodTable* delegateType, const MethodDesc* method) {
  return method->parameterCount() + (method->isStatic() ? 0 : 1) == invokeMethodOf(delegateType)->parameterCount();
}

bool dispatchesWhenOpen(const MethodDesc* method) {
  return method->isVirtual() && !method->isStatic() && !method->owner()->isValueType();
}

void refuseUnmanagedCallersOnly(MethodDesc* method) {
  if (!method->isStatic() || !method->isUnmanagedCallersOnly()) return;
  raise(ErrorKind::NotSupported, "Methods with UnmanagedCallersOnlyAttribute cannot be used as delegate target.");
}

// CoreLib replaces what `methodInfo` holds with the MethodInfo, which keeps the context alive just as well.
void close(Delegate* delegate, Object* target, const void* code) {
  if (Object* context = contextObjectAt(delegate->auxiliaryCode != nullptr ? delegate->auxiliaryCode : code)) {
    gc::storeReference(&delegate->methodInfo, context);
  }
  gc::storeReference(&delegate->target, target);
  delegate->code = code;
}

}  // namespace

MethodDesc* invokeMethodOf(MethodTable* delegateType) {
  return makeOnce(stubsOf(delegateType).invoke, [=] { return requireMethod(delegateType, "Invoke"); });
}

MethodDesc* openCallStub(MethodTable* type) {
  return makeOnce(stubsOf(type).openCall,
                  [=] { return newStubLike("OpenDelegate", invokeMethodOf(type), emitOpenCall); });
}

MethodDesc* multicastStub(MethodTable* type) {
  return makeOnce(stubsOf(type).multicast,
                  [=] { return newStubLike("Multicast", invokeMethodOf(type), emitMulticast); });
}

DelegateLayout delegateLayout(MethodTable* delegateType, MethodDesc* method) {
  method = method->withoutUnboxing();
  if (method->isStatic() && method->isUnmanagedCallersOnly()) return {};
  // The target of an ordinary instance method keeps it alive.
  const bool isKeptByTarget = !method->isStatic() && !method->isGeneric() && !isOpen(delegateType, method);
  if (method->loadContext().isCollectible() && !isKeptByTarget) return {};
  if (!isOpen(delegateType, method))
    return {method->isStatic() ? method : callTargetFor(method), nullptr, !method->isStatic()};
  if (dispatchesWhenOpen(method)) return {};
  return {openCallStub(delegateType), method, false};
}

void constructDelegate(Object* object, Object* target, const void* entry) {
  if (entry == nullptr) raiseAbout(ErrorKind::ArgumentNull, "method", "Value cannot be null.");
  MethodDesc* method = methodAt(entry);
  if (method == nullptr) raiseAbout(ErrorKind::Argument, "method", "The pointer is not that of a managed method.");
  method = method->withoutUnboxing();

  auto* delegate = static_cast<Delegate*>(object);
  if (isOpen(delegate->methodTable(), method)) return bindOpenDelegate(delegate, method);
  if (method->isStatic()) return bindClosedDelegate(delegate, target, method);
  if (target == nullptr) raise(ErrorKind::Argument, "Delegate to an instance method cannot have null 'this'.");
  close(delegate, target, method->owner()->isValueType() ? entryPointOf(method->unboxingForm()) : entry);
}

void bindClosedDelegate(Delegate* delegate, Object* target, MethodDesc* method) {
  refuseUnmanagedCallersOnly(method);
  if (!method->isStatic()) {
    if (method->owner()->isNullable()) raise(ErrorKind::NotSupported);
    MethodDesc* chosen =
        target != nullptr && method->isVirtual() ? dispatchTarget(target->methodTable(), method) : nullptr;
    method = chosen != nullptr ? chosen : callTargetFor(method);
  }
  close(delegate, target, entryPointOf(method));
}

void bindOpenDelegate(Delegate* delegate, MethodDesc* method) {
  refuseUnmanagedCallersOnly(method);
  if (dispatchesWhenOpen(method)) {
    if (method->isGeneric()) raise(ErrorKind::NotSupported);
    delegate->invocationCount = reinterpret_cast<i64>(method);
    method = makeOnce(stubsOf(method).virtualCall, [=] { return newStubLike("VirtualCall", method, emitVirtualCall); });
  }
  delegate->auxiliaryCode = entryPointOf(method);
  close(delegate, delegate, entryPointOf(openCallStub(delegate->methodTable())));
}

MethodDesc* methodOfDelegate(const Delegate* delegate) {
  if (delegate->invocationList != nullptr || delegate->invocationCount == Delegate::kNativeFunction) {
    return invokeMethodOf(delegate->methodTable());
  }
  if (delegate->invocationCount != 0) return reinterpret_cast<MethodDesc*>(delegate->invocationCount);
  return methodAt(delegate->auxiliaryCode != nullptr ? delegate->auxiliaryCode : delegate->code)->withoutUnboxing();
}

}  // namespace hearth
