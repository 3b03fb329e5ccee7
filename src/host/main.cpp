#include <unistd.h>

#include <cstdio>

#include "host/entry_assembly.h"
#include "host/launch_error.h"
#include "host/planner.h"
#include "host/run.h"

int main(int argc, char** argv) {
  using namespace hearth;
  LaunchPlan plan;
  try {
    host::CommandLine command = host::parseCommandLine({argv, static_cast<size_t>(argc)});
    if (!command.reply.empty()) return fputs(command.reply.c_str(), stdout) < 0;
    options() = command.options;
    command.assemblyPath = host::findEntryAssembly(command.assemblyPath);
    plan = host::planLaunch(command);
  } catch (const host::LaunchError& error) {
    fprintf(stderr, "hearth: %s\n", error.what());
    return 1;
  }
  int status = runApplication(plan);
  // Background threads may still be running, so no static destructor does.
  fflush(nullptr);
  _exit(status);
}
