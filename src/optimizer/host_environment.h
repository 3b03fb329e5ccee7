// The `Environment` of this process. It is inline so that it becomes part of the executable, not of the module:
// generated code can reach only the executable's functions.
#pragma once

#include <cstring>

#include "gc/allocator.h"
#include "gc/barrier.h"
#include "optimizer/environment.h"
#include "runtime/allocation.h"
#include "runtime/boundary.h"
#include "runtime/code_support.h"

namespace hearth::optimizer {

inline void* moveMemory(void* to, const void* from, size_t bytes) noexcept { return std::memmove(to, from, bytes); }
inline void* fillMemory(void* to, int byte, size_t bytes) noexcept { return std::memset(to, byte, bytes); }

inline Environment hostEnvironment() {
  const auto* threadPointer = static_cast<const char*>(__builtin_thread_pointer());
  return {
      .cpu = cpuFeatures(),
      .throwNullReference = routines::kThrowNullReference,
      .moveMemory = HEARTH_ROUTINE(moveMemory),
      .fillMemory = HEARTH_ROUTINE(fillMemory),
      .allocationBufferOffset = reinterpret_cast<const char*>(&gc::allocationBuffer) - threadPointer,
      .newObject = HEARTH_ROUTINE(newObject),
      .newArray = HEARTH_ROUTINE(newArray),
      .barrierTables = {SymbolKind::Global, &gc::barrierTables, "barrierTables"},
      .rememberStore = {reinterpret_cast<const void*>(&gc::rememberStore), "rememberStore", false},
      .writeBarrier = HEARTH_ROUTINE(gc::writeBarrier),
  };
}

}  // namespace hearth::optimizer
