#pragma once

#include <fmt/core.h>

#include <stdexcept>

namespace hearth::diagnostics {

// Why an inspection has no answer. The message is printed as it is.
class InspectionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw InspectionError(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace hearth::diagnostics
