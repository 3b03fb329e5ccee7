// System.Reflection.Emit.AssemblyBuilder, as far as anonymously hosted dynamic methods need it.
#include "corelib/assembly_name.h"
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "metadata/dynamic_metadata.h"
#include "runtime/reflection_objects.h"
#include "support/error.h"
#include "types/load_context.h"

namespace hearth::corelib {
namespace {

void createDynamicAssembly(ObjectHandleOnStack managedContext, const AssemblyNameParts* parts, u32 hashAlgorithm,
                           u32 /*access*/, ObjectHandleOnStack result) {
  static constinit NamedField<LoadContext*> nativeContext("_nativeAssemblyLoadContext");
  const metadata::AssemblyName name = parts->toName();
  if (name.name.empty()) raise(ErrorKind::Argument, "AssemblyName.Name cannot be null or an empty string.");
  LoadContext* context = nativeContext.get(managedContext.get());
  result.set(
      assemblyObject(context->addDynamicAssembly(std::make_unique<metadata::DynamicMetadata>(name, hashAlgorithm))));
}

}  // namespace

HEARTH_BINDINGS(qcall<createDynamicAssembly>("AppDomain_CreateDynamicAssembly"))

}  // namespace hearth::corelib
