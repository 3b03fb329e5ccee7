#include <unistd.h>

#include <cstdio>
#include <exception>

#include "host/dotnet_command.h"
#include "host/launch.h"
#include "host/subcommands.h"

namespace hearth::host {
namespace {

int run(std::span<const char* const> argv) {
  try {
    const std::vector<const char*> words = expandSdkCommand(argv);
    argv = words;
    if (const Subcommand* tool = argv.size() > 1 ? findSubcommand(argv[1]) : nullptr) return tool->run(argv.subspan(1));
    return launch(argv);
  } catch (const std::exception& error) {
    fprintf(stderr, "hearth: %s\n", error.what());
    return 1;
  }
}

}  // namespace
}  // namespace hearth::host

int main(int argc, char** argv) {
  const int status = hearth::host::run({argv, static_cast<size_t>(argc)});
  // Background threads may still be running, so no static destructor does.
  fflush(nullptr);
  _exit(status);
}
