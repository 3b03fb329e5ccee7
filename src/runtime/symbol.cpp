#include "runtime/symbol.h"

#include "runtime/entry_points.h"
#include "runtime/reflection_objects.h"
#include "runtime/statics.h"
#include "runtime/strings.h"
#include "runtime/type_init.h"
#include "support/error.h"
#include "types/field_desc.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/object.h"
#include "types/type_names.h"

namespace hearth {
namespace {

template <typename T>
T* entityOf(const Symbol& symbol) {
  return static_cast<T*>(const_cast<void*>(symbol.entity));
}

// Images lie out of reach. Few instructions name such a field, so each gets a slot of its own.
const void* newImageDataSlot(FieldDesc* field) {
  return field->owner()->loadContext().highFrequencyHeap().make<void*>(staticAddress(field));
}

}  // namespace

const void* addressOf(const Symbol& symbol) {
  switch (symbol.kind) {
    case SymbolKind::MethodEntry: return entryPointOf(entityOf<MethodDesc>(symbol));
    case SymbolKind::StaticField: return staticAddress(entityOf<FieldDesc>(symbol));
    case SymbolKind::ImageData: return newImageDataSlot(entityOf<FieldDesc>(symbol));
    case SymbolKind::TypeInitFlag: return typeInitFlag(entityOf<MethodTable>(symbol));
    case SymbolKind::TypeObject: return typeObjectSlot(TypeHandle::fromPointer(symbol.entity));
    case SymbolKind::Type:
    case SymbolKind::Method:
    case SymbolKind::Callee:
    case SymbolKind::Field:
    case SymbolKind::StringLiteral:
    case SymbolKind::Profile:
    case SymbolKind::Routine:
    case SymbolKind::Global: return symbol.entity;
  }
  __builtin_unreachable();
}

std::string describe(const Symbol& symbol) {
  const auto type = [&] { return typeName(TypeHandle::fromPointer(symbol.entity)); };
  switch (symbol.kind) {
    case SymbolKind::Type: return "type " + type();
    case SymbolKind::Method:
    case SymbolKind::Callee: return "method " + methodName(entityOf<MethodDesc>(symbol));
    case SymbolKind::MethodEntry: return "entry of " + methodName(entityOf<MethodDesc>(symbol));
    case SymbolKind::Field: return "field " + fieldName(entityOf<FieldDesc>(symbol));
    case SymbolKind::StaticField: return "static " + fieldName(entityOf<FieldDesc>(symbol));
    case SymbolKind::ImageData: return "data of " + fieldName(entityOf<FieldDesc>(symbol));
    case SymbolKind::TypeInitFlag: return "init flag of " + type();
    case SymbolKind::TypeObject: return "typeof " + type();
    case SymbolKind::StringLiteral: return fmt::format("\"{}\"", toUtf8(*entityOf<String*>(symbol)));
    case SymbolKind::Profile: return "profile";
    case SymbolKind::Routine:
    case SymbolKind::Global: return symbol.name != nullptr ? symbol.name : fmt::format("{}", symbol.entity);
  }
  __builtin_unreachable();
}

}  // namespace hearth
