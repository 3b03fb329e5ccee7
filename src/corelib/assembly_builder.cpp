// System.Reflection.Emit.RuntimeAssemblyBuilder.
#include "corelib/assembly_load_context.h"
#include "corelib/assembly_name.h"
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "metadata/dynamic_metadata.h"
#include "runtime/reflection_objects.h"
#include "runtime/unloading.h"
#include "support/error.h"
#include "types/load_context.h"

namespace hearth::corelib {
namespace {

constexpr u32 kCollect = 0x8;  // of AssemblyBuilderAccess

void createDynamicAssembly(ObjectHandleOnStack managedContext, const AssemblyNameParts* parts, u32 hashAlgorithm,
                           u32 access, ObjectHandleOnStack result) {
  const metadata::AssemblyName name = parts->toName();
  if (name.name.empty()) raise(ErrorKind::Argument, "AssemblyName.Name cannot be null or an empty string.");
  const gc::PinnedContext binder = contextOfObject(managedContext.get());
  // Memory is freed by context, so an assembly that can be collected by itself has its own.
  const gc::PinnedContext home = (access & kCollect) != 0 ? newCollectibleContext(name.name) : gc::pin(*binder);
  home->dependOn(*binder);
  result.set(assemblyObject(
      home->addDynamicAssembly(std::make_unique<metadata::DynamicMetadata>(name, hashAlgorithm), *binder)));
}

}  // namespace

HEARTH_BINDINGS(qcall<createDynamicAssembly>("AppDomain_CreateDynamicAssembly"))

}  // namespace hearth::corelib
