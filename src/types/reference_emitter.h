// Gives a dynamic module tokens for what other modules define.
#pragma once

#include "metadata/metadata.h"

namespace hearth {

class Module;

// A TypeRef. `enclosing` is the TypeRef of the type around it, or 0. The type need not be complete.
metadata::Token emitTypeRef(Module& module, Module& definer, metadata::TypeName name, metadata::Token enclosing);

// A MemberRef on `parent` with the name and the signature of `member`, a MethodDef or Field of `definer`.
metadata::Token emitMemberRef(Module& module, metadata::Token parent, Module& definer, metadata::Token member);

}  // namespace hearth
