#include "types/member_resolution.h"

#include <algorithm>
#include <ranges>

#include "support/error.h"
#include "types/core_types.h"
#include "types/field_desc.h"
#include "types/members.h"
#include "types/method_desc.h"
#include "types/signature_decoder.h"
#include "types/type_factory.h"
#include "types/type_names.h"

namespace hearth {
namespace {

using metadata::Table;
using metadata::Token;

void rememberMember(Module* module, Token memberRef, TypeDefinition& definition, u32 index) {
  module->remember(module->caches.memberRefs, memberRef,
                   module->heap().make<MemberLocation>(MemberLocation{&definition, index}));
}

// What the MemberRef resolved to before, if `parent` has that.
std::pair<MethodTable*, u32> recallMember(MethodTable* parent, Module* module, Token memberRef) {
  const MemberLocation* known = module->caches.memberRefs.find(metadata::rowOf(memberRef));
  if (known == nullptr) return {};
  return {parent->ancestorWith(*known->definition), known->index};
}

// Pointers have the members of UIntPtr, and generic parameters none but those of Object.
MethodTable* tableOf(TypeHandle parent) {
  if (parent.isTypeDesc()) return coreType(parent.isGenericParameter() ? CoreType::Object : CoreType::UIntPtr);
  TypeFactory::layOut(parent.asMethodTable());
  return parent.asMethodTable();
}

}  // namespace

std::optional<u32> positionOf(Token token, const metadata::TokenList& list) {
  const u32 guess = token - list.first();
  if (guess < list.size() && list[guess] == token) return guess;
  const auto indices = std::views::iota(0U, list.size());
  const auto found = std::ranges::partition_point(indices, [&](u32 index) { return list[index] < token; });
  return found != indices.end() && list[*found] == token ? std::optional(*found) : std::nullopt;
}

TypeHandle declareMemberParent(Module* module, Token token, const GenericContext& context) {
  const metadata::Metadata& metadata = module->metadata();
  if (metadata::tableOf(token) == Table::MemberRef) token = metadata.memberRef(token).parent();
  switch (metadata::tableOf(token)) {
    case Table::MethodDef:
    case Table::Field:
      if (!metadata.isValid(token)) metadata::raiseBadImage("a token is out of range");
      token = metadata.ownerOf(token);
      break;
    case Table::ModuleRef: token = metadata::kGlobalTypeToken; break;
    default: break;
  }
  return SignatureDecoder(module, context).typeOf(token);
}

MethodDesc* declareMethod(Module* module, Token token, const GenericContext& context) {
  return methodOn(declareMemberParent(module, token, context), module, token);
}

MethodDesc* declareOverrideBody(MethodTable* type, Token body) {
  MethodDesc* own = type->methodByToken(body);
  return own != nullptr ? own : declareMethod(type->definition().module, body, type->genericContext());
}

MethodDesc* methodOn(TypeHandle parent, Module* module, Token token) {
  if (metadata::tableOf(token) == Table::MethodDef) return parent.asMethodTable()->methodByToken(token);
  MethodTable* type = tableOf(parent);
  if (const auto [owner, index] = recallMember(type, module, token); owner != nullptr) return owner->method(index);
  const metadata::MemberRefRow row = module->metadata().memberRef(token);
  MethodDesc* method = findMethod(type, row.name(), module, row.signature());
  if (method == nullptr) {
    raise(ErrorKind::MissingMethod, "Method not found: '{}'.",
          describeMethod(
              fmt::format("{}.{}", type->isArray() ? typeName(type) : definitionName(type->module(), type->token()),
                          row.name()),
              module, row.signature()));
  }
  if (!method->owner()->isArray()) rememberMember(module, token, method->owner()->definition(), method->indexInOwner());
  return method;
}

FieldDesc* fieldOn(TypeHandle parent, Module* module, Token token) {
  MethodTable* type = tableOf(parent);
  if (metadata::tableOf(token) == Table::Field) return type->fieldByToken(token);
  if (const auto [owner, index] = recallMember(type, module, token); owner != nullptr) return &owner->fields()[index];
  const metadata::MemberRefRow row = module->metadata().memberRef(token);
  FieldDesc* field = findField(type, row.name(), module, row.signature());
  if (field == nullptr) raise(ErrorKind::MissingField, "Field not found: '{}.{}'.", typeName(type), row.name());
  rememberMember(module, token, type->definition(), static_cast<u32>(field - type->fields().data()));
  return field;
}

}  // namespace hearth
