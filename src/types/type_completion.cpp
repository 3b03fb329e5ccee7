// The later stages of type_factory.h, and the interface map.
#include <algorithm>
#include <vector>

#include <fmt/core.h>
#include "support/trace.h"
#include "types/assembly.h"
#include "types/core_types.h"
#include "types/field_layout.h"
#include "types/load_context.h"
#include "types/load_errors.h"
#include "types/object.h"
#include "types/publish.h"
#include "types/signature_decoder.h"
#include "types/type_desc.h"
#include "types/type_factory.h"
#include "types/type_names.h"
#include "types/type_validation.h"

namespace hearth {
namespace {

// Recursion that goes deeper than these is taken to be endless: a cycle, or a generic type that expands for ever.
constexpr u32 kMaxStructNesting = 200;
constexpr u32 kMaxInterfaceNesting = 200;
constexpr u32 kMaxDependencyChain = 1000;

constexpr u32 kMaxElementSize = 0xFFFF;

// Held only to copy a finished layout into place.
constinit Mutex layoutLock;

MethodTable* declareParent(MethodTable* type) {
  const TypeDefinition& definition = type->definition();
  if (definition.base == nullptr) return nullptr;
  if (metadata::tableOf(definition.baseToken) != metadata::Table::TypeSpec)
    return TypeFactory::declare(*definition.base);
  return SignatureDecoder(definition.module, type->genericContext()).typeOf(definition.baseToken).asMethodTable();
}

// Calls `found(interface)` for the type's own InterfaceImpl rows, until it returns true.
template <typename Predicate>
bool searchListedInterfaces(MethodTable* type, Predicate found) {
  const TypeDefinition& definition = type->definition();
  if (type->isArray()) return false;
  SignatureDecoder decoder(definition.module, type->genericContext());
  for (const metadata::Token row : definition.metadata().interfaceImplsOf(definition.token)) {
    MethodTable* interface = decoder.typeOf(definition.metadata().interfaceImpl(row).interfaceType()).asMethodTable();
    if (interface == nullptr || !interface->isInterface()) refuseType(definition, "what it implements is no interface");
    if (found(interface)) return true;
  }
  return false;
}

void traceLoaded(const MethodTable* type) {
  const TraceTopic topic = type->assembly()->isFramework() ? TraceTopic::AllLoad : TraceTopic::Load;
  if (!isTracing(topic)) return;
  trace(topic, typeName(type),
        fmt::format("type of {}, base size {}", type->assembly()->simpleName(), type->baseSize()));
}

}  // namespace

void TypeFactory::layOutNow(MethodTable* type, u32 depth) {
  if (depth > kMaxStructNesting) refuseType(type->definition(), "it contains itself");
  MethodTable* parent = declareParent(type);
  if (parent != nullptr) layOut(parent, depth);

  EEClass& eeClass = type->eeClass();
  const InstanceLayout layout =
      eeClass.isLaidOut.load(std::memory_order_acquire) ? eeClass.layout : layOutInstanceFields(type, parent, depth);
  ReferenceMap references = layout.references;
  u32 componentSize = 0;
  if (type->isArray()) {
    const TypeHandle element = type->element();
    if (element.isValueType()) {
      layOut(element.asMethodTable(), depth + 1);
      references = element.asMethodTable()->references();
    } else if (element.isReferenceType()) {
      references = ReferenceMap::singleReference();
    }
    componentSize = element.valueSize();
    if (componentSize > kMaxElementSize) refuseType(typeName(type), type->module(), "its element type is too large");
  }

  const LockGuard guard(layoutLock);
  if (!eeClass.isLaidOut.load(std::memory_order_relaxed)) {
    eeClass.layout = layout;
    eeClass.isLaidOut.store(true, std::memory_order_release);
  }
  if (type->stage_.load(std::memory_order_relaxed) != MethodTable::Stage::Declared) return;
  type->parent_ = parent;
  if (parent != nullptr) std::ranges::copy(parent->display_, type->display_);
  if (type->depth_ < MethodTable::kDisplaySize) type->display_[type->depth_] = type;
  type->references_ = references;
  type->flags_ |= componentSize | (references.empty() ? 0 : MethodTable::kHasReferences);
  if (type->isString()) {
    type->baseSize_ = String::kBaseSize;
  } else if (!type->isArray()) {
    type->baseSize_ =
        std::max(Object::kMinimumSize, alignUp(Object::kHeaderSize + Object::kDataOffset + layout.size, 8));
  }
  if (type->isNullable()) {
    type->nullableValueOffset_ = layout.fieldOffsets[1];
    type->nullableValueSize_ = type->instantiation()[0].valueSize();
  }
  type->stage_.store(MethodTable::Stage::LaidOut, std::memory_order_release);
}

std::span<MethodTable* const> TypeFactory::interfacesOf(MethodTable* type, u32 depth) {
  auto& slot = type->auxiliary().interfaces;
  if (const auto* known = slot.load(std::memory_order_acquire)) return *known;
  if (depth > kMaxInterfaceNesting) refuseType(type->definition(), "it implements itself");
  layOut(type);
  const auto inherited =
      type->parent() != nullptr ? interfacesOf(type->parent(), depth) : std::span<MethodTable* const>();
  std::vector<MethodTable*> all(inherited.begin(), inherited.end());
  const auto add = [&](MethodTable* interface) {
    const bool isNew = std::ranges::find(all, interface) == all.end();
    if (isNew) all.push_back(interface);
    return isNew;
  };
  searchListedInterfaces(type, [&](MethodTable* interface) {
    if (add(interface)) std::ranges::for_each(interfacesOf(interface, depth + 1), add);
    return false;
  });
  Arena& heap = type->loadContext().lowFrequencyHeap();
  const std::span<MethodTable* const> list = all.size() == inherited.size() ? inherited : heap.copyArray(all);
  return *publish(slot, heap.make<std::span<MethodTable* const>>(list));
}

bool TypeFactory::listsInterface(MethodTable* type, const MethodTable* interface) {
  return searchListedInterfaces(type, [&](const MethodTable* listed) { return listed == interface; });
}

// The types that one request reaches and that are not loaded yet.
class TypeFactory::LoadGroup {
 public:
  void add(TypeHandle handle, Trust trust, u32 depth) {
    if (const TypeDesc* desc = handle.asTypeDesc()) {
      if (desc->pointee()) add(desc->pointee(), trust, depth);
      if (desc->kind() != ElementType::FnPtr) return;
      add(desc->signature().returnType, trust, depth);
      for (const TypeHandle parameter : desc->signature().parameters) add(parameter, trust, depth);
      return;
    }
    MethodTable* type = handle.asMethodTable();
    if (isLoaded(type) || std::ranges::find(members_, type) != members_.end()) return;
    if (depth > kMaxDependencyChain && !type->isArray())
      refuseType(type->definition(), "its generic definition is recursive");
    members_.push_back(type);

    if (type->isArray()) add(type->element(), trust, depth + 1);
    for (const TypeHandle argument : type->instantiation()) add(argument, trust, depth + 1);
    if (trust == Trust::Check && type->isGeneric() && !type->isGenericDefinition()) checkConstraints(type);
    layOut(type);
    const Trust ownTrust = trustIn(type->definition().module);
    if (type->parent() != nullptr) add(type->parent(), ownTrust, depth + 1);
    if (ownTrust == Trust::Assume) return;
    for (MethodTable* interface : interfacesOf(type)) add(interface, ownTrust, depth + 1);
    validateDefinition(type);
  }

  void markLoaded() {
    for (MethodTable* type : members_) type->stage_.store(MethodTable::Stage::Loaded, std::memory_order_release);
    if (isTracing(TraceTopic::Load)) std::ranges::for_each(members_, traceLoaded);
  }

 private:
  std::vector<MethodTable*> members_;
};

void TypeFactory::loadNow(TypeHandle type, Trust trust) {
  LoadGroup group;
  group.add(type, trust, 0);
  group.markLoaded();
}

}  // namespace hearth
