#include "compiler/import/statics.h"

#include <algorithm>
#include <optional>

#include "compiler/import/objects.h"
#include "runtime/boundary.h"
#include "runtime/statics.h"
#include "runtime/type_init.h"
#include "support/error.h"
#include "types/core_types.h"
#include "types/field_desc.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/type_names.h"

namespace hearth {
namespace {

using ir::Type;
using ir::Value;

void emitTrigger(Emitter& emitter, MethodTable* type, TriggerKind trigger, Value member) {
  if (emitter.view.isInitialized(type, emitter.frequency)) return;
  // Volatile, so that no static is read before the flag.
  Value flag = emitter.load(Type::U8, {emitter.symbol({SymbolKind::TypeInitFlag, type}), 0, 0, ir::kVolatile});
  emitter.unless(flag, [&] {
    emitter.call(HEARTH_ROUTINE(runTypeInitializer), Type::Void,
                 {emitter.typeSymbol(type), emitter.int32(static_cast<i32>(trigger)), member});
  });
}

std::optional<TriggerKind> entryTriggerOf(MethodDesc* method) {
  const MethodTable* type = method->owner();
  if (!type->hasClassInitializer() || type->isBeforeFieldInit() || type->isModuleType()) return std::nullopt;
  if (method->kind() == MethodKind::Dynamic || method->kind() == MethodKind::Unboxing) return std::nullopt;
  if (method->isStatic()) return TriggerKind::StaticMethod;
  if (method->isConstructor()) return TriggerKind::Constructor;
  if (type->isValueType()) return TriggerKind::ValueTypeMethod;
  if (type->isInterface()) return TriggerKind::InterfaceMethod;
  return std::nullopt;
}

// A method that is running has passed its own trigger, and an initializer is not triggered by its own accesses.
bool isTriggeredAlready(const InlineFrame* frame, MethodTable* type) {
  for (; frame != nullptr; frame = frame->caller) {
    MethodDesc* method = frame->method;
    if (method->owner() == type && (method->isClassInitializer() || entryTriggerOf(method))) return true;
  }
  return false;
}

}  // namespace

void emitEntryTrigger(Emitter& emitter, MethodDesc* method) {
  const std::optional<TriggerKind> trigger = entryTriggerOf(method);
  if (trigger && !isTriggeredAlready(emitter.frame->caller, method->owner())) {
    emitTrigger(emitter, method->owner(), *trigger, emitter.methodSymbol(method));
  }
}

bool isModuleReady(const Emitter& emitter, Module* module) {
  return module == emitter.request.method->module() || emitter.view.isModuleInitialized(module, emitter.isOptimizing());
}

void requireModule(Emitter& emitter, Module* module) {
  if (isModuleReady(emitter, module)) return;
  std::vector<Module*>& modules = emitter.modulesToInitialize;
  if (std::ranges::find(modules, module) == modules.end()) modules.push_back(module);
}

void emitModuleTriggers(Emitter& emitter) {
  for (Module* module : emitter.modulesToInitialize) {
    emitTrigger(emitter, module->moduleType(), TriggerKind::Module, emitter.null());
  }
}

Place emitImageData(Emitter& emitter, FieldDesc* field) {
  Value slot = emitter.symbol({SymbolKind::ImageData, field});
  return {.base = emitter.loadConstant(Type::Ptr, slot, 0, ir::kNonNull), .area = Place::Area::Static};
}

Place emitStaticPlace(Emitter& emitter, FieldDesc* field) {
  if (field->isLiteral()) raise(ErrorKind::MissingField, "Field not found: '{}'.", fieldName(field));
  MethodTable* owner = field->owner();
  requireModule(emitter, field->module());
  if (!isTriggeredAlready(emitter.frame, owner)) {
    emitTrigger(emitter, owner, TriggerKind::StaticField, emitter.symbol({SymbolKind::Field, field}));
  }
  if (field->hasRva()) return emitImageData(emitter, field);

  Place place{.offset = field->offset(), .area = Place::Area::Static, .alias = emitter.aliasOfStatic(field)};
  if (field->isThreadStatic()) {
    place.base = emitter.call(HEARTH_ROUTINE(threadStaticBase), Type::Ptr, {emitter.typeSymbol(owner)},
                              ir::kPure | ir::kNonNull);
  } else {
    place.base = emitter.symbol({SymbolKind::StaticField, field});
    place.offset = 0;
  }
  return place;
}

Operand emitLoadStatic(Emitter& emitter, FieldDesc* field, u16 flags) {
  MethodTable* owner = field->owner();
  if (owner->isCoreLib()) {
    // The runtime supplies these, and folding the second spares the baseline whole big-endian paths.
    if (owner->isString() && field->name() == "Empty") return emitString(emitter, u"");
    if (owner->name() == "BitConverter" && field->name() == "IsLittleEndian") return emitter.boolean(true);
  }
  const Shape shape = shapeOfField(emitter, field);
  Place place = emitStaticPlace(emitter, field);
  place.flags = flags;
  const bool isFrozen = emitter.isOptimizing() && field->isInitOnly() && !field->isThreadStatic() &&
                        owner->hasClassInitializer() && emitter.view.isInitialized(owner, emitter.frequency);
  // Code may write into a struct through its address, although the field is read-only.
  if (!isFrozen || shape.kind == Kind::Struct) return emitter.loadValue(shape, place);

  if (shape.type && isCoreType(shape.type, CoreType::Boolean)) return emitter.boolean(emitter.view.readBoolean(field));
  place.flags |= ir::kInvariant;
  if (shape.kind == Kind::Reference) {
    if (MethodTable* exact = emitter.view.readObjectType(field)) {
      place.flags |= ir::kNonNull;
      return Operand::reference(emitter.loadScalar(Type::Ptr, place), exact, true);
    }
  }
  return emitter.loadValue(shape, place);
}

Shape shapeOfField(Emitter& emitter, FieldDesc* field) {
  const Shape shape = shapeWithoutLoading(field);
  if (shape.kind != Kind::Reference || shape.type || !emitter.isOptimizing()) return shape;
  try {
    const NoAssemblyLoads noLoads;
    return Shape::of(field->type());
  } catch (const std::exception&) {
    // The program need not be able to load the type of a reference that it only passes on.
    return shape;
  }
}

}  // namespace hearth
