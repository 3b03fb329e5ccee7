// The checks that need more than a layout. They work on types that are not loaded yet, and raise TypeLoad.
#pragma once

#include "types/type_handle.h"

namespace hearth {

// That the arguments of an instantiation satisfy the constraints of its definition.
void checkConstraints(MethodTable* type);

// That bases are accessible, explicit overrides fit, and a concrete type implements all its methods. Once is enough for
// all the instantiations of a definition, except that each must keep its interfaces distinct.
void validateDefinition(MethodTable* type);

}  // namespace hearth
