// The names by which symbols and labels pass through LLVM's object file: a letter, an index, and any suffix.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "support/integers.h"

namespace hearth::optimizer {

enum class NameKind : char { Symbol = 's', Label = 'l' };

inline std::string objectName(NameKind kind, size_t index) { return static_cast<char>(kind) + std::to_string(index); }

inline std::optional<u32> indexInObjectName(NameKind kind, std::string_view name) {
  u32 index = 0;
  if (!name.starts_with(static_cast<char>(kind))) return std::nullopt;
  if (std::from_chars(name.data() + 1, name.data() + name.size(), index).ec != std::errc()) return std::nullopt;
  return index;
}

}  // namespace hearth::optimizer
