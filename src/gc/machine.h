// What the machine, or the container around this process, allows.
#pragma once

#include <optional>

#include "support/integers.h"

namespace hearth::gc {

// Reads no file, so it suits start-up.
u64 physicalMemory();

std::optional<u64> containerMemoryLimit();

// What `ulimit -v` allows; the largest number if it is unlimited.
u64 addressSpaceLimit();

// The processors that the process may run on, or its container's quota if that is less.
u32 processorCount();

// How much of the memory of the container, or else of the machine, is in use.
u64 memoryLoad();

}  // namespace hearth::gc
