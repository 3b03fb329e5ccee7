#include "types/method_table.h"

#include <algorithm>

#include "types/field_desc.h"
#include "types/load_context.h"
#include "types/member_resolution.h"
#include "types/method_factory.h"
#include "types/publish.h"

namespace hearth {

Assembly* MethodTable::assembly() const { return module()->assembly(); }

bool MethodTable::isCoreLib() const { return !isArray() && definition().module == LoadContext::coreLib(); }

MethodTable* MethodTable::enclosingType() const {
  if ((attributes() & metadata::TypeFlags::kVisibilityMask) < metadata::TypeFlags::kNestedPublic) return nullptr;
  const metadata::Token enclosing = definition().metadata().enclosingTypeOf(token());
  return enclosing == 0 ? nullptr : module()->resolveType(enclosing).asMethodTable();
}

MethodTable* MethodTable::genericDefinition() const {
  return isGeneric() ? TypeFactory::load(TypeFactory::declare(definition()), Trust::Assume)
                     : const_cast<MethodTable*>(this);
}

MethodTable* MethodTable::ancestorWith(const TypeDefinition& wanted) const {
  auto* type = const_cast<MethodTable*>(this);
  while (type != nullptr && &type->definition() != &wanted) type = type->parent_;
  return type;
}

std::span<MethodTable* const> MethodTable::interfaces() const {
  const auto all = TypeFactory::interfacesOf(const_cast<MethodTable*>(this));
  if (!auxiliary_->interfacesLoaded.load(std::memory_order_acquire)) {
    for (MethodTable* interface : all) TypeFactory::load(interface, Trust::Assume);
    auxiliary_->interfacesLoaded.store(true, std::memory_order_release);
  }
  return all;
}

u32 MethodTable::methodCount() const {
  return isArray() ? MethodFactory::arrayAccessorCount(this) : definition().methods.size();
}

MethodDesc* MethodTable::method(u32 index) {
  std::atomic<MethodDesc*>* methods = auxiliary_->methods.load(std::memory_order_acquire);
  if (methods == nullptr) {
    Arena& heap = loadContext().lowFrequencyHeap();
    methods = publish(auxiliary_->methods, heap.makeArray<std::atomic<MethodDesc*>>(methodCount()).data());
  }
  if (MethodDesc* known = methods[index].load(std::memory_order_acquire)) return known;
  return publish(methods[index],
                 isArray() ? MethodFactory::makeArrayAccessor(this, index) : MethodFactory::makeDeclared(this, index));
}

MethodDesc* MethodTable::methodByToken(u32 token) {
  const auto index = positionOf(token, definition().methods);
  return index ? method(*index) : nullptr;
}

std::span<FieldDesc> MethodTable::fields() {
  const metadata::TokenList& tokens = definition().fields;
  if (tokens.empty()) return {};
  if (FieldDesc* known = auxiliary_->fields.load(std::memory_order_acquire)) return {known, tokens.size()};
  const metadata::Metadata& metadata = definition().metadata();
  const auto fields = loadContext().lowFrequencyHeap().makeArray<FieldDesc>(tokens.size());
  for (u32 index = 0; index < tokens.size(); ++index) {
    FieldDesc& field = fields[index];
    field.owner_ = this;
    field.token_ = tokens[index];
    field.attributes_ = static_cast<u16>(metadata.field(field.token_).flags());
    if (!field.isStatic()) {
      field.offset_ = class_->layout.fieldOffsets[index];
    } else if (!field.isLiteral() && !field.hasRva()) {
      field.isThreadStatic_ = metadata.hasAttribute(field.token_, "System", "ThreadStaticAttribute");
    }
  }
  return {publish(auxiliary_->fields, fields.data()), fields.size()};
}

FieldDesc* MethodTable::fieldByToken(u32 token) {
  const auto index = positionOf(token, definition().fields);
  return index ? &fields()[*index] : nullptr;
}

MethodDesc* MethodTable::classInitializer() { return methodByToken(definition().initializerToken); }

MethodDesc* MethodTable::defaultConstructor() { return methodByToken(definition().defaultConstructorToken); }

}  // namespace hearth
