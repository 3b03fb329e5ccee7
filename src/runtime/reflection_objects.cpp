#include "runtime/reflection_objects.h"

#include "gc/mutator.h"
#include "gc/roots.h"
#include "runtime/allocation.h"
#include "types/assembly.h"
#include "types/core_types.h"
#include "types/field_desc.h"
#include "types/members.h"
#include "types/object.h"

namespace hearth {
namespace {

constinit NamedField<TypeHandle> typeHandleField("m_handle");
constinit NamedField<Assembly*> assemblyField("m_assembly");
constinit NamedField<Module*> moduleField("m_pData");
constinit NamedField<Object*> moduleAssemblyField("m_runtimeAssembly");

// The object in `slot`. If there is none yet, threads race to fill one in, and all get the winner's.
template <typename Fill>
Object* objectIn(Object*& slot, CoreType type, Fill fill) {
  const std::atomic_ref<Object*> shared(slot);
  Object* existing = shared.load(std::memory_order_acquire);
  if (existing != nullptr) return existing;
  const gc::HeapAccess access;
  Object* made = newObject(coreType(type));
  fill(made);
  if (!shared.compare_exchange_strong(existing, made)) return existing;
  gc::addConstantRoot(&slot);
  return made;
}

}  // namespace

Object* typeObject(TypeHandle type) {
  if (!type) return nullptr;
  return objectIn(*type.runtimeTypeSlot(), CoreType::RuntimeType,
                  [&](Object* made) { typeHandleField.set(made, type); });
}

Object** typeObjectSlot(TypeHandle type) {
  typeObject(type);
  return type.runtimeTypeSlot();
}

TypeHandle typeOfTypeObject(const Object* runtimeType) noexcept {
  return runtimeType != nullptr ? typeHandleField.get(runtimeType) : TypeHandle();
}

Object* assemblyObject(Assembly* assembly) {
  return objectIn(assembly->managedObject, CoreType::RuntimeAssembly,
                  [&](Object* made) { assemblyField.set(made, assembly); });
}

Assembly* assemblyOfObject(const Object* runtimeAssembly) {
  return runtimeAssembly != nullptr ? assemblyField.get(runtimeAssembly) : nullptr;
}

Object* moduleObject(Module* module) {
  return objectIn(module->managedObject, CoreType::RuntimeModule, [&](Object* made) {
    moduleField.set(made, module);
    moduleAssemblyField.set(made, assemblyObject(module->assembly()));
  });
}

Module* moduleOfObject(const Object* runtimeModule) {
  return runtimeModule != nullptr ? moduleField.get(runtimeModule) : nullptr;
}

u32 fieldOffsetByName(const Object* object, const char* name) {
  return Object::kDataOffset + requireField(object->methodTable(), name)->offset();
}

}  // namespace hearth
