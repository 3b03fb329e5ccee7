// The calls of RuntimeAssembly and RuntimeModule that find and list types.
#include "corelib/bindings.h"
#include "corelib/name_case.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "support/error.h"
#include "support/text.h"
#include "types/assembly.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

using metadata::Metadata;
using metadata::Table;
using metadata::Token;
using metadata::TokenList;
using metadata::TypeFlags;
using metadata::TypeName;

void getType(QCallAssembly assembly, const char* fullName, const char* const* nestedNames, u32 nestedCount,
             ObjectHandleOnStack result) {
  const TypeName name = TypeName::ofFullName(fullName);
  MethodTable* type = assembly.handle->module()->findType(name.nameSpace, name.name);
  for (const char* nestedName : std::span(nestedNames, nestedCount)) {
    if (type != nullptr) type = Module::findNestedType(type, nestedName);
  }
  if (type != nullptr && !type->isModuleType()) result.set(typeObject(type));
}

bool isNested(const Metadata& tables, Token type) {
  if (metadata::tableOf(type) == Table::TypeDef) return tables.enclosingTypeOf(type) != 0;
  return metadata::tableOf(tables.exportedType(type).implementation()) == Table::ExportedType;
}

MethodTable* findTypeIgnoringCase(Module* module, std::string_view fullName) {
  const Metadata& tables = module->metadata();
  const TypeName wanted = TypeName::ofFullName(fullName);
  for (const Table table : {Table::TypeDef, Table::ExportedType}) {
    for (const Token type : tables.allRows(table)) {
      const TypeName name = tables.typeNameOf(type);
      if (equalsIgnoringCase(name.name, wanted.name) && equalsIgnoringCase(name.nameSpace, wanted.nameSpace) &&
          !isNested(tables, type)) {
        return module->findType(name.nameSpace, name.name);
      }
    }
  }
  return nullptr;
}

MethodTable* findNestedTypeIgnoringCase(MethodTable* enclosing, std::string_view name) {
  Module* module = enclosing->module();
  for (const Token type : module->metadata().nestedTypesOf(enclosing->token())) {
    if (equalsIgnoringCase(module->metadata().typeDef(type).name(), name) && module->isComplete(type))
      return module->resolveType(type).asMethodTable();
  }
  return nullptr;
}

void getTypeIgnoringCase(QCallAssembly assembly, const char16_t* fullName, const char16_t* const* nestedNames,
                         u32 nestedCount, ObjectHandleOnStack result) {
  MethodTable* type = findTypeIgnoringCase(assembly.handle->module(), toUtf8(fullName));
  for (const char16_t* nestedName : std::span(nestedNames, nestedCount)) {
    if (type != nullptr) type = findNestedTypeIgnoringCase(type, toUtf8(nestedName));
  }
  result.set(typeObject(type));
}

// Null for a nested type, which CoreLib reaches through the type around it.
void getForwardedType(QCallAssembly assembly, Token exportedType, ObjectHandleOnStack result) {
  Module* module = assembly.handle->module();
  const metadata::ExportedTypeRow row = module->metadata().exportedType(exportedType);
  if (metadata::tableOf(row.implementation()) != Table::AssemblyRef) return;
  Assembly* target = module->resolveAssembly(row.implementation());
  MethodTable* type = target->module()->findType(row.nameSpace(), row.name());
  if (type == nullptr) {
    const std::string name = fmt::format("{}{}{}", row.nameSpace(), row.nameSpace().empty() ? "" : ".", row.name());
    raiseAbout(ErrorKind::TypeLoad, name, "Could not load type '{}' from assembly '{}'.", name,
               target->name().displayName());
  }
  result.set(typeObject(type));
}

bool isExported(const Metadata& tables, Token type) {
  for (u32 depth = 0;; ++depth, type = tables.enclosingTypeOf(type)) {
    if (depth > tables.rowCount(Table::TypeDef)) metadata::raiseBadImage("a type is nested in itself");
    const u32 visibility = tables.typeDef(type).flags() & TypeFlags::kVisibilityMask;
    if (visibility != TypeFlags::kNestedPublic) return visibility == TypeFlags::kPublic;
  }
}

TokenList typesBesidesGlobal(const Metadata& tables) {
  return {metadata::kGlobalTypeToken + 1, std::max(tables.rowCount(Table::TypeDef), 1U) - 1};
}

void getExportedTypes(QCallAssembly assembly, ObjectHandleOnStack result) {
  Module* module = assembly.handle->module();
  std::vector<TypeHandle> types;
  for (const Token type : typesBesidesGlobal(module->metadata())) {
    if (isExported(module->metadata(), type)) types.push_back(module->resolveType(type));
  }
  result.set(typeArray(types, CoreType::Type));
}

// A type that fails to load leaves a null at the end, and the array travels in a ReflectionTypeLoadException.
void getAllTypes(QCallModule module, ObjectHandleOnStack result) {
  static constinit CoreLibMethod construct{"System.Reflection.ReflectionTypeLoadException", ".ctor",
                                           "Type[],Exception[]"};
  std::vector<ManagedException> failures;
  const TokenList tokens = typesBesidesGlobal(module.handle->metadata());
  Array* types = newArrayOf(coreType(CoreType::RuntimeType), tokens.size());
  size_t loaded = 0;
  for (const Token type : tokens) {
    try {
      setElement(types, loaded, typeObject(module.handle->resolveType(type)));
      ++loaded;
    } catch (...) {
      failures.emplace_back(currentExceptionObject(), ManagedException::Trace::Continue);
    }
  }
  if (failures.empty()) return result.set(types);

  Array* causes =
      mapToArray(coreType(CoreType::Exception), failures, [](const auto& failure) { return failure.object(); });
  Object* exception = newObject(construct.get()->owner());
  construct.call(exception, types, causes);
  raiseManaged(exception);
}

}  // namespace

HEARTH_BINDINGS(qcall<getType>("AssemblyNative_GetTypeCore"),
                qcall<getTypeIgnoringCase>("AssemblyNative_GetTypeCoreIgnoreCase"),
                qcall<getForwardedType>("AssemblyNative_GetForwardedType"),
                qcall<getExportedTypes>("AssemblyNative_GetExportedTypes"),
                qcall<getAllTypes>("RuntimeModule_GetTypes"))

}  // namespace hearth::corelib
