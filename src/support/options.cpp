#include "support/options.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace hearth {
namespace {

constexpr std::array<std::string_view, 3> namesOf(TierPolicy) { return {"default", "baseline", "optimized"}; }
constexpr std::array<std::string_view, 2> namesOf(CpuLevel) { return {"v2", "v3"}; }
constexpr std::array<std::string_view, 2> namesOf(Switch) { return {"off", "on"}; }

template <typename T>
concept Choice = requires(T value) { namesOf(value); };

std::string formatValue(Choice auto value) { return std::string(namesOf(value)[static_cast<u8>(value)]); }
std::string formatValue(u32 value) { return std::to_string(value); }
std::string formatValue(const std::string& value) { return value; }

template <Choice T>
bool parseValue(T& value, std::string_view text) {
  const auto names = namesOf(value);
  const auto* name = std::ranges::find(names, text);
  if (name == names.end()) return false;
  value = static_cast<T>(name - names.begin());
  return true;
}

bool parseValue(u32& value, std::string_view text) {
  u32 parsed = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), parsed);
  if (error != std::errc() || end != text.end()) return false;
  value = parsed;
  return true;
}

bool parseValue(std::string& value, std::string_view text) {
  value = text;
  return true;
}

#define HEARTH_OPTION_DESCRIPTION(type, member, variable, flag, initial, help)             \
  {variable, flag, help, [](const Options& source) { return formatValue(source.member); }, \
   [](Options& target, std::string_view text) { return parseValue(target.member, text); }},
constexpr OptionDescription kDescriptions[] = {HEARTH_OPTIONS(HEARTH_OPTION_DESCRIPTION)};

}  // namespace

Options& options() {
  [[clang::no_destroy]] static Options instance;
  return instance;
}

std::span<const OptionDescription> optionDescriptions() { return kDescriptions; }

bool matchesMethodPattern(const std::string& pattern, std::string_view qualifiedName) {
  if (pattern.empty()) return false;
  std::string name(qualifiedName);
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0 || fnmatch(("*[.+]" + pattern).c_str(), name.c_str(), 0) == 0;
}

}  // namespace hearth
