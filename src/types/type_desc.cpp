#include "types/type_desc.h"

#include "types/definition_builder.h"
#include "types/member_resolution.h"
#include "types/method_desc.h"
#include "types/signature_decoder.h"
#include "types/type_factory.h"

namespace hearth {

std::string_view TypeDesc::name() const { return module_->metadata().genericParam(token_).name(); }

MethodTable* TypeDesc::declaringType() const {
  return kind_ == ElementType::Var ? module_->resolveType(ownerToken_).asMethodTable() : declaringMethod()->owner();
}

MethodDesc* TypeDesc::declaringMethod() const {
  return kind_ == ElementType::MVar ? module_->resolveMethod(ownerToken_) : nullptr;
}

GenericContext TypeDesc::ownContext() const {
  if (kind_ == ElementType::MVar) return declareMethod(module_, ownerToken_, {})->genericContext();
  return {definitionAt({module_, ownerToken_}).parameters, {}};
}

std::vector<TypeHandle> TypeDesc::declareConstraints(const GenericContext& context) const {
  std::vector<TypeHandle> types;
  for (const metadata::Token row : module_->metadata().constraintsOf(token_)) {
    types.push_back(
        SignatureDecoder(module_, context).typeOf(module_->metadata().genericParamConstraint(row).constraint()));
  }
  return types;
}

std::vector<TypeHandle> TypeDesc::constraints() const {
  std::vector<TypeHandle> types = declareConstraints(ownContext());
  for (const TypeHandle type : types) TypeFactory::load(type, Trust::Assume);
  return types;
}

}  // namespace hearth
