#pragma once

#include <span>
#include <string>
#include <string_view>

#include "support/integers.h"

namespace hearth {

enum class TierPolicy : u8 { kDefault, kBaseline, kOptimized };
enum class CpuLevel : u8 { kV2, kV3 };
enum class Switch : u8 { kOff, kOn };

// Every setting of the runtime: X(type, member, variable, flag, default, help). A flag overrides its variable.
// clang-format off
#define HEARTH_OPTIONS(X)                                                                                              \
  X(TierPolicy, tier, "HEARTH_TIER", "--tier", TierPolicy::kDefault,                                                   \
    "default: optimize what is hot; baseline: never optimize; optimized: optimize the application before it runs")     \
  X(u32, callThreshold, "HEARTH_CALL_THRESHOLD", "--call-threshold", 5000,                                             \
    "Calls after which a method is optimized")                                                                         \
  X(u32, loopThreshold, "HEARTH_LOOP_THRESHOLD", "--loop-threshold", 20000,                                            \
    "Loop iterations after which a running method is optimized")                                                       \
  X(CpuLevel, cpuLevel, "HEARTH_CPU_LEVEL", "--cpu-level", CpuLevel::kV3,                                              \
    "The highest x86-64 level to use where the processor has it: v3, or v2 for no AVX, FMA, BMI or LZCNT")             \
  X(Switch, cache, "HEARTH_CACHE", "--cache", Switch::kOn,                                                             \
    "on keeps compiled code between runs; off neither reads nor writes any")                                           \
  X(std::string, cacheDir, "HEARTH_CACHE_DIR", "--cache-dir", "",                                                      \
    "Where the code is kept, if not in $XDG_CACHE_HOME/hearth or ~/.cache/hearth")                                     \
  X(u32, cacheMegabytes, "HEARTH_CACHE_MEGABYTES", "--cache-megabytes", 1024,                                          \
    "The size beyond which the code of the least recently run applications is dropped")                                \
  X(u32, gcStress, "HEARTH_GC_STRESS", "--gc-stress", 0,                                                               \
    "Collect and verify the heap at every Nth allocation; 0 is off")                                                   \
  X(std::string, trace, "HEARTH_TRACE", "--trace", "",                                                                 \
    "Tell on stderr what happens: type-init, type-init-all, load, load-all, jit, jit-optimized, gc, cache or all")     \
  X(std::string, traceFile, "HEARTH_TRACE_FILE", "--trace-file", "",                                                   \
    "Write the trace to this file instead, as trace-event JSON for Perfetto")                                          \
  X(std::string, snapshotOnCrash, "HEARTH_SNAPSHOT_ON_CRASH", "--snapshot-on-crash", "",                               \
    "Save a snapshot for `hearth inspect` in this file on an unhandled exception or FailFast")                         \
  X(u32, inspectable, "HEARTH_INSPECTABLE", "--inspectable", 1,                                                        \
    "0 makes the process refuse `hearth inspect`")                                                                     \
  X(u32, verifyIr, "HEARTH_VERIFY_IR", "--verify-ir", 0,                                                               \
    "1 checks the IR of each method before it is compiled, and aborts if it is malformed")                             \
  X(u32, perfMap, "HEARTH_PERF_MAP", "--perf-map", 0,                                                                  \
    "1 lists generated code in /tmp/perf-PID.map, where perf looks for its names")                                     \
  X(u32, gdbNames, "HEARTH_GDB_NAMES", "--gdb-names", 0,                                                               \
    "1 tells gdb the names of generated code")                                                                         \
  X(std::string, dump, "HEARTH_DUMP", "--dump", "",                                                                    \
    "Print the IR and machine code of the methods that match 'Type::Method' to stderr; * and ? are wildcards")
// clang-format on

struct Options {
#define HEARTH_OPTION_MEMBER(type, member, variable, flag, initial, help) type member = initial;
  HEARTH_OPTIONS(HEARTH_OPTION_MEMBER)
#undef HEARTH_OPTION_MEMBER
};

// The settings of this process. The host fills them in before the runtime starts, and they are only read afterwards.
Options& options();

// One row of the table, in the form that the command line and the help text need.
struct OptionDescription {
  const char* variable;
  const char* flag;
  const char* help;
  std::string (*format)(const Options&);
  // Returns false, and changes nothing, if the text is no value of the option.
  bool (*parse)(Options&, std::string_view text);
};

std::span<const OptionDescription> optionDescriptions();

// Whether a pattern such as `dump` selects a method. The pattern may leave out the namespace.
bool matchesMethodPattern(const std::string& pattern, std::string_view qualifiedName);

}  // namespace hearth
