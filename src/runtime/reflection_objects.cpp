#include "runtime/reflection_objects.h"

#include "gc/collector.h"
#include "gc/contexts.h"
#include "gc/mutator.h"
#include "metadata/pe_image.h"
#include "runtime/allocation.h"
#include "types/assembly.h"
#include "types/core_types.h"
#include "types/field_desc.h"
#include "types/load_context.h"
#include "types/members.h"
#include "types/object.h"

namespace hearth {
namespace {

constinit NamedField<TypeHandle> typeHandleField("m_handle");
constinit NamedField<Assembly*> assemblyField("m_assembly");
constinit NamedField<Module*> moduleField("m_pData");
constinit NamedField<Object*> moduleAssemblyField("m_runtimeAssembly");

// The object in `slot`. If there is none yet, threads race to fill one in, and all get the winner's.
template <typename Make>
Object* objectIn(Object*& slot, LoadContext& context, Make make) {
  const std::atomic_ref<Object*> shared(slot);
  Object* existing = shared.load(std::memory_order_acquire);
  if (existing != nullptr) return existing;
  const gc::HeapAccess access;
  Object* made = make();
  if (!shared.compare_exchange_strong(existing, made)) return existing;
  gc::addKeeper(context, &slot);
  return made;
}

}  // namespace

Object* typeObject(TypeHandle type) {
  if (!type) return nullptr;
  return objectIn(*type.runtimeTypeSlot(), type.loadContext(), [&] {
    Object* made = newObject(coreType(CoreType::RuntimeType));
    typeHandleField.set(made, type);
    if (!type.loadContext().isCollectible()) gc::reportAsFrozen(made);
    return made;
  });
}

Object** typeObjectSlot(TypeHandle type) {
  typeObject(type);
  return type.runtimeTypeSlot();
}

TypeHandle typeOfTypeObject(const Object* runtimeType) noexcept {
  return runtimeType != nullptr ? typeHandleField.get(runtimeType) : TypeHandle();
}

Object* assemblyObject(Assembly* assembly) {
  return objectIn(assembly->managedObject, assembly->loadContext(), [&] {
    const gc::PinnedContext pinned = gc::pin(assembly->loadContext());
    // A span over a field with an RVA points into the image.
    if (const metadata::PeImage* image = assembly->module()->image()) gc::addImage(*pinned, image->bytes());
    Object* made = newObject(coreType(CoreType::RuntimeAssembly));
    assemblyField.set(made, assembly);
    return made;
  });
}

Assembly* assemblyOfObject(const Object* runtimeAssembly) {
  return runtimeAssembly != nullptr ? assemblyField.get(runtimeAssembly) : nullptr;
}

Object* moduleObject(Module* module) {
  return objectIn(module->managedObject, module->loadContext(), [&] {
    Object* assembly = assemblyObject(module->assembly());
    Object* made = newObject(coreType(CoreType::RuntimeModule));
    moduleField.set(made, module);
    moduleAssemblyField.set(made, assembly);
    return made;
  });
}

Module* moduleOfObject(const Object* runtimeModule) {
  return runtimeModule != nullptr ? moduleField.get(runtimeModule) : nullptr;
}

Object* contextObject(LoadContext& context) {
  if (!context.isCollectible()) return nullptr;
  return objectIn(context.managedObject, context, [] {
    static constinit std::atomic<MethodTable*> type = nullptr;
    if (type == nullptr) type = coreType("System.Reflection.LoaderAllocator");
    return newObject(type);
  });
}

Object* contextObjectAt(const void* address) {
  LoadContext* context = LoadContext::collectibleAt(address);
  return context != nullptr ? contextObject(*context) : nullptr;
}

u32 fieldOffsetByName(const Object* object, const char* name) {
  return Object::kDataOffset + requireField(object->methodTable(), name)->offset();
}

}  // namespace hearth
