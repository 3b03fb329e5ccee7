// Calls by reflection. Both stubs are `object (object target, void** arguments)`, where each argument is the address of
// its value, or is itself the byref that the method takes. They return the result as reflection does: boxed.
#pragma once

namespace hearth {
class MethodDesc;
}

namespace hearth::stubs {

// Dispatches on the target. A constructor runs on the target as it is.
MethodDesc* reflectedCallStub(MethodDesc* method);

// Ignores the target, and returns a new object.
MethodDesc* reflectedConstructionStub(MethodDesc* constructor);

}  // namespace hearth::stubs
