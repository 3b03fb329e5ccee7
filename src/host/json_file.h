#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>

namespace hearth::host {

// Keeps members in the order of the file, which is the order of precedence in a deps.json.
using Json = nlohmann::ordered_json;

// Parses the file and hands its root object to `interpret`. Bad syntax, a member that is missing or of the wrong type,
// and a LaunchError from `interpret` all become a LaunchError that names the file.
void readJsonFile(const std::string& path, const std::function<void(const Json&)>& interpret);

// The object or array that is a member of `parent`; an empty one if there is no such member.
const Json& objectMember(const Json& parent, const std::string& name);
const Json& arrayMember(const Json& parent, const std::string& name);

}  // namespace hearth::host
