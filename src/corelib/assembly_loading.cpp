// The managed half of binding. A name that a context has not seen is tried, in this order, on:
//
//   1. the context's `Load` override
//   2. the default context: what the host listed, then its `Resolving` event (satellites skip this step)
//   3. the folder of its culture beside the main assembly, for a satellite
//   4. the context's `Resolving` event
//   5. `AppDomain.AssemblyResolve`
//
// The default context starts at 3. A FileNotFoundException in steps 1 to 4 leads straight to 5, and most other
// exceptions are wrapped in a FileLoadException. An event without handlers costs no managed call.
#include "corelib/assembly_loading.h"

#include "corelib/assembly_name.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "runtime/statics.h"
#include "runtime/strings.h"
#include "support/error.h"
#include "support/text.h"
#include "types/assembly.h"
#include "types/core_types.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

using metadata::AssemblyName;

constexpr const char* kContextClass = "System.Runtime.Loader.AssemblyLoadContext";

constinit CoreLibMethod resolveUsingLoad{kContextClass, "Resolve", "IntPtr,AssemblyName"};
constinit CoreLibMethod resolveSatellite{kContextClass, "ResolveSatelliteAssembly", "IntPtr,AssemblyName"};
constinit CoreLibMethod resolveUsingEvent{kContextClass, "ResolveUsingResolvingEvent", "IntPtr,AssemblyName"};
constinit CoreLibMethod initializeDefaultContext{kContextClass, "InitializeDefaultContext"};

constinit Assembly* mainAssembly = nullptr;

// An event of AppDomain. AssemblyLoadContext keeps its handlers in a static field, and has a method that raises it.
class DomainEvent {
 public:
  constexpr DomainEvent(const char* field, const char* raiser) : field_(field), raiser_(kContextClass, raiser) {}

  bool hasHandlers() {
    auto* slot = handlers_.load(std::memory_order_acquire);
    if (slot == nullptr)
      handlers_ = slot = static_cast<std::atomic<Object*>*>(staticAddress(coreField(kContextClass, field_)));
    return slot->load(std::memory_order_relaxed) != nullptr;
  }

  void notify(Assembly* assembly) { raiser_.call(assemblyObject(assembly)); }

  Assembly* ask(Assembly* requester, std::string_view name) {
    const auto* answer =
        raiser_.call<Object*>(requester == nullptr ? nullptr : assemblyObject(requester), newString(name));
    return answer == nullptr ? nullptr : assemblyOfObject(answer);
  }

 private:
  const char* field_;
  CoreLibMethod raiser_;
  std::atomic<std::atomic<Object*>*> handlers_ = nullptr;
};

constinit DomainEvent assemblyLoadEvent{"AssemblyLoad", "OnAssemblyLoad"};
constinit DomainEvent assemblyResolveEvent{"AssemblyResolve", "OnAssemblyResolve"};
constinit DomainEvent typeResolveEvent{"TypeResolve", "OnTypeResolve"};
constinit DomainEvent resourceResolveEvent{"ResourceResolve", "OnResourceResolve"};

bool isInstance(const Object* object, std::string_view className) {
  return object->methodTable()->isSubclassOf(coreType(className));
}

// The default context has no managed object, and so no handlers, until the program asks for it.
Assembly* askContext(CoreLibMethod& step, LoadContext& context, const AssemblyName& name) {
  if (context.managedHandle == nullptr) return nullptr;
  const auto* answer = step.call<Object*>(context.managedHandle, newAssemblyName(name));
  return answer == nullptr ? nullptr : assemblyOfObject(answer);
}

Assembly* resolveInContext(LoadContext& context, const AssemblyName& name) {
  const bool isSatellite = !name.culture.empty();
  LoadContext& fallback = LoadContext::defaultContext();
  if (!context.isDefault()) {
    if (Assembly* found = askContext(resolveUsingLoad, context, name)) return found;
    if (!isSatellite) {
      if (Assembly* found = fallback.bind(name)) return found;
      if (Assembly* found = askContext(resolveUsingEvent, fallback, name)) return found;
    }
  }
  if (isSatellite) {
    if (context.isDefault()) initializeDefaultContext.call();
    if (Assembly* found = askContext(resolveSatellite, context, name)) return found;
  }
  return askContext(resolveUsingEvent, context, name);
}

Assembly* resolveWithEvents(LoadContext& context, const AssemblyName& name, Assembly* requester) {
  Assembly* found = nullptr;
  try {
    found = resolveInContext(context, name);
  } catch (const ManagedException& failure) {
    if (!isInstance(failure.object(), "System.IO.FileNotFoundException")) throw;
  }
  if (found == nullptr && assemblyResolveEvent.hasHandlers())
    found = assemblyResolveEvent.ask(requester, name.displayName());
  if (found != nullptr && found->loadContext().isCollectible() && !context.isCollectible()) {
    raiseManaged(
        createException(Error(ErrorKind::NotSupported, "Resolving to a collectible assembly is not supported.")));
  }
  return found;
}

[[noreturn]] void throwFileLoad(const AssemblyName& name, Object* cause) {
  static constinit CoreLibMethod construct{"System.IO.FileLoadException", ".ctor", "String,Int32"};
  static constinit NamedField<i32> hresult("_HResult");
  static constinit NamedField<Object*> innerException("_innerException");
  Object* exception = newObject(construct.get()->owner());
  construct.call(exception, newString(name.displayName()), hresult.get(cause));
  innerException.set(exception, cause);
  raiseManaged(exception);
}

class ManagedResolver final : public AssemblyResolver {
 public:
  Assembly* resolve(LoadContext& context, const AssemblyName& name, Assembly* requester) override {
    // No handler may run while CoreLib looks for the text of an exception.
    if (equalsIgnoringAsciiCase(name.name, "System.Private.CoreLib.resources")) return nullptr;
    try {
      return resolveWithEvents(context, name, requester);
    } catch (const ManagedException& failure) {
      for (const char* className : {"System.IO.FileNotFoundException", "System.IO.FileLoadException",
                                    "System.BadImageFormatException", "System.OutOfMemoryException"}) {
        if (isInstance(failure.object(), className)) throw;
      }
      throwFileLoad(name, failure.object());
    }
  }

  void assemblyLoaded(Assembly* assembly) override {
    if (!assemblyLoadEvent.hasHandlers()) return;
    try {
      assemblyLoadEvent.notify(assembly);
    } catch (const ManagedException&) {  // NOLINT(bugprone-empty-catch)
      // The load has succeeded, whatever a handler does.
    }
  }

  void typeNeeded(Assembly* assembly, std::string_view name) override {
    if (typeResolveEvent.hasHandlers()) typeResolveEvent.ask(assembly, name);
  }
};

}  // namespace

void installAssemblyResolver() { assemblyResolver = new ManagedResolver; }

void setEntryAssembly(Assembly* assembly) { mainAssembly = assembly; }

Assembly* entryAssembly() { return mainAssembly; }

Assembly* resolveResource(Assembly* requester, std::string_view resourceName) {
  return resourceResolveEvent.hasHandlers() ? resourceResolveEvent.ask(requester, resourceName) : nullptr;
}

}  // namespace hearth::corelib
