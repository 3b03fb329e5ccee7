// Puts generated code into executable memory that belongs to the load context of its method.
#pragma once

#include <span>

#include "runtime/compiled_code.h"

namespace hearth {

class CodeInfo;
class LoadContext;
class SiteTable;

// Resolves the relocations, enters the code in the code map, and returns its address. It does not touch the method's
// `code`. Like `addressOf`, it may allocate and never runs managed code.
const void* installCode(CompiledCode&& code);

// A relocation that has been resolved. `target` includes the addend.
struct Patch {
  u32 offset;
  const u8* target;
};

// The same for code from the cache, whose bytes, relocations and sites stand in for those of `code`.
const void* installCode(const CompiledCode& code, std::span<const u8> bytes, std::span<const Patch> patches,
                        const SiteTable* sites);

// Gives the method its `entryThunk`, unless it has one, and returns that.
const void* installEntryThunk(MethodDesc* method);

struct CodeHeapSize {
  size_t usedBytes = 0;
  size_t reservedBytes = 0;
};

CodeHeapSize codeHeapSize(const LoadContext& context);

// For native tools. They are set before any code is installed, and called on any thread.
inline void (*onCodeInstalled)(const CodeInfo& code) = nullptr;
inline void (*onCodeFreed)(std::span<const u8> memory) = nullptr;

// For unloading: frees all the code of a context that no thread is running in.
void releaseCode(LoadContext& context);

}  // namespace hearth
