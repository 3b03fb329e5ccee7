// The stubs that can be cached: those that follow from a delegate type alone.
#pragma once

#include <optional>

#include "support/integers.h"

namespace hearth {
class MethodDesc;
class MethodTable;
}  // namespace hearth

namespace hearth::cache {

struct StubIdentity {
  enum class Kind : u8 { OpenCall, Multicast };

  // For a method of kind Dynamic.
  static std::optional<StubIdentity> of(MethodDesc* stub);
  [[nodiscard]] MethodDesc* make() const;

  Kind kind;
  MethodTable* delegateType;
};

}  // namespace hearth::cache
