#pragma once

#include <atomic>

#include "support/integers.h"

namespace hearth {

// Every managed call puts one of these in r10 and calls through its first word.
struct CallTarget {
  std::atomic<const void*> code;
};

// The first `code` of every method and placeholder: the prestub. The host sets it before any type is loaded.
inline const void* initialCode = nullptr;

// A vtable slot starts out with the placeholder of its slot number, which all types share.
CallTarget* placeholderFor(u32 slot);          // those of lower slots precede it in an array
bool isPlaceholder(const CallTarget* target);  // if not, it is a MethodDesc
u32 slotOfPlaceholder(const CallTarget* placeholder);

}  // namespace hearth
