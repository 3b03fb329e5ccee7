#include "compiler/runtime_view.h"

#include <algorithm>

#include "compiler/stubs/stubs.h"
#include "gc/mutator.h"
#include "runtime/statics.h"
#include "runtime/type_init.h"
#include "types/field_desc.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth {

MethodBody RuntimeView::bodyOf(MethodDesc* method) {
  use(method->module());
  if (method->hasBody()) return method->body();
  const MethodBody* stub = stubBody(method);
  return stub != nullptr ? *stub : MethodBody();
}

TypeHandle RuntimeView::resolveType(TokenScope& scope, u32 token) {
  const TypeHandle type = scope.resolveType(token);
  use(type.module());
  return type;
}

MethodDesc* RuntimeView::resolveMethod(TokenScope& scope, u32 token) {
  MethodDesc* method = scope.resolveMethod(token);
  use(method->module());
  return method;
}

FieldDesc* RuntimeView::resolveField(TokenScope& scope, u32 token) {
  FieldDesc* field = scope.resolveField(token);
  use(field->module());
  return field;
}

ResolvedToken RuntimeView::resolveToken(TokenScope& scope, u32 token) {
  const ResolvedToken resolved = scope.resolveToken(token);
  std::visit(
      [&](auto entity) {
        if constexpr (std::is_pointer_v<decltype(entity)>) {
          use(entity->module());
        } else {
          use(entity.module());
        }
      },
      resolved);
  return resolved;
}

bool RuntimeView::isInitialized(MethodTable* type) {
  if (!hearth::isInitialized(type)) return false;
  if (type->hasClassInitializer()) record({Dependency::Kind::Initialized, type});
  return true;
}

bool RuntimeView::readBoolean(FieldDesc* field) {
  const bool value = *static_cast<const u8*>(staticAddress(field)) != 0;
  record({Dependency::Kind::Boolean, field, value ? field : nullptr});
  return value;
}

MethodTable* RuntimeView::readObjectType(FieldDesc* field) {
  const gc::HeapAccess access;
  const Object* object = *static_cast<Object**>(staticAddress(field));
  if (object == nullptr) return nullptr;
  record({Dependency::Kind::ObjectType, field, object->methodTable()});
  return object->methodTable();
}

void RuntimeView::record(const Dependency& dependency) {
  if (std::ranges::find(dependencies_, dependency) == dependencies_.end()) dependencies_.push_back(dependency);
}

}  // namespace hearth
