#include "compiler/runtime_view.h"

#include <algorithm>

#include "compiler/stubs/stubs.h"
#include "gc/mutator.h"
#include "runtime/statics.h"
#include "runtime/type_init.h"
#include "types/field_desc.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/object.h"

namespace hearth {
namespace {

constexpr double kMinHotFrequency = 0.05;

bool booleanIn(FieldDesc* field) { return *static_cast<const u8*>(staticAddress(field)) != 0; }

MethodTable* typeOfObjectIn(FieldDesc* field) {
  const gc::HeapAccess access;
  const Object* object = *static_cast<Object**>(staticAddress(field));
  return object != nullptr ? object->methodTable() : nullptr;
}

}  // namespace

bool Assumption::holds() const {
  void* entity = const_cast<void*>(subject);
  switch (kind) {
    case Kind::Initialized: return isInitialized(static_cast<MethodTable*>(entity));
    case Kind::Boolean: return booleanIn(static_cast<FieldDesc*>(entity)) == (answer != nullptr);
    case Kind::ObjectType: return typeOfObjectIn(static_cast<FieldDesc*>(entity)) == answer;
  }
  __builtin_unreachable();
}

MethodBody RuntimeView::bodyOf(MethodDesc* method) {
  use(method);
  if (!method->hasBody()) {
    const MethodBody* stub = stubBody(method);
    return stub != nullptr ? *stub : MethodBody();
  }
  MethodBody body = method->body();
  for (const LocalVariable& local : body.locals) use(local.type);
  return body;
}

TypeHandle RuntimeView::resolveType(TokenScope& scope, u32 token) {
  const TypeHandle type = scope.resolveType(token);
  use(type);
  return type;
}

MethodDesc* RuntimeView::resolveMethod(TokenScope& scope, u32 token) {
  MethodDesc* method = scope.resolveMethod(token);
  use(method);
  return method;
}

FieldDesc* RuntimeView::resolveField(TokenScope& scope, u32 token) {
  FieldDesc* field = scope.resolveField(token);
  use(field->owner());
  return field;
}

ResolvedToken RuntimeView::resolveToken(TokenScope& scope, u32 token) {
  const ResolvedToken resolved = scope.resolveToken(token);
  if (const auto* type = std::get_if<TypeHandle>(&resolved)) use(*type);
  if (const auto* method = std::get_if<MethodDesc*>(&resolved)) use(*method);
  if (const auto* field = std::get_if<FieldDesc*>(&resolved)) use((*field)->owner());
  return resolved;
}

bool RuntimeView::isInitialized(MethodTable* type, double frequency) {
  if (!hearth::isInitialized(type)) return false;
  const Assumption initialized{Assumption::Kind::Initialized, type};
  if (!isRecording() || !type->hasClassInitializer() || isAssumed(initialized)) return true;
  if (reliance_ == Reliance::None || frequency < kMinHotFrequency) return false;
  assume(initialized);
  return true;
}

// Optimized code assumes it whatever the reliance, since nothing could be inlined from the module otherwise.
bool RuntimeView::isModuleInitialized(Module* module, bool isOptimizing) {
  if (!hearth::isModuleInitialized(module)) return false;
  if (!isRecording() || !module->moduleType()->hasClassInitializer()) return true;
  if (isOptimizing) assume({Assumption::Kind::Initialized, module->moduleType()});
  return isOptimizing;
}

bool RuntimeView::readBoolean(FieldDesc* field) {
  const bool value = booleanIn(field);
  assume({Assumption::Kind::Boolean, field, value ? field : nullptr});
  return value;
}

MethodTable* RuntimeView::readObjectType(FieldDesc* field) {
  MethodTable* type = typeOfObjectIn(field);
  if (type == nullptr) return nullptr;
  use(type);
  assume({Assumption::Kind::ObjectType, field, type});
  return type;
}

bool RuntimeView::isAssumed(const Assumption& assumption) const {
  return std::ranges::find(assumptions_, assumption) != assumptions_.end();
}

void RuntimeView::assume(const Assumption& assumption) {
  if (isRecording() && !isAssumed(assumption)) assumptions_.push_back(assumption);
}

}  // namespace hearth
