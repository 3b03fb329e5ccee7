#pragma once

namespace hearth {

// Most of a warm start is the loading of the types that cached code names, and a start leaves most cores idle. So a
// thread binds the methods that an earlier run called, in the order in which it called them, before they are needed.
// It loads no assembly, interns no string and runs no managed code, so the program cannot tell.
void startBindingAhead();

}  // namespace hearth
