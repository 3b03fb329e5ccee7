#include "diagnostics/native_names.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "diagnostics/failure.h"
#include "diagnostics/gdb_symbols.h"
#include "runtime/code_heap.h"
#include "runtime/code_map.h"
#include "support/options.h"
#include "types/type_names.h"

namespace hearth::diagnostics {
namespace {

constinit int perfMap = -1;

// /tmp is shared, so the file is always one that this process has made.
void createPerfMap() {
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  unlink(path.c_str());
  perfMap = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
  if (perfMap < 0) fail("cannot create {}: {}", path, std::strerror(errno));
}

std::string nameOf(const CodeInfo& code) {
  if (code.method() == nullptr) return "[entry thunks]";
  static constexpr const char* kKinds[] = {"", " loop", " filter"};
  return fmt::format("{} [{}{}]", methodName(code.method()), code.tier() == Tier::Baseline ? "baseline" : "optimized",
                     kKinds[static_cast<u8>(code.kind())]);
}

void announce(const CodeInfo& code) {
  const std::string name = nameOf(code);
  if (options().gdbNames != 0) addGdbSymbol(name, {code.start(), code.size()});
  if (perfMap < 0) return;
  const std::string line = fmt::format("{:x} {:x} {}\n", reinterpret_cast<uintptr_t>(code.start()), code.size(), name);
  std::ignore = write(perfMap, line.data(), line.size());
}

}  // namespace

void startNamingCode() {
  if (options().perfMap != 0) createPerfMap();
  onCodeInstalled = announce;
  onCodeFreed = removeGdbSymbols;
}

}  // namespace hearth::diagnostics
