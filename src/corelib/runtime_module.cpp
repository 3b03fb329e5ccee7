// System.Reflection.RuntimeModule and System.ModuleHandle.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "metadata/pe_image.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/field_desc.h"
#include "types/object.h"
#include "types/type_names.h"

namespace hearth::corelib {
namespace {

using metadata::Token;

// 2.0, the only version of the tables that .NET has had since generics.
constexpr i64 kTablesVersion = 0x20000;

void getScopeName(QCallModule module, StringHandleOnStack result) {
  result.set(newString(module.handle->metadata().module().name()));
}

void getFullyQualifiedName(QCallModule module, StringHandleOnStack result) {
  const Assembly* assembly = module.handle->assembly();
  if (assembly->isDynamic()) return result.set(newString("<In Memory Module>"));
  result.set(newString(assembly->path().empty() ? "<Unknown>" : assembly->path()));
}

void getPeKind(QCallModule module, u32* kinds, u32* machine) {
  const metadata::PeImage* image = module.handle->image();
  *kinds = image == nullptr ? 0 : image->kinds();
  *machine = image == nullptr ? 0 : image->machine();
}

void getModuleType(QCallModule module, ObjectHandleOnStack result) {
  if (module.handle->isComplete(metadata::kGlobalTypeToken)) result.set(typeObject(module.handle->moduleType()));
}

void resolveType(QCallModule module, Token token, const TypeHandle* typeArguments, u32 typeCount,
                 const TypeHandle* methodArguments, u32 methodCount, ObjectHandleOnStack result) {
  result.set(
      typeObject(module.handle->resolveType(token, {{typeArguments, typeCount}, {methodArguments, methodCount}})));
}

MethodDesc* resolveMethod(QCallModule module, Token token, const TypeHandle* typeArguments, u32 typeCount,
                          const TypeHandle* methodArguments, u32 methodCount) {
  return module.handle->resolveMethod(token, {{typeArguments, typeCount}, {methodArguments, methodCount}});
}

void resolveField(QCallModule module, Token token, const TypeHandle* typeArguments, u32 typeCount,
                  const TypeHandle* methodArguments, u32 methodCount, ObjectHandleOnStack result) {
  FieldDesc* field = module.handle->resolveField(token, {{typeArguments, typeCount}, {methodArguments, methodCount}});
  // A constant has no handle. CoreLib catches this, and reads the metadata instead.
  if (field->isLiteral()) raise(ErrorKind::MissingField, "Field not found: '{}'.", fieldName(field));
  result.set(fieldInfoStub(field));
}

}  // namespace

HEARTH_BINDINGS(qcall<getScopeName>("RuntimeModule_GetScopeName"),
                qcall<getFullyQualifiedName>("RuntimeModule_GetFullyQualifiedName"),
                constantQCall<metadata::kModuleToken>("ModuleHandle_GetToken"),
                constantQCall<kTablesVersion>("ModuleHandle_GetMDStreamVersion"),
                qcall<getPeKind>("ModuleHandle_GetPEKind"), qcall<getModuleType>("ModuleHandle_GetModuleType"),
                qcall<resolveType>("ModuleHandle_ResolveType"), qcall<resolveMethod>("ModuleHandle_ResolveMethod"),
                qcall<resolveField>("ModuleHandle_ResolveField"))

}  // namespace hearth::corelib
