#pragma once

#include <span>
#include <vector>

namespace hearth {

class Assembly;
class LoadContext;
class MethodTable;

// The fully loaded types that the assemblies define, and those constructed in the contexts. It takes only locks under
// which no thread waits, so the world may be stopped.
std::vector<MethodTable*> loadedTypes(std::span<Assembly* const> assemblies, std::span<LoadContext* const> contexts);

}  // namespace hearth
