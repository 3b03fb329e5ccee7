// Finds members by name, among those that a type itself declares unless said otherwise.
#pragma once

#include <string_view>

#include "types/type_handle.h"

namespace hearth {

class FieldDesc;
class MethodDesc;

constexpr int kAnyParameterCount = -1;

// The first match, or null. The parameters do not include `this`.
MethodDesc* findMethod(MethodTable* type, std::string_view name, int parameterCount = kAnyParameterCount);
MethodDesc* findMethod(MethodTable* type, std::string_view name, std::span<const TypeHandle> parameters);
FieldDesc* findField(MethodTable* type, std::string_view name);  // inherited ones too

// For what the runtime cannot do without. They raise MissingMethod or MissingField.
MethodDesc* requireMethod(MethodTable* type, std::string_view name, int parameterCount = kAnyParameterCount);
MethodDesc* requireMethod(MethodTable* type, std::string_view name, std::span<const TypeHandle> parameters);
FieldDesc* requireField(MethodTable* type, std::string_view name);

// As a MemberRef is resolved: by a signature blob of `scope`, with modifiers. Methods are also sought in base classes.
MethodDesc* findMethod(MethodTable* type, std::string_view name, Module* scope, std::span<const u8> signature);
FieldDesc* findField(MethodTable* type, std::string_view name, Module* scope, std::span<const u8> signature);

// The member with the same token on `owner`, or on its ancestor or interface that has the member's definition.
// A generic method comes back as its definition. Null if there is no such type.
MethodDesc* sameMethodOn(MethodTable* owner, const MethodDesc* method);

}  // namespace hearth
