// Type names as people write them: "List`1[System.Int32]" as reflection does, or "List<int>" as C# does.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "diagnostics/snapshot/model.h"

namespace hearth::diagnostics {

struct TypeSpelling {
  std::string name;  // with its namespace and enclosing types, all joined by dots
  u32 arity = 0;
  std::vector<TypeSpelling> arguments;  // none for a generic definition
  std::vector<u32> ranks;               // of arrays, innermost first

  bool operator==(const TypeSpelling&) const = default;

  // Nothing if the text is malformed.
  static std::optional<TypeSpelling> parse(std::string_view text);
};

// Hexadecimal, after "0x".
std::optional<Address> parseAddress(std::string_view text);

// The types with this whole name or this address; load contexts can each have one. Fails if there is none.
std::vector<const TypeInfo*> matchTypes(const Description& description, std::string_view text);

// Suggests the nearest of `known`, and among equals the first.
[[noreturn]] void failUnknownType(std::string_view text, const std::vector<std::string>& known,
                                  std::string_view problem);

}  // namespace hearth::diagnostics
