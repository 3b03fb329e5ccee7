#include "host/launch.h"

#include <cstdio>

#include "diagnostics/agent.h"
#include "host/dotnet_command.h"
#include "host/entry_assembly.h"
#include "host/heap_limit.h"
#include "host/launch_error.h"
#include "host/planner.h"
#include "host/run.h"
#include "support/cpu_features.h"
#include "support/trace.h"

namespace hearth::host {

int launch(std::span<const char* const> argv, void (*beforeStart)()) {
  CommandLine command = parseCommandLine(argv);
  if (!command.reply.empty()) return fputs(command.reply.c_str(), stdout) < 0;
  options() = command.options;
  if (!cpuFeatures().sse42) throw LaunchError("this processor lacks x86-64-v2 (SSE4.2 and POPCNT)");
  if (beforeStart != nullptr) beforeStart();
  startTracing(options().trace, options().traceFile);
  command.assemblyPath = findEntryAssembly(command.assemblyPath);
  LaunchPlan plan = planLaunch(command);
  keepDotnetReachable(plan.dotnetRoot);
  plan.heapLimit = heapLimitOf(plan);
  diagnostics::configure();
  return runApplication(plan);
}

}  // namespace hearth::host
