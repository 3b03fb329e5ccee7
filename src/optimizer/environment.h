// What optimized code needs from the process that will run it.
#pragma once

#include "runtime/symbol.h"
#include "support/cpu_features.h"
#include "support/integers.h"

namespace hearth::optimizer {

struct Environment {
  CpuFeatures cpu = {};

  Routine throwNullReference;  // void (); what a hardware fault on a low address stands for
  Routine moveMemory;          // as memmove
  Routine fillMemory;          // as memset

  // gc/allocator.h
  i64 allocationBufferOffset = 0;  // from the thread pointer
  Routine newObject;               // Object* (MethodTable*)
  Routine newArray;                // Object* (MethodTable*, i64 length)

  // gc/barrier.h
  Symbol barrierTables;
  Routine rememberStore;  // void (void* address, Object* value), under preserve_most
  Routine writeBarrier;   // the same under the C convention, with all the tests
};

}  // namespace hearth::optimizer
