#include "gc/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>

namespace hearth::gc {
namespace {

constexpr std::string_view kGroupRoot = "/sys/fs/cgroup";

// The start of a file of the kernel, or empty text.
std::string readKernelFile(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  char buffer[4096];
  const ssize_t length = read(file, buffer, sizeof(buffer));
  close(file);
  return {buffer, static_cast<size_t>(std::max<ssize_t>(length, 0))};
}

// The number that follows `label` and any spaces. There is none for "max" and "-1", which mean no limit.
std::optional<u64> numberAfter(std::string_view text, std::string_view label = {}) {
  const size_t start = text.find(label);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(std::min(text.find_first_not_of(' ', start + label.size()), text.size()));
  u64 value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return std::nullopt;
  return value;
}

// The folder of the process's control group. With version 1, a container sees its own group at the root.
const std::string& groupFolder() {
  [[clang::no_destroy]] static const std::string kFolder = [] {
    constexpr std::string_view kUnified = "0::";
    const std::string groups = readKernelFile("/proc/self/cgroup");
    const std::string path =
        groups.starts_with(kUnified) ? groups.substr(0, groups.find('\n')).substr(kUnified.size()) : "";
    return std::string(kGroupRoot) + (path == "/" ? "" : path);
  }();
  return kFolder;
}

// The least that `limitIn` finds in the process's group and the groups around it.
template <typename Read>
std::optional<u64> tightestLimit(Read limitIn) {
  std::optional<u64> tightest;
  for (std::string folder = groupFolder(); folder.size() >= kGroupRoot.size(); folder.resize(folder.rfind('/'))) {
    if (const std::optional<u64> limit = limitIn(folder)) tightest = std::min(*limit, tightest.value_or(*limit));
  }
  return tightest;
}

std::optional<u64> memoryFigure(const std::string& folder, const char* version2, const char* version1) {
  const std::string text = readKernelFile(folder + "/" + version2);
  return numberAfter(text.empty() ? readKernelFile(folder + "/memory/" + version1) : text);
}

std::optional<u64> processorQuota(const std::string& folder) {
  const std::string both = readKernelFile(folder + "/cpu.max");
  const auto quota = numberAfter(both.empty() ? readKernelFile(folder + "/cpu/cpu.cfs_quota_us") : both);
  if (!quota) return std::nullopt;
  const auto period =
      both.empty() ? numberAfter(readKernelFile(folder + "/cpu/cpu.cfs_period_us")) : numberAfter(both, " ");
  if (period.value_or(0) == 0) return std::nullopt;
  return (*quota + *period - 1) / *period;
}

}  // namespace

u64 physicalMemory() { return static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(sysconf(_SC_PAGESIZE)); }

std::optional<u64> containerMemoryLimit() {
  const std::optional<u64> limit = tightestLimit(
      [](const std::string& folder) { return memoryFigure(folder, "memory.max", "memory.limit_in_bytes"); });
  return limit && *limit < physicalMemory() ? limit : std::nullopt;
}

u64 addressSpaceLimit() {
  rlimit limit = {};
  return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

u32 processorCount() {
  cpu_set_t allowed;
  const u64 count =
      sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
  return static_cast<u32>(std::clamp<u64>(tightestLimit(processorQuota).value_or(count), 1, count));
}

u64 memoryLoad() {
  if (containerMemoryLimit()) {
    if (const auto used = memoryFigure(groupFolder(), "memory.current", "memory.usage_in_bytes")) return *used;
  }
  const u64 available = numberAfter(readKernelFile("/proc/meminfo"), "MemAvailable:").value_or(0) * 1024;
  return physicalMemory() - std::min(available, physicalMemory());
}

}  // namespace hearth::gc
