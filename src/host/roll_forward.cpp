#include "host/roll_forward.h"

#include <strings.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "host/launch_error.h"

namespace hearth::host {
namespace {

constexpr const char* kPolicyNames[] = {"Disable", "LatestPatch", "Minor", "LatestMinor", "Major", "LatestMajor"};

bool isRelease(const Version& version) { return version.prerelease.empty(); }

}  // namespace

RollForward parseRollForward(const std::string& name) {
  std::string known;
  for (const auto& policy : kPolicyNames) {
    if (strcasecmp(policy, name.c_str()) == 0) return static_cast<RollForward>(&policy - kPolicyNames);
    known += (known.empty() ? "" : ", ") + std::string(policy);
  }
  throw LaunchError("'" + name + "' is no roll-forward policy; the policies are " + known);
}

std::string_view rollForwardName(RollForward policy) { return kPolicyNames[static_cast<u8>(policy)]; }

bool FrameworkReference::accepts(const Version& candidate) const {
  if (candidate <= version) return candidate == version;
  switch (rollForward) {
    case RollForward::kDisable: return false;
    case RollForward::kLatestPatch: return applyPatches && candidate.sameMinor(version);
    case RollForward::kMinor:
    case RollForward::kLatestMinor: return candidate.majorNumber() == version.majorNumber();
    case RollForward::kMajor:
    case RollForward::kLatestMajor: return true;
  }
  return false;
}

std::optional<Version> chooseVersion(std::span<const FrameworkReference> references, std::span<const Version> installed,
                                     bool allowPrerelease) {
  std::vector<Version> candidates(installed.begin(), installed.end());
  bool furthest = false;
  bool applyPatches = true;
  for (const FrameworkReference& reference : references) {
    std::erase_if(candidates, [&](const Version& candidate) { return !reference.accepts(candidate); });
    furthest |=
        reference.rollForward == RollForward::kLatestMinor || reference.rollForward == RollForward::kLatestMajor;
    applyPatches &= reference.applyPatches;
    allowPrerelease |= !isRelease(reference.version);
  }
  if (candidates.empty()) return std::nullopt;
  if (!allowPrerelease && std::ranges::any_of(candidates, isRelease)) std::erase_if(candidates, std::not_fn(isRelease));

  if (furthest) return std::ranges::max(candidates);
  Version nearest = std::ranges::min(candidates);
  if (!applyPatches || !isRelease(nearest)) return nearest;
  std::erase_if(candidates, [&](const Version& candidate) { return !candidate.sameMinor(nearest); });
  return std::ranges::max(candidates);
}

}  // namespace hearth::host
