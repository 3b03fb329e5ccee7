// A snapshot, in order: the header; runs of objects, each a RunHeader and its bytes; an empty run; the description as
// JSON lines; and the XXH3 hash of all before it. It is written in one pass, so a file and a socket take the same
// bytes.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "diagnostics/snapshot/model.h"

namespace hearth::diagnostics {

inline constexpr std::string_view kSnapshotMagic = "HEARTH SNAPSHOT\n";
inline constexpr u64 kSnapshotVersion = 1;

// Adjacent objects. `start` is the address of the first one's header.
struct RunHeader {
  Address start = 0;
  u64 size = 0;
};

// A line for each record, so that neither side holds the JSON of a large program all at once.
void encodeDescription(const Description& description, const std::function<void(std::string_view)>& write);
// Throws a std::exception if the text is malformed. It does not check what the members refer to.
Description decodeDescription(std::span<const u8> text);

}  // namespace hearth::diagnostics
