#include "types/loaded_types.h"

#include "types/assembly.h"
#include "types/intern_tables.h"
#include "types/load_context.h"
#include "types/type_factory.h"

namespace hearth {

std::vector<MethodTable*> loadedTypes(std::span<Assembly* const> assemblies, std::span<LoadContext* const> contexts) {
  std::vector<MethodTable*> types;
  const auto add = [&](MethodTable* type) {
    if (type != nullptr && TypeFactory::isLoaded(type)) types.push_back(type);
  };
  for (Assembly* assembly : assemblies) {
    const Module* module = assembly->module();
    for (u32 row = 1; row <= module->metadata().rowCount(metadata::Table::TypeDef); ++row) {
      if (const TypeDefinition* definition = module->caches.typeDefs.find(row)) add(definition->typical);
    }
  }
  for (LoadContext* context : contexts) {
    context->internTables().instantiations.forEach(add);
    context->internTables().arrays.forEach(add);
  }
  return types;
}

}  // namespace hearth
