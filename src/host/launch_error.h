#pragma once

#include <stdexcept>

namespace hearth::host {

// Why an application cannot start. The message names the file and the cause, and is printed as it is.
class LaunchError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace hearth::host
