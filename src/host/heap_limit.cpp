#include "host/heap_limit.h"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>
#include <string>
#include <string_view>

#include "gc/machine.h"
#include "host/launch_error.h"

namespace hearth::host {
namespace {

constexpr u64 kSmallestLimit = u64{1} << 20;
constexpr int kDecimal = 10;
constexpr int kHexadecimal = 16;

u64 parseNumber(std::string_view name, std::string_view text, int base) {
  std::string_view digits = text;
  if (digits.starts_with("0x") || digits.starts_with("0X")) {
    digits.remove_prefix(2);
    base = kHexadecimal;
  }
  u64 value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error == std::errc() && end == digits.end()) return value;
  throw LaunchError(
      fmt::format("{} is '{}', which is not a {} number", name, text, base == kDecimal ? "decimal" : "hexadecimal"));
}

// As on dotnet, a variable is hexadecimal, and comes before the runtimeconfig. 0 means that it is not set.
u64 setting(const LaunchPlan& plan, const std::string& name) {
  for (const std::string& variable : {"DOTNET_GC" + name, "COMPlus_GC" + name}) {
    const char* text = std::getenv(variable.c_str());
    if (text != nullptr && *text != 0) return parseNumber(variable, text, kHexadecimal);
  }
  for (const auto& [property, text] : plan.properties) {
    if (property.ends_with(name) && (property == "System.GC." + name || property == "GC" + name)) {
      return parseNumber(property, text, kDecimal);
    }
  }
  return 0;
}

// There is one heap here, so it gets the sum of what dotnet's three would.
u64 limitIn(const LaunchPlan& plan, const std::string& unit) {
  u64 sum = 0;
  for (const char* part : {"SOH", "LOH", "POH"}) sum += setting(plan, "HeapHardLimit" + (part + unit));
  return sum != 0 ? sum : setting(plan, "HeapHardLimit" + unit);
}

}  // namespace

u64 heapLimitOf(const LaunchPlan& plan) {
  u64 bytes = limitIn(plan, "");
  if (const u64 percent = bytes == 0 ? limitIn(plan, "Percent") : 0; percent != 0 && percent < 100) {
    bytes = gc::containerMemoryLimit().value_or(gc::physicalMemory()) * percent / 100;
  }
  if (bytes != 0 && bytes < kSmallestLimit) {
    throw LaunchError(
        fmt::format("GCHeapHardLimit is {} bytes, and the heap needs at least {}", bytes, kSmallestLimit));
  }
  return bytes;
}

}  // namespace hearth::host
