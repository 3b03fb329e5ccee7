#include "tiering/cache/name_reader.h"

#include <algorithm>

#include "runtime/strings.h"
#include "tiering/cache/call_cell.h"
#include "tiering/cache/environment.h"
#include "tiering/cache/stub_identity.h"
#include "types/definition_builder.h"
#include "types/field_desc.h"
#include "types/method_factory.h"
#include "types/type_loader.h"

namespace hearth::cache {
namespace {

Arena& heap() { return LoadContext::defaultContext().lowFrequencyHeap(); }

}  // namespace

NameReader::NameReader(const Segment& segment, ModuleBinder& modules)
    : segment_(segment),
      modules_(modules),
      entities_(heap().makeArray<std::atomic<uintptr_t>>(segment.names().size()).data()) {}

const CallTarget* NameReader::callee(NameId id) {
  uintptr_t known = entities_[id].load(std::memory_order_acquire);
  if (known == 0) {
    CallCell* cell = segment_.names()[id].kind != NameKind::Routine ? CallCell::make(*this, id) : nullptr;
    if (cell == nullptr) return static_cast<CallTarget*>(resolve(id));
    if (entities_[id].compare_exchange_strong(known, reinterpret_cast<uintptr_t>(cell) | kCellTag)) return cell;
  }
  return reinterpret_cast<CallTarget*>(known & ~kCellTag);
}

void NameReader::bindLoadedModules() {
  for (u32 module = 0; module < segment_.modules().size(); ++module) modules_.bind(module);
}

bool NameReader::isReachable(NameId id) const {
  const Name name = segment_.names()[id];
  if (name.kind == NameKind::Definition) return modules_.isKnownFit(name.first);
  return isReachable(name.first) && (!name.secondIsName() || name.second == 0 || isReachable(name.second));
}

bool NameReader::canResolveUnseen(std::span<const NameId> ids) {
  const auto isNewLiteral = [&](NameId id) {
    return entities_[id].load(std::memory_order_relaxed) == 0 && segment_.names()[id].kind == NameKind::Literal;
  };
  if (std::ranges::none_of(ids, isNewLiteral)) return true;
  for (const NameId id : ids) {
    const NameKind kind = segment_.names()[id].kind;
    if (kind <= NameKind::Pointer || kind == NameKind::Field) entity(id);
  }
  return false;
}

void* NameReader::resolve(NameId id) {
  const void* found = find(segment_.names()[id]);
  entities_[id].store(reinterpret_cast<uintptr_t>(found), std::memory_order_release);
  return const_cast<void*>(found);
}

TypeDefinition& NameReader::definitionOf(Name name) {
  Module* module = modules_.bind(name.first);
  if (module == nullptr) throw AssemblyNotLoaded();
  return definitionAt({module, metadata::makeToken(metadata::Table::TypeDef, name.second)});
}

TypeList NameReader::typesOf(NameId list) {
  const std::span<const Name> names = segment_.names();
  size_t count = 0;
  for (NameId rest = list; rest != 0; rest = names[rest].second) ++count;
  TypeList types(count);
  for (TypeHandle& each : types) {
    each = type(names[list].first);
    list = names[list].second;
  }
  return types;
}

// Constraints are not checked again: they held for these same modules when the name was written.
const void* NameReader::find(Name name) {
  switch (name.kind) {
    case NameKind::Definition: return TypeFactory::load(TypeFactory::declare(definitionOf(name)), Trust::Assume);
    case NameKind::Instantiation: {
      TypeDefinition& generic = definitionOf(segment_.names()[name.first]);
      return TypeFactory::load(TypeFactory::declare(generic, typesOf(name.second).view()), Trust::Assume);
    }
    case NameKind::Array:
      return name.second == 0 ? arrayOf(type(name.first)) : mdArrayOf(type(name.first), name.second);
    case NameKind::Pointer:
      return TypeFactory::declarePointer(static_cast<ElementType>(name.second), type(name.first)).pointer();
    case NameKind::Method: return type(name.first).asMethodTable()->method(name.second);
    case NameKind::GenericMethod:
      return MethodFactory::instantiate(method(name.first), typesOf(name.second).view(), Trust::Assume);
    case NameKind::Unboxing: return method(name.first)->unboxingForm();
    case NameKind::Stub:
      return StubIdentity{static_cast<StubIdentity::Kind>(name.second), type(name.first).asMethodTable()}.make();
    case NameKind::Field: return &type(name.first).asMethodTable()->fields()[name.second];
    case NameKind::Literal: return literalSlot(segment_.textOf(name));
    case NameKind::Routine: {
      auto* target = heap().make<CallTarget>();
      target->code = executableAddressAt(name.second);
      return target;
    }
    case NameKind::List: break;
  }
  __builtin_unreachable();
}

}  // namespace hearth::cache
