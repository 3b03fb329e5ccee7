#include "types/members.h"

#include <algorithm>

#include "support/error.h"
#include "types/field_desc.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/signature_comparer.h"
#include "types/type_names.h"

namespace hearth {
namespace {

// A MethodDesc is made only for a method that has the name.
template <typename Predicate>
MethodDesc* findNamedMethod(MethodTable* type, std::string_view name, Predicate accepts) {
  const u32 count = type->methodCount();
  for (u32 index = 0; index < count; ++index) {
    const bool hasName =
        type->isArray() ? type->method(index)->name() == name : type->definition().methodRow(index).name() == name;
    if (hasName && accepts(index)) return type->method(index);
  }
  return nullptr;
}

u32 parameterCountOf(MethodTable* type, u32 index) {
  if (type->isArray()) return type->method(index)->parameterCount();
  return metadata::SignatureReader(type->definition().methodRow(index).signature()).readMethodHeader().parameterCount;
}

MethodDesc* require(MethodDesc* method, MethodTable* type, std::string_view name) {
  if (method == nullptr) raise(ErrorKind::MissingMethod, "Method not found: '{}.{}'.", typeName(type), name);
  return method;
}

}  // namespace

MethodDesc* findMethod(MethodTable* type, std::string_view name, int parameterCount) {
  return findNamedMethod(type, name, [&](u32 index) {
    return parameterCount == kAnyParameterCount || parameterCountOf(type, index) == static_cast<u32>(parameterCount);
  });
}

MethodDesc* findMethod(MethodTable* type, std::string_view name, std::span<const TypeHandle> parameters) {
  return findNamedMethod(type, name, [&](u32 index) {
    return parameterCountOf(type, index) == parameters.size() &&
           std::ranges::equal(type->method(index)->signature().parameters, parameters);
  });
}

MethodDesc* findMethod(MethodTable* type, std::string_view name, Module* scope, std::span<const u8> signature) {
  if (type->isArray()) {
    const u32 count = metadata::SignatureReader(signature).readMethodHeader().parameterCount;
    MethodDesc* accessor = findMethod(type, name, static_cast<int>(count));
    return accessor != nullptr || name == ".ctor" ? accessor : findMethod(type->parent(), name, scope, signature);
  }
  MethodDesc* found = nullptr;
  const auto search = [&](const TypeDefinition& level, const SignatureScope& levelScope) {
    found = findNamedMethod(type->ancestorWith(level), name, [&](u32 index) {
      return signaturesMatch(signature, {scope}, level.methodRow(index).signature(), levelScope);
    });
    return found != nullptr;
  };
  const SignatureScope ownScope{type->module()};
  if (!search(type->definition(), ownScope) && name != ".ctor") searchBases(type->definition(), ownScope, search);
  return found;
}

FieldDesc* findField(MethodTable* type, std::string_view name) {
  for (; type != nullptr; type = type->parent()) {
    for (FieldDesc& field : type->fields()) {
      if (field.name() == name) return &field;
    }
  }
  return nullptr;
}

FieldDesc* findField(MethodTable* type, std::string_view name, Module* scope, std::span<const u8> signature) {
  for (FieldDesc& field : type->fields()) {
    if (field.name() == name && signaturesMatch(signature, {scope}, field.signatureBlob(), {type->module()}))
      return &field;
  }
  return nullptr;
}

MethodDesc* requireMethod(MethodTable* type, std::string_view name, int parameterCount) {
  return require(findMethod(type, name, parameterCount), type, name);
}

MethodDesc* requireMethod(MethodTable* type, std::string_view name, std::span<const TypeHandle> parameters) {
  return require(findMethod(type, name, parameters), type, name);
}

FieldDesc* requireField(MethodTable* type, std::string_view name) {
  FieldDesc* field = findField(type, name);
  if (field == nullptr) raise(ErrorKind::MissingField, "Field not found: '{}.{}'.", typeName(type), name);
  return field;
}

MethodDesc* sameMethodOn(MethodTable* owner, const MethodDesc* method) {
  if (method->kind() == MethodKind::ArrayAccessor)
    return findMethod(owner, method->name(), static_cast<int>(method->parameterCount()));
  if (method->kind() == MethodKind::Dynamic) return method->genericDefinition();
  if (MethodTable* ancestor = owner->ancestorWith(method->owner()->definition()))
    return ancestor->methodByToken(method->token());
  for (MethodTable* interface : owner->interfaces()) {
    if (interface->hasSameDefinition(method->owner())) return interface->methodByToken(method->token());
  }
  return nullptr;
}

}  // namespace hearth
