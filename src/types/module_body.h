// The bodies of the methods that a module defines.
#pragma once

#include "metadata/method_body.h"
#include "types/method_body.h"

namespace hearth {

// Both raise BadImageFormat if the method has no body.
metadata::MethodBody readRawBody(const MethodDesc* method);
MethodBody readModuleBody(MethodDesc* method);

}  // namespace hearth
