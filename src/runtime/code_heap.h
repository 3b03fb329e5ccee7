// Puts generated code into executable memory that belongs to the load context of its method.
#pragma once

#include "runtime/compiled_code.h"

namespace hearth {

class LoadContext;

// Resolves the relocations, enters the code in the code map, and returns its address. It does not touch the method's
// `code`. Like `addressOf`, it may allocate and never runs managed code.
const void* installCode(CompiledCode&& code);

// Gives the method its `entryThunk`, unless it has one, and returns that.
const void* installEntryThunk(MethodDesc* method);

// For unloading: frees all the code of a context that no thread is running in.
void releaseCode(LoadContext& context);

}  // namespace hearth
