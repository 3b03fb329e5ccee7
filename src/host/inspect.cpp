#include "host/inspect.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>

#include "diagnostics/commands/commands.h"
#include "host/files.h"
#include "host/launch_error.h"
#include "host/planner.h"
#include "runtime/entry_points.h"
#include "types/load_context.h"

namespace hearth::host {
namespace {

using namespace diagnostics;

struct Command {
  const char* name;
  const char* operand;  // or null
  void (*run)(Target&, const Arguments&);
  const char* summary;
  const char* allMeans = nullptr;
  bool draws = false;

  bool takesAssembly() const { return run == dumpMethodTable || run == dumpClass; }
};

constexpr Command kCommands[] = {
    {"dumpheap", nullptr, dumpHeap, "The objects, or with --stat their count and bytes by type"},
    {"dumpobj", "ADDRESS", dumpObject, "An object's header word, MethodTable and fields",
     "Do not shorten strings and arrays", true},
    {"gcroot", "ADDRESS", showRoots, "What keeps an object alive", "Every root, and every step of long paths", true},
    {"dumpmt", "TYPE", dumpMethodTable, "A MethodTable: base size, parent, interfaces and slots", nullptr, true},
    {"dumpclass", "TYPE", dumpClass, "An EEClass: fields, padding, who shares it, and statics",
     "Do not shorten strings and arrays"},
    {"syncblk", nullptr, showLocks, "The held locks, with owners and waiters"},
    {"clrstack", nullptr, showStacks, "Each thread's name and managed stack"},
    {"eeheap", nullptr, showHeaps, "The GC heap, and the heaps of each load context"},
    {"typeinit", nullptr, showInitializers, "How each type initializer ran",
     "Those of the framework and of lambdas too"},
    {"deadlocks", nullptr, showDeadlocks, "Threads that wait for each other", nullptr, true},
    {"snapshot", "FILE", saveSnapshot, "Save all that these commands need"},
};

std::string help() {
  std::string text =
      "Usage: hearth inspect TARGET COMMAND [OPTIONS]\n\n"
      "TARGET is the id of a running Hearth process, a snapshot file, or (for dumpmt and dumpclass) an assembly.\n\n"
      "Commands:\n";
  for (const Command& command : kCommands) {
    const std::string usage = fmt::format("{} {}", command.name, command.operand != nullptr ? command.operand : "");
    text += fmt::format("  {:<17}{}\n", usage, command.summary);
  }
  return text +
         "\nEvery command takes --json, and dumpobj, gcroot, dumpmt and deadlocks take --dot.\n"
         "A TYPE is a whole name, such as 'System.Collections.Generic.List<int>', or the address of a MethodTable.\n"
         "`hearth inspect COMMAND --help` lists a command's options.\n";
}

const Command* findCommand(std::string_view name) {
  const auto* found = std::ranges::find(kCommands, name, &Command::name);
  return found != std::end(kCommands) ? found : nullptr;
}

void declareOptions(CLI::App& app, const Command& command, std::string& target, Arguments& arguments) {
  const auto isNamed = [](const std::string& word) { return word.empty() ? "it is empty" : ""; };
  app.add_option("TARGET", target, "A process id or a file")->required()->check(isNamed);
  if (command.operand != nullptr) app.add_option(command.operand, arguments.operand)->required()->check(isNamed);
  CLI::Option* json = app.add_flag_callback("--json", [&] { arguments.format = Format::Json; }, "Print JSON");
  if (command.draws) {
    app.add_flag_callback("--dot", [&] { arguments.format = Format::Dot; }, "Print a Graphviz picture")->excludes(json);
  }
  if (command.allMeans != nullptr) app.add_flag("--all", arguments.showsAll, command.allMeans);
  if (command.run != dumpHeap) return;
  app.add_flag("--stat", arguments.showsTotals, "Count and bytes by type");
  app.add_option("--type", arguments.operand, "Only the type with this whole name, or this MethodTable")
      ->check(isNamed);
  app.add_flag("--live", arguments.showsOnlyLive, "Leave out the objects that the next full collection would free");
}

bool isAssembly(const std::string& path) {
  const std::optional<MappedFile> file = MappedFile::open(path);
  return file && file->bytes().size() >= 2 && std::memcmp(file->bytes().data(), "MZ", 2) == 0;
}

std::unique_ptr<Target> loadAssembly(const std::string& path) {
  const LaunchPlan plan = planInspection(realPath(path));
  installPrestub();
  LoadContext::initialize(plan.assemblies);
  std::vector<std::string> others;
  for (const auto& [name, file] : plan.assemblies) others.push_back(file);
  std::ranges::sort(others);
  std::erase(others, plan.coreLibPath);
  std::erase(others, plan.assemblyPath);
  others.insert(others.begin(), plan.coreLibPath);
  return openAssembly(plan.assemblyPath, std::move(others));
}

std::unique_ptr<Target> openTarget(const std::string& name, const Command& command) {
  int processId = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), processId);
  if (!name.empty() && end == name.data() + name.size()) {
    if (error != std::errc()) throw LaunchError("there is no process " + name);
    return openProcess(processId);
  }
  if (!isAssembly(name)) return openSnapshot(name);
  if (command.takesAssembly()) return loadAssembly(name);
  throw LaunchError(fmt::format(
      "{} is an assembly, which serves dumpmt and dumpclass; {} needs a process or a snapshot", name, command.name));
}

// The command is the second word that is no option, or the only one.
std::vector<const char*>::iterator locateCommand(std::vector<const char*>& words) {
  const auto isOperand = [](const char* word) { return word[0] != '-'; };
  const auto first = std::find_if(words.begin() + 1, words.end(), isOperand);
  const auto second = first != words.end() ? std::find_if(first + 1, words.end(), isOperand) : first;
  if (second != words.end() && findCommand(*second) != nullptr) return second;
  return first != words.end() && findCommand(*first) != nullptr ? first : second;
}

}  // namespace

int runInspect(std::span<const char* const> argv) {
  std::vector<const char*> words(argv.begin(), argv.end());
  const auto word = locateCommand(words);
  if (word == words.end()) {
    const auto asksForHelp = [](std::string_view each) { return each == "--help" || each == "-h"; };
    if (std::ranges::any_of(words, asksForHelp)) return std::fputs(help().c_str(), stdout) < 0;
    throw LaunchError("inspect needs a target and a command\n" + help());
  }
  const Command* command = findCommand(*word);
  if (command == nullptr) throw LaunchError(fmt::format("there is no command '{}'\n{}", *word, help()));
  words.erase(word);

  CLI::App app(command->summary, fmt::format("hearth inspect {}", command->name));
  std::string target;
  Arguments arguments;
  declareOptions(app, *command, target, arguments);
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::CallForHelp&) {
    return std::fputs(app.help().c_str(), stdout) < 0;
  } catch (const CLI::ParseError& error) {
    throw LaunchError(fmt::format("{}; see hearth inspect {} --help", error.what(), command->name));
  }
  command->run(*openTarget(target, *command), arguments);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw LaunchError(fmt::format("cannot write the answer: {}", std::strerror(errno)));
  }
  return 0;
}

}  // namespace hearth::host
