#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "support/integers.h"

namespace hearth::host {

// A semantic version such as 10.0.0-rc.2, or an assembly version of up to four numbers.
struct Version {
  std::array<u32, 4> numbers{};
  std::string prerelease;
  std::string text;

  static std::optional<Version> parse(std::string_view text);

  u32 majorNumber() const { return numbers[0]; }
  bool sameMinor(const Version& other) const {
    return numbers[0] == other.numbers[0] && numbers[1] == other.numbers[1];
  }

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return (*this <=> other) == 0; }
};

}  // namespace hearth::host
