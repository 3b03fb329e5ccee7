#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "host/version.h"

namespace hearth::host {

enum class RollForward : u8 { kDisable, kLatestPatch, kMinor, kLatestMinor, kMajor, kLatestMajor };

// Ignores case. Throws a LaunchError that lists the policies.
RollForward parseRollForward(const std::string& name);
std::string_view rollForwardName(RollForward policy);

// One runtimeconfig.json's request for a framework.
struct FrameworkReference {
  std::string name;
  Version version;
  RollForward rollForward = RollForward::kMinor;
  bool applyPatches = true;
  std::string requestedBy;

  bool accepts(const Version& candidate) const;
};

// The version that dotnet picks for all these references to one framework: the nearest minor version that they accept
// (the furthest, under a Latest policy), at its latest patch. A prerelease is taken only for want of a release, unless
// one is referenced or `allowPrerelease` is set.
std::optional<Version> chooseVersion(std::span<const FrameworkReference> references, std::span<const Version> installed,
                                     bool allowPrerelease);

}  // namespace hearth::host
