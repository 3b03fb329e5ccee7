// [UnsafeAccessor] methods, which reach a member of another type by name, whatever its accessibility.
#pragma once

namespace hearth {
class MethodDesc;
}

namespace hearth::stubs {

class IlBuilder;

bool isUnsafeAccessor(MethodDesc* method);

// Raises BadImageFormat for a malformed accessor, and MissingMethod or MissingField if nothing matches.
void emitUnsafeAccessor(IlBuilder& il, MethodDesc* accessor);

}  // namespace hearth::stubs
