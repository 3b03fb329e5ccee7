// Accessibility (ECMA-335 I.8.5.3), with InternalsVisibleTo and IgnoresAccessChecksTo.
#pragma once

#include "types/type_handle.h"

namespace hearth {

class FieldDesc;
class MethodDesc;

// Whether the code of `from` may name the target, the type that declares it, and their type arguments. What came in
// through the type arguments of `from` is always allowed.
bool canAccess(MethodDesc* from, TypeHandle target);
bool canAccess(MethodDesc* from, MethodDesc* target);
bool canAccess(MethodDesc* from, FieldDesc* target);

// The same from the code of a type, for inheritance and for reflection.
bool canAccess(MethodTable* from, TypeHandle target);
bool canAccess(MethodTable* from, MethodDesc* target);

// These raise TypeAccess, MethodAccess or FieldAccess.
void checkAccess(MethodDesc* from, TypeHandle target);
void checkAccess(MethodDesc* from, MethodDesc* target);
void checkAccess(MethodDesc* from, FieldDesc* target);

}  // namespace hearth
