// Checks for a stopped world. Each aborts with a description of what it found.
#pragma once

#include "support/integers.h"

namespace hearth {
class Object;
}

namespace hearth::gc {

// What a dead object is filled with. As a pointer it is not canonical, so following it faults.
constexpr u8 kPoison = 0xDD;

// The slot holds null or something that looks like an object.
void verifyReference(Object* const* slot);

// Right after a collection: marks and objects agree, and no survivor points to a dead object.
void verifyHeap();

void poison(Object* object);

}  // namespace hearth::gc
