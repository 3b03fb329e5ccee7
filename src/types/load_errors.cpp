#include "types/load_errors.h"

#include "support/error.h"
#include "types/assembly.h"
#include "types/ee_class.h"
#include "types/type_names.h"

namespace hearth {

void refuseType(const TypeDefinition& type, std::string_view reason) {
  refuseType(definitionName(type.module, type.token), type.module, reason);
}

void refuseType(std::string_view name, const Module* module, std::string_view reason) {
  raiseAbout(ErrorKind::TypeLoad, name, "Could not load type '{}' from assembly '{}'{}{}.", name,
             module->assembly()->name().displayName(), reason.empty() ? "" : " because ", reason);
}

}  // namespace hearth
