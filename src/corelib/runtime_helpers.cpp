// System.Object and System.Runtime.CompilerServices.RuntimeHelpers, but for hash codes and type initializers.
#include <cstring>

#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "runtime/allocation.h"
#include "runtime/code_provider.h"
#include "support/error.h"
#include "types/load_context.h"
#include "types/members.h"
#include "types/method_desc.h"
#include "types/object.h"
#include "types/type_loader.h"

namespace hearth::corelib {
namespace {

// Of two boxes of one type.
bool contentEquals(Object* left, Object* right) noexcept {
  return std::memcmp(left->data(), right->data(), left->methodTable()->instanceSize()) == 0;
}

// CoreLib refuses a type for which this is not positive.
i32 sizeOf(QCallTypeHandle type) {
  return type.handle.isOpen() || type.handle.isVoid() ? -1 : static_cast<i32>(type.handle.valueSize());
}

void* allocateTypeAssociatedMemory(QCallTypeHandle type, u32 bytes) {
  return type.handle.loadContext().lowFrequencyHeap().allocate(bytes);
}

void compileMethod(MethodDesc* method) {
  // Callers go to String.Ctor, so these have no code.
  if (method->owner()->isString() && method->isConstructor()) return;
  if (method->code == initialCode) codeProvider->prepare(method);
}

[[noreturn]] void raiseBadInstantiation() {
  raise(ErrorKind::Argument, "The given generic instantiation was invalid.");
}

// `arguments` are the owner's, followed by the method's.
MethodDesc* withTypeArguments(MethodDesc* method, Instantiation arguments) {
  const size_t ownerCount = method->owner()->instantiation().size();
  if (arguments.size() != ownerCount + method->instantiation().size()) raiseBadInstantiation();
  if (ownerCount != 0) method = sameMethodOn(instantiate(method->owner(), arguments.first(ownerCount)), method);
  return method->isGeneric() ? instantiate(method, arguments.subspan(ownerCount)) : method;
}

void prepareMethod(MethodDesc* method, const TypeHandle* arguments, i32 count) {
  if (method->isAbstract()) raise(ErrorKind::Argument, "Abstract methods cannot be prepared.");
  if (count != 0) method = withTypeArguments(method, {arguments, static_cast<size_t>(count)});
  if (method->isOpen()) raiseBadInstantiation();
  compileMethod(method);
}

void applyUpdate(QCallAssembly /*assembly*/, void* /*metadata*/, i32 /*metadataSize*/, void* /*il*/, i32 /*ilSize*/,
                 void* /*pdb*/, i32 /*pdbSize*/) {
  raise(ErrorKind::InvalidOperation, "The assembly can not be edited or changed.");
}

}  // namespace

HEARTH_BINDINGS(method<cloneObject>("System.Object", "MemberwiseClone"),
                qcall<[](ObjectHandleOnStack object) { object.set(cloneObject(object.get())); }>(
                    "ObjectNative_AllocateUninitializedClone"),
                method<contentEquals>("System.Runtime.CompilerServices.RuntimeHelpers", "ContentEquals"),
                qcall<sizeOf>("ReflectionInvocation_SizeOf"),
                qcall<allocateTypeAssociatedMemory>("RuntimeTypeHandle_AllocateTypeAssociatedMemory"),
                qcall<compileMethod>("ReflectionInvocation_CompileMethod"),
                qcall<prepareMethod>("ReflectionInvocation_PrepareMethod"),
                qcall<applyUpdate>("AssemblyNative_ApplyUpdate"),
                // A delegate's method is compiled at its first call, which a program cannot tell apart.
                constantQCall("ReflectionInvocation_PrepareDelegate"))

}  // namespace hearth::corelib
