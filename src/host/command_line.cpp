#include "host/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <fmt/core.h>
#include "host/files.h"
#include "host/launch_error.h"
#include "host/subcommands.h"

namespace hearth::host {
namespace {

constexpr const char* kUsage = "Usage: hearth [OPTIONS] APP.dll [ARGUMENTS...]";

class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App*, std::string) const override { return std::string(kUsage) + "\n"; }
};

std::string helpFooter() {
  std::string text = "Tools, each with a --help of its own:\n";
  for (const Subcommand& tool : subcommands()) text += fmt::format("  hearth {:<21}{}\n", tool.name, tool.summary);
  return text + "\n.NET is found through DOTNET_ROOT, then `dotnet` on PATH, then the usual install locations.";
}

void setOption(const OptionDescription& option, Options& options, const std::string& source, const std::string& text) {
  if (!option.parse(options, text)) throw LaunchError(source + ": '" + text + "' is not a valid value. " + option.help);
}

void setRollForward(CommandLine& command, const std::string& source, const std::string& text) {
  try {
    command.rollForward = parseRollForward(text);
  } catch (const LaunchError& error) {
    throw LaunchError(source + ": " + error.what());
  }
}

void readEnvironment(CommandLine& command) {
  for (const OptionDescription& option : optionDescriptions()) {
    std::string text = environmentVariable(option.variable);
    if (!text.empty()) setOption(option, command.options, option.variable, text);
  }
  std::string policy = environmentVariable("DOTNET_ROLL_FORWARD");
  if (!policy.empty()) setRollForward(command, "DOTNET_ROLL_FORWARD", policy);
}

void declareFlags(CLI::App& app, CommandLine& command) {
  app.set_version_flag("--version", "hearth " HEARTH_VERSION);
  app.add_option("--runtimeconfig", command.runtimeConfigPath, "Use this file for APP.runtimeconfig.json")
      ->type_name("FILE");
  app.add_option("--depsfile", command.depsPath, "Use this file for APP.deps.json")->type_name("FILE");
  app.add_option("--additionalprobingpath", command.probingPaths, "Also look for packages in this directory")
      ->type_name("DIRECTORY")
      ->allow_extra_args(false);
  app.add_option_function<std::string>(
         "--roll-forward", [&](const std::string& text) { setRollForward(command, "--roll-forward", text); },
         "Which later framework versions may serve, as for dotnet [DOTNET_ROLL_FORWARD]")
      ->type_name("POLICY");
  for (const OptionDescription& option : optionDescriptions()) {
    app.add_option_function<std::string>(
           option.flag, [&](const std::string& text) { setOption(option, command.options, option.flag, text); },
           std::string(option.help) + " [" + option.variable + "]")
        ->type_name("VALUE")
        ->default_str(option.format(Options()));
  }
}

// Returns the words from the assembly's path on.
std::vector<std::string> parseFlags(std::span<const char* const> argv, CommandLine& command) {
  CLI::App app("Runs a .NET 10 application.", "hearth");
  app.formatter(std::make_shared<HelpFormatter>());
  app.footer(helpFooter());
  app.prefix_command();
  declareFlags(app, command);
  try {
    app.parse(static_cast<int>(argv.size()), argv.data());
  } catch (const CLI::CallForHelp&) {
    command.reply = app.help();
  } catch (const CLI::CallForVersion& version) {
    command.reply = std::string(version.what()) + "\n";
  } catch (const CLI::ParseError& error) {
    throw LaunchError(std::string(error.what()) + "; see hearth --help");
  }
  std::vector<std::string> words = app.remaining();
  if (words.empty() || !words.front().starts_with('-')) return words;
  if (words.front() != "--") throw LaunchError("unknown option " + words.front() + "; see hearth --help");
  return {words.begin() + 1, words.end()};
}

}  // namespace

Options optionsFromEnvironment() {
  CommandLine command;
  readEnvironment(command);
  return command.options;
}

CommandLine parseCommandLine(std::span<const char* const> argv) {
  CommandLine command;
  readEnvironment(command);
  // Programs start `exec` on the host that runs them.
  if (argv.size() > 1 && argv[1] == std::string_view("exec")) argv = argv.subspan(1);
  bool hasFlags = argv.size() > 1 && argv[1][0] == '-';
  std::vector<std::string> words =
      hasFlags ? parseFlags(argv, command) : std::vector<std::string>(argv.begin() + 1, argv.end());
  if (!command.reply.empty()) return command;
  if (words.empty()) throw LaunchError(std::string("no application was given; see hearth --help\n") + kUsage);
  command.assemblyPath = words.front();
  command.arguments.assign(words.begin() + 1, words.end());
  return command;
}

}  // namespace hearth::host
