// The addresses by which a method is entered other than through its code.
#pragma once

namespace hearth {

class MethodDesc;

// The method's managed function pointer. It is made on first use, and stays the same across tiers.
const void* entryPointOf(MethodDesc* method);

// The method that has this entry point, or null if the address is anything else.
MethodDesc* methodAt(const void* entryPoint);

// Sets `initialCode`, before any type is loaded. The prestub is the `code` of every method that has not run yet: it
// prepares the target in r10, then jumps to its code.
void installPrestub();

}  // namespace hearth
