#pragma once

#include "types/ee_class.h"

namespace hearth {

// Raises TypeLoad if the members or the generic parameters of the type's definition break a rule of ECMA-335. It reads
// only metadata, and loads no type.
void validateMembers(MethodTable* type);

// Raises TypeLoad if `method` of `type` constrains a generic parameter that the method it overrides leaves free.
void checkOverrideConstraints(const TypeDefinition& type, metadata::Token method, const metadata::Metadata& baseTables,
                              metadata::Token overridden);

}  // namespace hearth
