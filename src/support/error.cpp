#include "support/error.h"

#include <cstdio>
#include <cstdlib>

namespace hearth {

ExceptionClassName exceptionClassName(ErrorKind kind) {
  static constexpr ExceptionClassName kNames[] = {
#define HEARTH_ERROR_KIND(kind, nameSpace) {nameSpace, #kind "Exception"},
      HEARTH_ERROR_KINDS(HEARTH_ERROR_KIND)
#undef HEARTH_ERROR_KIND
  };
  return kNames[static_cast<size_t>(kind)];
}

void raise(ErrorKind kind) { throw Error(kind); }

void detail::raise(ErrorKind kind, std::string_view subject, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, fmt::vformat(format, args), std::string(subject));
}

void detail::fatal(fmt::string_view format, fmt::format_args args) noexcept {
  std::fprintf(stderr, "hearth: fatal error: %s\n", fmt::vformat(format, args).c_str());
  std::abort();
}

}  // namespace hearth
