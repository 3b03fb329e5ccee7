#pragma once

#include "support/integers.h"

namespace hearth::cache {

// A hash of what all generated code depends on: the builds of Hearth and its optimizer, the features of the processor,
// and the options that change code. Throws std::runtime_error if the build cannot be identified.
u64 environmentKey();

// Routines and globals are named by their place in the executable. kNone for an address outside it.
u32 executableOffsetOf(const void* address);
const void* executableAddressAt(u32 offset);

}  // namespace hearth::cache
