// What a back end hands to the runtime, and the rules that its machine code obeys.
//
// Calls follow the System V convention with scalar arguments; compiler/abi.h lowers everything else to those. A call to
// a managed method also passes its CallTarget in r10 and goes through `CallTarget::code`.
//
// Every frame begins with `push rbp; mov rbp, rsp`, before anything that can fault or call, and uses no red zone.
// Where a range has a landing pad, no value lives in a register across a call, the function has saved every
// callee-saved register, and rsp is the same at each call of the range as at the pad. So the unwinder enters a pad by
// restoring rbp and rsp alone. The pad finds the exception in `CodeThreadState`.
#pragma once

#include <vector>

#include "runtime/symbol.h"
#include "support/integers.h"

namespace hearth {

class MethodDesc;
class MethodTable;

enum class Tier : u8 { Baseline, Optimized };

enum class CodeKind : u8 {
  Method,
  // Takes over a running baseline frame at a loop. That frame calls it and returns its result; traces show only one.
  LoopEntry,
  // `i32 (Object* exception, void* frame)`: the filter of one clause, which runs above the frame that it belongs to.
  Filter,
};

constexpr u32 kNone = ~0U;

// A place in IL. With inlining, `caller` is the site of the call that was inlined.
struct Site {
  MethodDesc* method = nullptr;
  u32 ilOffset = 0;
  u32 caller = kNone;
};

enum class RegionKind : u8 { Catch, Filter, Cleanup };

// A protected region. The handlers of one `try` are a chain of regions, in the order in which they are tried.
struct Region {
  RegionKind kind = RegionKind::Cleanup;
  u32 parent = kNone;
  MethodTable* catchType = nullptr;  // Catch; null catches everything
  u32 clause = 0;                    // Filter: its index among the method's clauses
};

// Covers the code from `start` to the next range. Look up a return address minus one, or a faulting address.
struct CodeRange {
  u32 start = 0;
  u32 site = kNone;
  u32 region = kNone;   // the innermost one
  u32 landing = kNone;  // offset of the pad that serves `region` and all its parents
};

// The four bytes at `offset` become `addressOf(symbol) + addend - (address of those bytes)`.
struct Relocation {
  u32 offset = 0;
  i32 addend = 0;
  Symbol symbol;
};

struct CompiledCode {
  static constexpr u32 kAlignment = 32;

  MethodDesc* method = nullptr;
  Tier tier = Tier::Baseline;
  CodeKind kind = CodeKind::Method;
  std::vector<u8> bytes;  // entered at offset 0; constants and jump tables follow the instructions
  u32 instructionBytes = 0;
  std::vector<Relocation> relocations;
  std::vector<CodeRange> ranges;  // ascending
  std::vector<Site> sites;
  std::vector<Region> regions;
  i32 filterFrameOffset = 0;  // with Filter regions: `[rbp + this]` holds the `frame` argument of the filters
};

}  // namespace hearth
