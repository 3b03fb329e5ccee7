// System.Runtime.Loader.AssemblyLoadContext, and Assembly.Load.
#include "corelib/assembly_load_context.h"

#include "corelib/assembly_name.h"
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "gc/handles.h"
#include "metadata/pe_image.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"
#include "support/error.h"
#include "support/text.h"
#include "types/assembly.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

constinit NamedField<LoadContext*> nativeContext("_nativeAssemblyLoadContext");

// A program can keep an AssemblyLoadContext that has been unloaded.
void detachManagedContext(LoadContext& context) {
  if (context.managedHandle == nullptr) return;
  if (Object* survivor = *static_cast<gc::Handle>(context.managedHandle)) nativeContext.set(survivor, nullptr);
}

// A collectible context gets a handle that is weak through resurrection, and stays pinned until it starts to unload.
LoadContext* initializeContext(gc::Handle managedContext, Bool32 isDefault, Bool32 isCollectible) {
  static constinit NamedField<String*> nameField("_name");
  std::string name = toUtf8(nameField.get(*managedContext));
  LoadContext* context = &LoadContext::defaultContext();
  if (isCollectible) {
    // Finding a field takes locks, which the collector must not.
    nativeContext.address(*managedContext);
    gc::onContextDeath = detachManagedContext;
    context = newCollectibleContext(std::move(name)).release();
    freeWithContext(*context, managedContext);
  } else if (!isDefault) {
    context = LoadContext::create(std::move(name), false);
  }
  context->managedHandle = static_cast<void*>(managedContext);
  return context;
}

// Its assemblies may still need the AssemblyLoadContext, so from now on the context keeps that alive.
void prepareForRelease(LoadContext* context, gc::Handle strongHandle) {
  const gc::PinnedContext sinceCreation(context);
  newContextRoot(*context, *strongHandle);
  gc::freeHandle(strongHandle);
}

void* contextOf(QCallAssembly assembly) noexcept {
  const LoadContext& context = assembly.handle->bindingContext();
  return context.isDefault() ? nullptr : context.managedHandle;
}

void loadFromPath(LoadContext* context, const char16_t* path, const char16_t* nativeImagePath,
                  ObjectHandleOnStack result) {
  result.set(assemblyObject(context->loadFromPath(toUtf8(path != nullptr ? path : nativeImagePath))));
}

void loadFromBytes(LoadContext* context, const u8* bytes, u32 size, const u8* symbols, u32 symbolsSize,
                   ObjectHandleOnStack result) {
  result.set(assemblyObject(context->loadImage(metadata::PeImage::fromBytes({bytes, size}, {symbols, symbolsSize}))));
}

// Without a context, the name binds in that of the requester, which is by default the caller's assembly.
void loadByName(const AssemblyNameParts* parts, ObjectHandleOnStack requestingAssembly, StackCrawlMarkHandle mark,
                Bool32 throwIfMissing, ObjectHandleOnStack managedContext, ObjectHandleOnStack result) {
  Assembly* requester = requestingAssembly.get() == nullptr ? nullptr : assemblyOfObject(requestingAssembly.get());
  if (requester == nullptr && managedContext.get() == nullptr) {
    if (const MethodDesc* caller = methodFor(mark)) requester = caller->module()->assembly();
  }
  const gc::PinnedContext context =
      managedContext.get() != nullptr
          ? contextOfObject(managedContext.get())
          : gc::pin(requester != nullptr ? requester->bindingContext() : LoadContext::defaultContext());
  const metadata::AssemblyName name = parts->toName();
  Assembly* assembly = throwIfMissing ? context->load(name, requester) : context->tryLoad(name, requester);
  if (assembly != nullptr) result.set(assemblyObject(assembly));
}

void getLoadedAssemblies(ObjectHandleOnStack result) {
  const gc::NoUnloading noUnloading;
  result.set(mapToArray(coreType("System.Reflection.Assembly"), LoadContext::allAssemblies(), assemblyObject));
}

u32 countAssemblies() noexcept { return static_cast<u32>(LoadContext::allAssemblies().size()); }

}  // namespace

gc::PinnedContext contextOfObject(const Object* managedContext) {
  LoadContext* context = nativeContext.get(managedContext);
  if (context == nullptr)
    raise(ErrorKind::InvalidOperation, "AssemblyLoadContext is unloading or was already unloaded.");
  return gc::pin(*context);
}

HEARTH_BINDINGS(qcall<initializeContext>("AssemblyNative_InitializeAssemblyLoadContext"),
                qcall<prepareForRelease>("AssemblyNative_PrepareForAssemblyLoadContextRelease"),
                qcall<contextOf>("AssemblyNative_GetLoadContextForAssembly"),
                qcall<loadFromPath>("AssemblyNative_LoadFromPath"),
                qcall<loadFromBytes>("AssemblyNative_LoadFromStream"), qcall<loadByName>("AssemblyNative_InternalLoad"),
                qcall<getLoadedAssemblies>("AssemblyNative_GetLoadedAssemblies"),
                qcall<countAssemblies>("AssemblyNative_GetAssemblyCount"),
                // With tracing off, CoreLib makes none of the AssemblyNative_Trace calls.
                constantMethod<0>("System.Runtime.Loader.AssemblyLoadContext", "IsTracingEnabled"),
                // Start-up profiles are only a hint.
                constantQCall("MultiCoreJIT_InternalSetProfileRoot"),
                constantQCall("MultiCoreJIT_InternalStartProfile"),
                constantQCall<0>("AssemblyNative_IsApplyUpdateSupported"))

}  // namespace hearth::corelib
