#include "host/json_file.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "host/launch_error.h"

namespace hearth::host {
namespace {

const Json& memberLike(const Json* empty, const Json& parent, const std::string& name) {
  auto member = parent.find(name);
  if (member == parent.end()) return *empty;
  if (member->type() != empty->type()) throw LaunchError("'" + name + "' must be an " + empty->type_name());
  return *member;
}

// The library's messages start with an identifier in brackets.
std::string withoutIdentifier(std::string_view message) { return std::string(message.substr(message.find("] ") + 2)); }

}  // namespace

void readJsonFile(const std::string& path, const std::function<void(const Json&)>& interpret) {
  std::unique_ptr<FILE, int (*)(FILE*)> file(fopen(path.c_str(), "re"), fclose);
  if (!file) throw LaunchError(path + ": " + strerror(errno));
  try {
    Json root = Json::parse(file.get(), nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    if (!root.is_object()) throw LaunchError("the file must hold a JSON object");
    interpret(root);
  } catch (const Json::parse_error& error) {
    throw LaunchError(path + ": invalid JSON: " + withoutIdentifier(error.what()));
  } catch (const Json::exception& error) {
    throw LaunchError(path + ": " + withoutIdentifier(error.what()));
  } catch (const LaunchError& error) {
    throw LaunchError(path + ": " + error.what());
  }
}

const Json& objectMember(const Json& parent, const std::string& name) {
  static const Json empty = Json::object();
  return memberLike(&empty, parent, name);
}

const Json& arrayMember(const Json& parent, const std::string& name) {
  static const Json empty = Json::array();
  return memberLike(&empty, parent, name);
}

}  // namespace hearth::host
