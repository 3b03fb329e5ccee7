#pragma once

#include <string>

namespace hearth::host {

// The newest libhostfxr.so of an installation, or empty.
std::string hostFxrPath(const std::string& root);

// dotnet has libhostfxr and libhostpolicy loaded, so programs import them by bare name. This makes P/Invokes find the
// first in the installation at `root`, and answers the calls of AssemblyDependencyResolver in place of the second.
void provideHostLibraries(std::string root);

}  // namespace hearth::host
