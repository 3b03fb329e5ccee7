#pragma once

#include <string>
#include <string_view>

namespace hearth {

// Both turn what is ill-formed, such as a lone surrogate, into U+FFFD.
std::string toUtf8(std::u16string_view text);
std::u16string toUtf16(std::string_view text);

constexpr char toLowerAscii(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
std::string toLowerAscii(std::string_view text);
bool equalsIgnoringAsciiCase(std::string_view left, std::string_view right);

}  // namespace hearth
