#pragma once

#include <span>
#include <string_view>

#include "optimizer/environment.h"
#include "optimizer/frame_facts.h"
#include "runtime/compiled_code.h"

namespace hearth::optimizer {

// Takes the bytes, relocations and ranges from an object file with one function. `symbols` are those that its names
// count. Throws Failure if the code needs anything that CompiledCode cannot express.
CompiledCode readObject(std::string_view object, std::span<const Symbol> symbols, const Environment& environment,
                        const FrameFacts& facts);

}  // namespace hearth::optimizer
