#pragma once

#include "types/ee_class.h"
#include "types/module.h"

namespace hearth {

// Reads a TypeDef row and those of its bases, and assigns vtable slots. It declares no type.
TypeDefinition& definitionAt(TypeLocation location);

}  // namespace hearth
