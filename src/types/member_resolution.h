// Resolves member tokens without loading the types that they name. Only the loader includes this.
#pragma once

#include <optional>

#include "metadata/token.h"
#include "types/type_handle.h"

namespace hearth {

class FieldDesc;
class MethodDesc;
struct TypeDefinition;

// The row that a MemberRef names, whatever the instantiation.
struct MemberLocation {
  TypeDefinition* definition;
  u32 index;  // among its methods or fields
};

// Of a token in an ascending list.
std::optional<u32> positionOf(metadata::Token token, const metadata::TokenList& list);

// These take a MethodDef, Field or MemberRef.
TypeHandle declareMemberParent(Module* module, metadata::Token token, const GenericContext& context);
MethodDesc* declareMethod(Module* module, metadata::Token token, const GenericContext& context);

// The body of one of the type's MethodImpl rows, where a MethodDef stands for the method of this instantiation.
MethodDesc* declareOverrideBody(MethodTable* type, metadata::Token body);

// The member that a token names, given the result of `declareMemberParent`.
MethodDesc* methodOn(TypeHandle parent, Module* module, metadata::Token token);
FieldDesc* fieldOn(TypeHandle parent, Module* module, metadata::Token token);

}  // namespace hearth
