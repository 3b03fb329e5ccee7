#include "host/subcommands.h"

#include <initializer_list>

namespace hearth::host {
namespace {

constexpr std::initializer_list<Subcommand> kSubcommands = {};

}  // namespace

std::span<const Subcommand> subcommands() { return kSubcommands; }

const Subcommand* findSubcommand(std::string_view name) {
  for (const Subcommand& subcommand : kSubcommands) {
    if (subcommand.name == name) return &subcommand;
  }
  return nullptr;
}

}  // namespace hearth::host
