#include "corelib/name_case.h"

#include <algorithm>

#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "runtime/managed_call.h"
#include "runtime/strings.h"
#include "support/text.h"

namespace hearth::corelib {
namespace {

bool isAscii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<u8>(c) < 0x80; });
}

Bool32 memberNamesMatch(const char* left, const char* right, u32 length) {
  return equalsIgnoringCase({left, length}, {right, length});
}

}  // namespace

bool equalsIgnoringCase(std::string_view left, std::string_view right) {
  static constinit CoreLibMethod equals{"System.String", "Equals", "String,String,StringComparison"};
  static constexpr i32 kOrdinalIgnoreCase = 5;
  if (isAscii(left) || isAscii(right)) return equalsIgnoringAsciiCase(left, right);
  return equals.call<bool>(newString(left), newString(right), kOrdinalIgnoreCase);
}

HEARTH_BINDINGS(qcall<memberNamesMatch>("MdUtf8String_EqualsCaseInsensitive"))

}  // namespace hearth::corelib
