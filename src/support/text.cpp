#include "support/text.h"

#include <utf8.h>

#include <algorithm>

namespace hearth {
namespace {

constexpr char16_t kReplacementCharacter = 0xFFFD;

bool isHighSurrogate(char16_t unit) { return (unit & 0xFC00) == 0xD800; }
bool isLowSurrogate(char16_t unit) { return (unit & 0xFC00) == 0xDC00; }

}  // namespace

std::string toUtf8(std::u16string_view text) {
  // Managed strings may hold lone surrogates, which utfcpp refuses and cannot replace.
  std::u16string wellFormed(text);
  for (size_t i = 0; i < text.size(); ++i) {
    if (isHighSurrogate(text[i]) && i + 1 < text.size() && isLowSurrogate(text[i + 1])) {
      ++i;
    } else if (isHighSurrogate(text[i]) || isLowSurrogate(text[i])) {
      wellFormed[i] = kReplacementCharacter;
    }
  }
  return utf8::utf16to8(wellFormed);
}

std::u16string toUtf16(std::string_view text) { return utf8::utf8to16(utf8::replace_invalid(text)); }

std::string toLowerAscii(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = toLowerAscii(c);
  return result;
}

bool equalsIgnoringAsciiCase(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, [](char a, char b) { return toLowerAscii(a) == toLowerAscii(b); });
}

}  // namespace hearth
