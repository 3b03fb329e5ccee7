#pragma once

#include "types/ee_class.h"
#include "types/module.h"

namespace hearth {

// Reads a TypeDef row and those of its bases, and assigns vtable slots. It declares no type.
TypeDefinition& definitionAt(TypeLocation location);

// A <Module> without members, which owns the dynamic methods of a module whose own is not complete.
TypeDefinition& emptyModuleDefinition(Module* module);

}  // namespace hearth
