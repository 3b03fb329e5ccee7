// The tools that `hearth NAME ...` runs in place of an application.
#pragma once

#include <span>
#include <string_view>

namespace hearth::host {

struct Subcommand {
  const char* name;
  const char* summary;
  // `argv` starts with the name. Returns the exit status, or throws LaunchError.
  int (*run)(std::span<const char* const> argv);
};

std::span<const Subcommand> subcommands();

// Null for any other word.
const Subcommand* findSubcommand(std::string_view name);

}  // namespace hearth::host
