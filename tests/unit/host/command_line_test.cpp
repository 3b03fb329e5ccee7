#include "host/command_line.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "host/launch_error.h"

namespace hearth::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

CommandLine parse(std::vector<const char*> words) {
  words.insert(words.begin(), "hearth");
  return parseCommandLine(words);
}

TEST(CommandLine, EverythingAfterTheAssemblyBelongsToTheApplication) {
  CommandLine command = parse({"--tier", "baseline", "app.dll", "--help", "--", "", "[a,b]", "--tier=optimized"});
  EXPECT_EQ(command.options.tier, TierPolicy::kBaseline);
  EXPECT_EQ(command.assemblyPath, "app.dll");
  EXPECT_THAT(command.arguments, ElementsAre("--help", "--", "", "[a,b]", "--tier=optimized"));
  EXPECT_THAT(parse({"app.dll", "--version"}).arguments, ElementsAre("--version"));
}

TEST(CommandLine, AFlagOverridesItsVariable) {
  setenv("HEARTH_GC_STRESS", "7", 1);
  EXPECT_EQ(parse({"app.dll"}).options.gcStress, 7U);
  EXPECT_EQ(parse({"--gc-stress=9", "app.dll"}).options.gcStress, 9U);
  setenv("HEARTH_GC_STRESS", "often", 1);
  EXPECT_THAT([] { parse({"app.dll"}); }, ThrowsMessage<LaunchError>(HasSubstr("HEARTH_GC_STRESS: 'often'")));
  unsetenv("HEARTH_GC_STRESS");
}

TEST(CommandLine, HelpListsEveryOption) {
  std::string help = parse({"--help"}).reply;
  for (const OptionDescription& option : optionDescriptions()) {
    EXPECT_THAT(help, HasSubstr(option.flag));
    EXPECT_THAT(help, HasSubstr(option.variable));
  }
  EXPECT_THAT(parse({"--version"}).reply, testing::StartsWith("hearth "));
}

TEST(CommandLine, MistakesAreNamed) {
  EXPECT_THAT([] { parse({}); }, ThrowsMessage<LaunchError>(HasSubstr("Usage")));
  EXPECT_THAT([] { parse({"--fast", "app.dll"}); }, ThrowsMessage<LaunchError>(HasSubstr("unknown option --fast")));
  EXPECT_THAT([] { parse({"--tier", "3", "app.dll"}); }, ThrowsMessage<LaunchError>(HasSubstr("--tier: '3'")));
}

TEST(MethodPattern, MayLeaveOutTheNamespace) {
  EXPECT_TRUE(matchesMethodPattern("Grid::Step", "Life.Grid::Step"));
  EXPECT_TRUE(matchesMethodPattern("Life.*::S*", "Life.Grid::Step"));
  EXPECT_FALSE(matchesMethodPattern("Grid::Step", "Life.BigGrid::Step"));
  EXPECT_FALSE(matchesMethodPattern("", "Life.Grid::Step"));
}

}  // namespace
}  // namespace hearth::host
