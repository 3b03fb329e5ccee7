#pragma once

#include <span>

#include "types/ee_class.h"
#include "types/field_desc.h"

namespace hearth {

// `type` is declared, and `parent` is laid out or null. `depth` counts the structs that are waiting for this one.
InstanceLayout layOutInstanceFields(MethodTable* type, const MethodTable* parent, u32 depth);

struct StaticsLayouts {
  StaticsLayout plain;
  StaticsLayout perThread;
  std::span<const u32> fieldOffsets;  // parallel to the type's fields
};

const StaticsLayouts& staticsLayoutsOf(MethodTable* type);

}  // namespace hearth
