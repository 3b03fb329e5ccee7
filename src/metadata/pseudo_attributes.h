// Attributes that are stored as flags and rows, not as custom attributes (ECMA-335 II.21.2.1). A compiler translates
// them when it writes an image. For Reflection.Emit, that falls to the runtime.
#pragma once

#include "metadata/blob_reader.h"
#include "metadata/token.h"

namespace hearth::metadata {

class DynamicMetadata;

// Adds a CustomAttribute row, or applies the attribute if it is of that kind. Raises Argument for an invalid value.
void addAttribute(DynamicMetadata& metadata, Token target, Token constructor, Blob value);

}  // namespace hearth::metadata
