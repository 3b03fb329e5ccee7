// `exit` runs the handlers of native libraries while Hearth's threads go on, so it must not destroy the statics of the
// runtime or of LLVM. This definition takes precedence over the C library's, and passes on all registrations but those.
#include <dlfcn.h>
#include <link.h>

#include <string_view>

#include "host/files.h"

namespace hearth::host {
namespace {

bool isPartOfRuntime(void* address) {
  dl_find_object object;
  if (address == nullptr || _dl_find_object(address, &object) != 0) return false;
  // The executable has no name.
  const std::string_view name = fileNameOf(object.dlfo_link_map->l_name);
  return name.empty() || name == "libhearth-optimizer.so" || name.starts_with("libLLVM");
}

}  // namespace
}  // namespace hearth::host

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __cxa_atexit(void (*handler)(void*), void* argument, void* library) noexcept {
  if (hearth::host::isPartOfRuntime(library)) return 0;
  static const auto next = reinterpret_cast<decltype(&__cxa_atexit)>(dlsym(RTLD_NEXT, "__cxa_atexit"));
  return next(handler, argument, library);
}
