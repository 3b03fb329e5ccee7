#include "host/dotnet_command.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>

#include "host/files.h"
#include "host/frameworks.h"
#include "host/host_libraries.h"
#include "host/launch_error.h"

namespace hearth::host {
namespace {

constexpr std::string_view kLaunchWords[] = {"exec", "--roll-forward", "--runtimeconfig", "--depsfile",
                                             "--additionalprobingpath"};

bool launchesApplication(std::string_view word) {
  return word.ends_with(".dll") || word.ends_with(".exe") || std::ranges::count(kLaunchWords, word) != 0;
}

// The installation's own libhostfxr knows the rules of global.json. It loads no runtime for this.
std::string sdkDirectory(const std::string& root) {
  using TakeResult = void (*)(int key, const char* value);
  using ResolveSdk = int (*)(const char* root, const char* workingDirectory, int flags, TakeResult take);
  static constexpr int kSdkDirectoryKey = 0;
  [[clang::no_destroy]] static std::string directory;

  const std::string path = hostFxrPath(root);
  void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY);
  const auto resolve =
      library != nullptr ? reinterpret_cast<ResolveSdk>(dlsym(library, "hostfxr_resolve_sdk2")) : nullptr;
  if (resolve == nullptr)
    throw LaunchError(root + ": the SDK's commands need host/fxr/*/libhostfxr.so, which is missing");
  resolve(root.c_str(), realPath(".").c_str(), 0, [](int key, const char* value) {
    if (key == kSdkDirectoryKey) directory = value;
  });
  if (directory.empty()) throw LaunchError(root + ": no suitable .NET SDK is installed");
  return directory;
}

}  // namespace

std::vector<const char*> expandSdkCommand(std::span<const char* const> argv) {
  std::vector<const char*> words(argv.begin(), argv.end());
  if (argv.size() > 1 && fileNameOf(argv[0]) == "dotnet" && !launchesApplication(argv[1])) {
    if (std::string_view(argv[1]).starts_with("--list-"))
      throw LaunchError(std::string(argv[1]) + " is answered only by " + findDotnetRoot() + "/dotnet");
    [[clang::no_destroy]] static const std::string sdk = sdkDirectory(findDotnetRoot()) + "/dotnet.dll";
    words.insert(words.begin() + 1, sdk.c_str());
  }
  return words;
}

void keepDotnetReachable(const std::string& root) {
  const std::string path = environmentVariable("PATH");
  if (!root.empty() && !path.empty() && dotnetCommandsOnPath().empty() && fileExists(root + "/dotnet")) {
    setenv("PATH", (path + ":" + root).c_str(), /*overwrite=*/1);  // NOLINT(concurrency-mt-unsafe)
  }
}

}  // namespace hearth::host
