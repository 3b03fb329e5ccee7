// One range of address space next to the executable, reserved on first use. Generated code, loader heaps and statics
// are taken from it, so that they and the runtime's own functions all reach one another with a 32-bit displacement.
#pragma once

#include "support/integers.h"

namespace hearth {

inline constexpr size_t kPageSize = 4096;

class NearRegion {
 public:
  static constexpr size_t kSize = size_t{1536} << 20;

  // Zeroed, writable pages. `size` is rounded up to whole pages. Raises OutOfMemory.
  static u8* allocate(size_t size);
  // The same without access, for a caller that maps something over it with MAP_FIXED.
  static u8* reserve(size_t size);
  // Takes back what either returned, whatever is mapped there.
  static void release(void* start, size_t size);

  static u8* base();
  // Safe in a signal handler.
  static bool contains(const void* address);
};

}  // namespace hearth
