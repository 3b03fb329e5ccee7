#include "host/host_libraries.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "compiler/stubs/interop/native_library.h"
#include "host/dependencies.h"
#include "host/files.h"
#include "host/launch_error.h"

namespace hearth::host {
namespace {

// The status codes of dotnet's host.
constexpr u32 kInvalidComponent = 0x80008092;
constexpr u32 kBadDependencyFile = 0x8000808B;

using ErrorWriter = void (*)(const char* message);
using TakePaths = void (*)(const char* assemblies, const char* nativeDirectories, const char* resourceRoots);

constinit thread_local ErrorWriter errorWriter = nullptr;

ErrorWriter setErrorWriter(ErrorWriter writer) noexcept { return std::exchange(errorWriter, writer); }

u32 fail(u32 status, const std::string& message) {
  if (errorWriter != nullptr) errorWriter(message.c_str());
  return status;
}

u32 resolveComponent(const char* mainAssembly, TakePaths take) noexcept {
  const std::string path = realPath(mainAssembly);
  if (path.empty()) return fail(kInvalidComponent, fmt::format("{}: {}", mainAssembly, strerror(errno)));
  Dependencies found;
  try {
    found = Dependencies::readOrScan(std::string(withoutExtension(path)) + ".deps.json", directoryOf(path));
  } catch (const LaunchError& error) {
    return fail(kBadDependencyFile, error.what());
  }
  std::string assemblies;
  for (const AssemblyAsset& asset : found.assemblies) assemblies.append(asset.path).append(":");
  take(assemblies.c_str(), joinDirectories(found.nativeDirectories).c_str(),
       joinDirectories(found.resourceRoots).c_str());
  return 0;
}

bool isNamed(std::string_view library, std::string_view bareName) {
  if (library.starts_with("lib")) library.remove_prefix(3);
  if (library.ends_with(".so")) library.remove_suffix(3);
  return library == bareName;
}

class DotnetHostLibraries final : public interop::HostLibraries {
 public:
  explicit DotnetHostLibraries(std::string root) : root_(std::move(root)) {}

  const void* findFunction(std::string_view library, std::string_view name) const override {
    if (!isNamed(library, "hostpolicy")) return nullptr;
    if (name == "corehost_set_error_writer") return reinterpret_cast<const void*>(setErrorWriter);
    if (name == "corehost_resolve_component_dependencies") return reinterpret_cast<const void*>(resolveComponent);
    return nullptr;
  }

  std::string findLibrary(std::string_view library) const override {
    return !root_.empty() && isNamed(library, "hostfxr") ? hostFxrPath(root_) : std::string();
  }

 private:
  std::string root_;
};

}  // namespace

std::string hostFxrPath(const std::string& root) {
  const std::string directory = root + "/host/fxr/";
  const std::vector<std::string> versions = listDirectory(directory);
  const auto newest = std::ranges::max_element(
      versions, {}, [](const std::string& name) { return Version::parse(name).value_or(Version()); });
  return newest != versions.end() ? directory + *newest + "/libhostfxr.so" : std::string();
}

void provideHostLibraries(std::string root) { interop::hostLibraries = new DotnetHostLibraries(std::move(root)); }

}  // namespace hearth::host
