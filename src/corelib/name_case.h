// How reflection compares names under BindingFlags.IgnoreCase.
#pragma once

#include <string_view>

namespace hearth::corelib {

// Of UTF-8 names, by Unicode's simple case mapping. It runs managed code unless one is ASCII.
bool equalsIgnoringCase(std::string_view left, std::string_view right);

}  // namespace hearth::corelib
