// Connects the loader to the events of AssemblyLoadContext and AppDomain.
#pragma once

#include <string_view>

namespace hearth {
class Assembly;
}

namespace hearth::corelib {

// Sets `assemblyResolver`. Call it once managed code can run.
void installAssemblyResolver();

// What Assembly.GetEntryAssembly returns.
void setEntryAssembly(Assembly* assembly);
Assembly* entryAssembly();

// Raises AppDomain.ResourceResolve. Null if no handler names an assembly.
Assembly* resolveResource(Assembly* requester, std::string_view resourceName);

}  // namespace hearth::corelib
