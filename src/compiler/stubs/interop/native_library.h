// Finds native libraries and their functions as dotnet does.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/integers.h"

namespace hearth {
class Assembly;
class MethodDesc;
}  // namespace hearth

namespace hearth::interop {

// The libraries of dotnet's own host.
class HostLibraries {
 public:
  virtual ~HostLibraries() = default;
  // The host's own answer to a P/Invoke, or null.
  virtual const void* findFunction(std::string_view library, std::string_view name) const = 0;
  // A last path to try, or empty.
  virtual std::string findLibrary(std::string_view library) const = 0;
};

inline constinit const HostLibraries* hostLibraries = nullptr;

// Called before the program gets hold of a native function that is not the framework's.
inline constinit void (*onForeignFunction)() = nullptr;

// NATIVE_DLL_SEARCH_DIRECTORIES. The host sets them before any managed code runs.
void setNativeSearchDirectories(std::vector<std::string> directories);

// These return null on failure, or raise DllNotFound if the library is `required`.
void* loadLibraryFromPath(const std::string& path, bool required);
// Asks the assembly's load context, probes with and without "lib" and ".so", then raises the context's event.
// `searchPath` is a DllImportSearchPath; without it, the assembly's [DefaultDllImportSearchPaths] applies.
void* loadLibraryByName(const std::string& name, Assembly* requester, std::optional<u32> searchPath, bool required);

void freeLibrary(void* library);
void* findExport(void* library, const char* name);

// The function that a P/Invoke names, found once. Raises DllNotFound or EntryPointNotFound, which are not remembered.
const void* resolvePInvoke(MethodDesc* method);

}  // namespace hearth::interop
