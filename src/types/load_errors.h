#pragma once

#include <string_view>

#include "types/type_handle.h"

namespace hearth {

struct TypeDefinition;

// Raises TypeLoad: "Could not load type 'T' from assembly 'A' because <reason>."
[[noreturn, gnu::cold]] void refuseType(const TypeDefinition& type, std::string_view reason);
[[noreturn, gnu::cold]] void refuseType(std::string_view name, const Module* module, std::string_view reason = {});

}  // namespace hearth
