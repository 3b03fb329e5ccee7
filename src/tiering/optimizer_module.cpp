#include "tiering/optimizer_module.h"

#include <dlfcn.h>

#include <filesystem>

#include "gc/mutator.h"
#include "optimizer/host_environment.h"
#include "support/error.h"

namespace hearth {
namespace {

optimizer::Optimizer* create() {
  void* module = dlopen(optimizerPath().c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* factory = module != nullptr ? dlsym(module, "hearthCreateOptimizer") : nullptr;
  if (factory == nullptr) fatal("cannot load the optimizer: {}", dlerror());  // NOLINT(concurrency-mt-unsafe)
  const optimizer::Environment environment = optimizer::hostEnvironment();
  return reinterpret_cast<decltype(&hearthCreateOptimizer)>(factory)(&environment);
}

}  // namespace

std::string optimizerPath() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/libhearth-optimizer.so";
}

optimizer::Optimizer& loadOptimizer() {
  const gc::SafeRegion safe;
  static optimizer::Optimizer* const instance = create();
  return *instance;
}

}  // namespace hearth
