#include <unistd.h>

#include <cstdio>

#include "diagnostics/agent.h"
#include "host/dotnet_command.h"
#include "host/entry_assembly.h"
#include "host/heap_limit.h"
#include "host/launch_error.h"
#include "host/planner.h"
#include "host/run.h"
#include "host/subcommands.h"
#include "support/cpu_features.h"
#include "support/trace.h"

namespace hearth::host {
namespace {

int run(std::span<const char* const> argv) {
  LaunchPlan plan;
  try {
    const std::vector<const char*> words = expandSdkCommand(argv);
    argv = words;
    if (const Subcommand* tool = argv.size() > 1 ? findSubcommand(argv[1]) : nullptr) return tool->run(argv.subspan(1));
    CommandLine command = parseCommandLine(argv);
    if (!command.reply.empty()) return fputs(command.reply.c_str(), stdout) < 0;
    options() = command.options;
    if (!cpuFeatures().sse42) throw LaunchError("this processor lacks x86-64-v2 (SSE4.2 and POPCNT)");
    startTracing(options().trace, options().traceFile);
    command.assemblyPath = findEntryAssembly(command.assemblyPath);
    plan = planLaunch(command);
    keepDotnetReachable(plan.dotnetRoot);
    plan.heapLimit = heapLimitOf(plan);
    diagnostics::configure();
  } catch (const std::exception& error) {
    fprintf(stderr, "hearth: %s\n", error.what());
    return 1;
  }
  return runApplication(plan);
}

}  // namespace
}  // namespace hearth::host

int main(int argc, char** argv) {
  const int status = hearth::host::run({argv, static_cast<size_t>(argc)});
  // Background threads may still be running, so no static destructor does.
  fflush(nullptr);
  _exit(status);
}
