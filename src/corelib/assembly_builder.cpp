// System.Reflection.Emit.RuntimeAssemblyBuilder.
#include "corelib/assembly_name.h"
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "metadata/dynamic_metadata.h"
#include "runtime/reflection_objects.h"
#include "support/error.h"
#include "types/load_context.h"

namespace hearth::corelib {
namespace {

constexpr u32 kCollect = 0x8;  // of AssemblyBuilderAccess

void createDynamicAssembly(ObjectHandleOnStack managedContext, const AssemblyNameParts* parts, u32 hashAlgorithm,
                           u32 access, ObjectHandleOnStack result) {
  static constinit NamedField<LoadContext*> nativeContext("_nativeAssemblyLoadContext");
  const metadata::AssemblyName name = parts->toName();
  if (name.name.empty()) raise(ErrorKind::Argument, "AssemblyName.Name cannot be null or an empty string.");
  LoadContext* binder = nativeContext.get(managedContext.get());
  // Memory is freed by context, so an assembly that can be collected by itself has its own.
  LoadContext* home = (access & kCollect) != 0 ? LoadContext::create(name.name, true) : binder;
  result.set(assemblyObject(
      home->addDynamicAssembly(std::make_unique<metadata::DynamicMetadata>(name, hashAlgorithm), *binder)));
}

}  // namespace

HEARTH_BINDINGS(qcall<createDynamicAssembly>("AppDomain_CreateDynamicAssembly"))

}  // namespace hearth::corelib
