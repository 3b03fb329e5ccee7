// Delegates as native function pointers, and the reverse. Each of the two undoes the other.
#pragma once

namespace hearth {
class MethodTable;
class Object;
}  // namespace hearth

namespace hearth::interop {

// The same pointer for as long as the delegate lives. It does not keep the delegate alive.
const void* functionPointerFor(Object* delegate);

Object* delegateFor(const void* function, MethodTable* delegateType);

}  // namespace hearth::interop
