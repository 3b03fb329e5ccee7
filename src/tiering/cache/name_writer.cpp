#include "tiering/cache/name_writer.h"

#include <ranges>

#include "tiering/cache/environment.h"
#include "tiering/cache/modules.h"
#include "tiering/cache/stub_identity.h"
#include "types/field_desc.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth::cache {

template <typename Make>
NameId NameWriter::once(const void* entity, Make make) {
  const auto key = reinterpret_cast<u64>(entity);
  NameId id = known_.find(key);
  if (id == 0 && (id = make()) != 0) known_.set(key, id);
  return id;
}

NameId NameWriter::add(NameKind kind, NameId first, u32 second) {
  return first != 0 ? builder_.addName({kind, first, second}) : 0;
}

NameId NameWriter::addGeneric(NameKind kind, NameId generic, Instantiation arguments) {
  NameId list = 0;
  for (const TypeHandle argument : arguments | std::views::reverse) {
    list = add(NameKind::List, nameOf(argument), list);
    if (list == 0) return 0;
  }
  return add(kind, generic, list);
}

NameId NameWriter::nameOfDefinition(const MethodTable* type) {
  return once(&type->definition(), [&]() -> NameId {
    const LiveModule* module = modules_.of(type->module());
    if (module == nullptr) return 0;
    return builder_.addName({NameKind::Definition, module->number, metadata::rowOf(type->token())});
  });
}

NameId NameWriter::nameOf(TypeHandle type) {
  return once(type.pointer(), [&]() -> NameId {
    const MethodTable* table = type.asMethodTable();
    if (table == nullptr) {
      return type.element() ? add(NameKind::Pointer, nameOf(type.element()), static_cast<u32>(type.elementType())) : 0;
    }
    if (table->isArray()) return add(NameKind::Array, nameOf(table->element()), table->isVector() ? 0 : table->rank());
    const NameId definition = nameOfDefinition(table);
    if (!table->isGeneric() || table->isGenericDefinition()) return definition;
    return addGeneric(NameKind::Instantiation, definition, table->instantiation());
  });
}

NameId NameWriter::nameOfDynamic(MethodDesc* method) {
  if (method->bodySource() == nullptr) {
    const u32 offset = executableOffsetOf(method->code.load());
    return offset != kNone ? builder_.addName({NameKind::Routine, 0, offset}) : 0;
  }
  const std::optional<StubIdentity> stub = StubIdentity::of(method);
  return stub ? add(NameKind::Stub, nameOf(stub->delegateType), static_cast<u32>(stub->kind)) : 0;
}

NameId NameWriter::nameOf(MethodDesc* method) {
  return once(method, [&] {
    if (method->kind() == MethodKind::Dynamic) return nameOfDynamic(method);
    if (method->kind() == MethodKind::Unboxing) return add(NameKind::Unboxing, nameOf(method->wrapped()), 0);
    if (!method->isGeneric() || method->isGenericDefinition()) {
      return add(NameKind::Method, nameOf(method->owner()), method->indexInOwner());
    }
    return addGeneric(NameKind::GenericMethod, nameOf(method->genericDefinition()), method->instantiation());
  });
}

NameId NameWriter::nameOf(FieldDesc* field) {
  return once(field, [&] {
    return add(NameKind::Field, nameOf(field->owner()), static_cast<u32>(field - field->owner()->fields().data()));
  });
}

NameId NameWriter::nameOfLiteral(Object* const* slot) {
  return once(slot, [&] { return builder_.addLiteral(static_cast<String*>(*slot)->view()); });
}

}  // namespace hearth::cache
