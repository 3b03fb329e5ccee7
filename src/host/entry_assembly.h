#pragma once

#include <string>

namespace hearth::host {

// The absolute path, with symbolic links resolved. Throws a LaunchError unless it is an assembly with an entry point.
std::string findEntryAssembly(const std::string& path);

}  // namespace hearth::host
