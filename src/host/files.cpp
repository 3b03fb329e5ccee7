#include "host/files.h"

#include <dirent.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>

namespace hearth::host {

bool fileExists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::string realPath(const std::string& path) {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) ? resolved : "";
}

std::vector<std::string> listDirectory(const std::string& directory) {
  std::vector<std::string> names;
  std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(directory.c_str()), closedir);
  if (!stream) return names;
  while (const dirent* entry = readdir(stream.get())) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string directoryOf(std::string_view path) {
  size_t slash = path.rfind('/');
  return slash == path.npos ? "." : std::string(path.substr(0, slash));
}

std::string_view fileNameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view withoutExtension(std::string_view path) {
  size_t dot = path.find_last_of("./");
  return dot != path.npos && path[dot] == '.' ? path.substr(0, dot) : path;
}

std::string environmentVariable(const char* name) {
  const char* value = getenv(name);
  return value ? value : "";
}

}  // namespace hearth::host
