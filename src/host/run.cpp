#include "host/run.h"
#include "host/cache_commands.h"

#include <cstdlib>

#include "compiler/stubs/interop/native_library.h"
#include "corelib/assembly_loading.h"
#include "corelib/bindings.h"
#include "diagnostics/agent.h"
#include "gc/collector.h"
#include "host/host_libraries.h"
#include "metadata/metadata.h"
#include "runtime/boundary.h"
#include "runtime/entry_points.h"
#include "runtime/exceptions.h"
#include "runtime/faults.h"
#include "runtime/managed_call.h"
#include "runtime/shutdown.h"
#include "runtime/statics.h"
#include "runtime/strings.h"
#include "runtime/thread.h"
#include "runtime/type_init.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"
#include "tiering/tiered_code_provider.h"
#include "types/assembly.h"
#include "types/core_types.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/object.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

// A `char**` for CoreLib.
class Utf16List {
 public:
  void add(std::string_view text) { texts_.push_back(toUtf16(text)); }
  [[nodiscard]] i32 count() const { return static_cast<i32>(texts_.size()); }

  const char16_t** pointers() {
    pointers_.clear();
    for (const std::u16string& text : texts_) pointers_.push_back(text.c_str());
    return pointers_.data();
  }

 private:
  std::vector<std::u16string> texts_;
  std::vector<const char16_t*> pointers_;
};

void startRuntime(const LaunchPlan& plan) {
  installPrestub();
  codeProvider = new TieredCodeProvider;
  nativeBindings = &corelib::bindings();
  gc::initialize({.heapLimit = plan.heapLimit, .stressInterval = options().gcStress});
  LoadContext::initialize(plan.assemblies);
  Thread::attachMain();
  installFaultHandlers();
  host::startCache(plan);
  interop::setNativeSearchDirectories(plan.nativeDirectories);
  host::provideHostLibraries(plan.dotnetRoot);
  preallocateExceptions();
}

void startClassLibrary(const LaunchPlan& plan) {
  *static_cast<Object**>(staticAddress(coreField("System.String", "Empty"))) = *literalSlot(u"");
  Utf16List names;
  Utf16List values;
  for (const auto& [name, value] : plan.properties) {
    names.add(name);
    values.add(value);
  }
  CoreLibMethod("System.AppContext", "Setup").call(names.pointers(), values.pointers(), names.count());
  corelib::installAssemblyResolver();
  CoreLibMethod("System.Diagnostics.Tracing.EventSource", "InitializeDefaultEventSources").call();
}

MethodDesc* findMain(Assembly* assembly) {
  MethodDesc* main = assembly->entryPoint();
  if (main == nullptr) {
    raise(ErrorKind::MissingMethod, "Entry point not found in assembly '{}'.", assembly->name().displayName());
  }
  const MethodSignature& signature = main->signature();
  const ElementType result = signature.returnType.elementType();
  const bool takesArguments =
      signature.parameters.size() == 1 && signature.parameters[0] == arrayOf(coreType(CoreType::String));
  if (!main->isStatic() || main->isOpen() || (!signature.parameters.empty() && !takesArguments) ||
      (result != ElementType::Void && result != ElementType::I4 && result != ElementType::U4)) {
    raise(ErrorKind::MethodAccess, "The entry point of '{}' has an invalid signature.", assembly->simpleName());
  }
  return main;
}

void runMain(const LaunchPlan& plan) {
  Utf16List arguments;
  for (const std::string& argument : plan.arguments) arguments.add(argument);
  auto* array = CoreLibMethod("System.Environment", "InitializeCommandLineArgs")
                    .call<Object*>(toUtf16(plan.assemblyPath).c_str(), arguments.count(), arguments.pointers());
  Assembly* assembly = LoadContext::defaultContext().loadFromPath(plan.assemblyPath);
  corelib::setEntryAssembly(assembly);
  MethodDesc* main = findMain(assembly);
  diagnostics::acceptInspectors();
  CoreLibMethod("System.StartupHookProvider", "ManagedStartup").call(nullptr);
  ensureModuleInitialized(assembly->module());
  const i32 result = callManagedRoot<i32>(main, array);
  if (!main->signature().returnType.isVoid()) setExitCode(result);
}

}  // namespace

int runApplication(const LaunchPlan& plan) {
  startRuntime(plan);
  startClassLibrary(plan);
  Object* failure = nullptr;
  try {
    runMain(plan);
  } catch (...) {
    failure = currentExceptionObject();
  }
  if (failure != nullptr) failUnhandled(failure);
  exitAfterMain();
}

}  // namespace hearth
