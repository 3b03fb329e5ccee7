#include "host/version.h"

#include <charconv>
#include <cstring>

namespace hearth::host {

std::optional<Version> Version::parse(std::string_view text) {
  Version version;
  version.text = text;
  text = text.substr(0, text.find('+'));
  if (size_t dash = text.find('-'); dash != text.npos) {
    version.prerelease = text.substr(dash + 1);
    text = text.substr(0, dash);
  }
  const char* cursor = text.begin();
  for (u32& number : version.numbers) {
    auto [end, error] = std::from_chars(cursor, text.end(), number);
    if (error != std::errc()) break;
    if (end == text.end()) return version;
    if (*end != '.') break;
    cursor = end + 1;
  }
  return std::nullopt;
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  if (numbers != other.numbers) return numbers <=> other.numbers;
  // A release follows its prereleases.
  if (prerelease.empty() || other.prerelease.empty()) return prerelease.empty() <=> other.prerelease.empty();
  return strverscmp(prerelease.c_str(), other.prerelease.c_str()) <=> 0;
}

}  // namespace hearth::host
