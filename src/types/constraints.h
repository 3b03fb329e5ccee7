#pragma once

#include "types/type_handle.h"

namespace hearth {

// Whether `argument` may stand for the generic parameter. `context` gives meaning to the parameters in its constraints.
bool satisfiesConstraints(const TypeDesc* parameter, TypeHandle argument, const GenericContext& context);

// Whether every value of the generic parameter is known to be a reference, or known to be a value type.
bool isConstrainedAsReference(const TypeDesc* parameter);
bool isConstrainedAsValue(const TypeDesc* parameter);

}  // namespace hearth
