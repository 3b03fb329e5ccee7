#pragma once

namespace hearth {

class MethodTable;

// Raises TypeLoad if the members or the generic parameters of the type's definition break a rule of ECMA-335. It reads
// only metadata, and loads no type.
void validateMembers(MethodTable* type);

}  // namespace hearth
