// Maps an interface method to its implementation, without loading a type. Only the loader includes this.
#pragma once

#include "types/type_handle.h"

namespace hearth {

class MethodDesc;

struct Resolution {
  enum class Outcome : u8 { Found, Missing, Reabstracted, Ambiguous };

  Outcome outcome = Outcome::Missing;
  MethodDesc* method = nullptr;  // a generic one is its definition; a class may have overridden a virtual one
};

// For instance and static methods. `type` is no array with a generic interface.
Resolution findInterfaceImplementation(MethodTable* type, MethodDesc* declared);

// Among the interfaces of `type`, and itself if it is one.
Resolution findDefaultImplementation(MethodTable* type, MethodDesc* declared);

}  // namespace hearth
