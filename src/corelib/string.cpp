// System.String. The importer turns its constructors into calls of String.Ctor.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "runtime/strings.h"

namespace hearth::corelib {

HEARTH_BINDINGS(method<allocateString>("System.String", "FastAllocateString", "IntPtr"),
                method<[](MethodTable* /*type*/, i64 length) { return allocateString(length); }>("System.String",
                                                                                                 "FastAllocateString",
                                                                                                 "MethodTable*,IntPtr"),
                qcall<[](StringHandleOnStack string) { string.set(intern(string.get())); }>("String_Intern"),
                qcall<[](StringHandleOnStack string) { string.set(findInterned(string.get())); }>("String_IsInterned"))

}  // namespace hearth::corelib
