#pragma once

#include <string>
#include <string_view>
#include <vector>

// Paths as plain strings: std::filesystem splits each path into components, which shows in the start-up time.
namespace hearth::host {

bool fileExists(const std::string& path);
// The absolute path without symbolic links. Empty, with errno set, if there is no such file.
std::string realPath(const std::string& path);
// The sorted names in a directory, hidden ones left out. Empty if it cannot be read.
std::vector<std::string> listDirectory(const std::string& directory);

std::string directoryOf(std::string_view path);
std::string_view fileNameOf(std::string_view path);
std::string_view withoutExtension(std::string_view path);

// The value of an environment variable; empty if it is not set.
std::string environmentVariable(const char* name);

}  // namespace hearth::host
