#include "host/runtime_config.h"

#include "host/json_file.h"
#include "host/launch_error.h"

namespace hearth::host {
namespace {

// These settings may stand among the runtime options, and again in a single reference.
void readPolicy(const Json& settings, FrameworkReference& reference) {
  if (auto legacy = settings.find("rollForwardOnNoCandidateFx"); legacy != settings.end()) {
    int reach = legacy->get<int>();
    reference.rollForward = reach == 0   ? RollForward::kLatestPatch
                            : reach == 1 ? RollForward::kMinor
                                         : RollForward::kMajor;
  }
  if (auto policy = settings.find("rollForward"); policy != settings.end()) {
    reference.rollForward = parseRollForward(policy->get<std::string>());
  }
  reference.applyPatches = settings.value("applyPatches", reference.applyPatches);
}

FrameworkReference readReference(const Json& entry, FrameworkReference reference) {
  reference.name = entry.at("name").get<std::string>();
  auto text = entry.at("version").get<std::string>();
  std::optional<Version> version = Version::parse(text);
  if (!version) throw LaunchError("the version of " + reference.name + ", '" + text + "', is not of the form 10.0.0");
  reference.version = *version;
  readPolicy(entry, reference);
  return reference;
}

}  // namespace

RuntimeConfig RuntimeConfig::read(const std::string& path) {
  RuntimeConfig config;
  readJsonFile(path, [&](const Json& root) {
    const Json& options = objectMember(root, "runtimeOptions");
    FrameworkReference defaults;
    defaults.requestedBy = path;
    readPolicy(options, defaults);

    if (const Json& entry = objectMember(options, "framework"); !entry.empty()) {
      config.frameworks.push_back(readReference(entry, defaults));
    }
    for (const Json& entry : arrayMember(options, "frameworks")) {
      config.frameworks.push_back(readReference(entry, defaults));
    }
    for (const Json& entry : arrayMember(options, "includedFrameworks")) {
      config.includedFrameworks.push_back(readReference(entry, defaults));
    }
    for (const auto& [name, value] : objectMember(options, "configProperties").items()) {
      config.properties.emplace_back(name, value.is_string() ? value.get<std::string>() : value.dump());
    }
    for (const Json& directory : options.value("additionalProbingPaths", Json::array())) {
      config.probingPaths.push_back(directory.get<std::string>());
    }
  });
  return config;
}

}  // namespace hearth::host
