#include "host/subcommands.h"

#include "host/cache_commands.h"
#include "host/inspect.h"

namespace hearth::host {
namespace {

constexpr Subcommand kSubcommands[] = {
    {"warm", "Run an application, then optimize its code into the cache", warm},
    {"cache", "Show (info) or empty (clear) the code cache", manageCache},
    {"inspect", "Look into a running process, a snapshot or an assembly", runInspect},
};

}  // namespace

std::span<const Subcommand> subcommands() { return kSubcommands; }

const Subcommand* findSubcommand(std::string_view name) {
  for (const Subcommand& subcommand : kSubcommands) {
    if (subcommand.name == name) return &subcommand;
  }
  return nullptr;
}

}  // namespace hearth::host
