#pragma once

#include "gc/contexts.h"

namespace hearth::corelib {

// The context behind an AssemblyLoadContext. Raises InvalidOperation if it has been unloaded.
gc::PinnedContext contextOfObject(const Object* managedContext);

}  // namespace hearth::corelib
