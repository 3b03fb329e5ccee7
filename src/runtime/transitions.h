// How native code enters managed code: on a thread in a P/Invoke, or on one that the runtime has never seen.
#pragma once

#include "gc/mutator.h"
#include "runtime/frames.h"

namespace hearth {

// It lies in the frame that native code called, and needs no initialization.
struct CallbackRecord {
  ManagedEntry entry;
  gc::HeapAccessFrame access;
};

// Both preserve errno. An exception that gets to the record is unhandled.
void enterManaged(CallbackRecord* record) noexcept;
void leaveManaged(CallbackRecord* record) noexcept;

}  // namespace hearth
