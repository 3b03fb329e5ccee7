#include "runtime/perf_map.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "runtime/code_map.h"
#include "support/error.h"
#include "support/options.h"
#include "types/type_names.h"

namespace hearth {
namespace {

// /tmp is shared, so the file is always one that this process has made.
int createMap() {
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  unlink(path.c_str());
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
  if (file < 0) fmt::print(stderr, "hearth: cannot create {}: {}\n", path, std::strerror(errno));
  return file;
}

std::string nameOf(const CodeInfo& code) {
  if (code.method() == nullptr) return "[entry thunks]";
  static constexpr const char* kKinds[] = {"", " loop", " filter"};
  return fmt::format("{} [{}{}]", methodName(code.method()), code.tier() == Tier::Baseline ? "baseline" : "optimized",
                     kKinds[static_cast<u8>(code.kind())]);
}

}  // namespace

void addToPerfMap(const CodeInfo& code) {
  if (options().perfMap == 0) return;
  static const int file = createMap();
  if (file < 0) return;
  const std::string line =
      fmt::format("{:x} {:x} {}\n", reinterpret_cast<uintptr_t>(code.start()), code.size(), nameOf(code));
  [[maybe_unused]] const ssize_t written = write(file, line.data(), line.size());
}

}  // namespace hearth
