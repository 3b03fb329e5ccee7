#include "host/roll_forward.h"

#include <gtest/gtest.h>

#include <vector>

#include "host/launch_error.h"

namespace hearth::host {
namespace {

Version version(const char* text) { return Version::parse(text).value(); }

FrameworkReference reference(const char* text, const char* policy) {
  return {"Framework", version(text), parseRollForward(policy), true, "app.runtimeconfig.json"};
}

std::string choose(const std::vector<FrameworkReference>& references, bool allowPrerelease = false) {
  std::vector<Version> installed;
  for (const char* text : {"2.0.1", "2.0.10", "2.1.0", "2.1.3", "2.2.0", "3.0.0", "3.0.2", "3.1.0", "4.0.0-rc.2"}) {
    installed.push_back(version(text));
  }
  std::optional<Version> chosen = chooseVersion(references, installed, allowPrerelease);
  return chosen ? chosen->text : "none";
}

TEST(Version, OrdersByNumbersThenPrerelease) {
  EXPECT_LT(version("10.0.2"), version("10.0.12"));
  EXPECT_LT(version("10.0.0-rc.2"), version("10.0.0-rc.10"));
  EXPECT_LT(version("10.0.0-rc.10"), version("10.0.0"));
  EXPECT_EQ(version("10.0.0+abc"), version("10.0.0"));
  for (const char* bad : {"", "ten", "10.", "10.0.x", "1.2.3.4.5"}) EXPECT_FALSE(Version::parse(bad)) << bad;
}

TEST(RollForward, EachPolicyReachesAsFarAsItSays) {
  EXPECT_EQ(choose({reference("2.0.1", "Disable")}), "2.0.1");
  EXPECT_EQ(choose({reference("2.0.0", "Disable")}), "none");
  EXPECT_EQ(choose({reference("2.0.0", "LatestPatch")}), "2.0.10");
  EXPECT_EQ(choose({reference("2.0.11", "LatestPatch")}), "none");
  EXPECT_EQ(choose({reference("2.0.11", "Minor")}), "2.1.3");
  EXPECT_EQ(choose({reference("2.3.0", "Minor")}), "none");
  EXPECT_EQ(choose({reference("2.0.0", "LatestMinor")}), "2.2.0");
  EXPECT_EQ(choose({reference("2.3.0", "major")}), "3.0.2");
  EXPECT_EQ(choose({reference("2.0.0", "LatestMajor")}), "3.1.0");
  EXPECT_THROW(parseRollForward("Sideways"), LaunchError);
}

TEST(RollForward, PrereleasesAreALastResort) {
  EXPECT_EQ(choose({reference("3.2.0", "Major")}), "4.0.0-rc.2");
  EXPECT_EQ(choose({reference("2.0.0", "LatestMajor")}, true), "4.0.0-rc.2");
}

TEST(RollForward, TheVersionSuitsEveryReference) {
  EXPECT_EQ(choose({reference("2.0.0", "LatestMajor"), reference("2.1.0", "LatestPatch")}), "2.1.3");
  EXPECT_EQ(choose({reference("2.0.0", "Minor"), reference("3.0.0", "Minor")}), "none");
}

}  // namespace
}  // namespace hearth::host
