// How much has been compiled, for System.Runtime.JitInfo.
#pragma once

#include <atomic>
#include <chrono>

#include "support/integers.h"

namespace hearth {

struct CompilationTotals {
  std::atomic<i64> methods = 0;
  std::atomic<i64> ilBytes = 0;
  std::atomic<i64> nanoseconds = 0;
};

inline constinit CompilationTotals processCompilationTotals;
inline constinit thread_local CompilationTotals threadCompilationTotals;

inline void countCompilation(u32 ilBytes, std::chrono::nanoseconds time) {
  for (CompilationTotals* totals : {&processCompilationTotals, &threadCompilationTotals}) {
    totals->methods.fetch_add(1, std::memory_order_relaxed);
    totals->ilBytes.fetch_add(ilBytes, std::memory_order_relaxed);
    totals->nanoseconds.fetch_add(time.count(), std::memory_order_relaxed);
  }
}

}  // namespace hearth
