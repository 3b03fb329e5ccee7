// The first stage of type_factory.h: giving each type its one MethodTable or TypeDesc.
#include <algorithm>

#include "support/error.h"
#include "types/assembly.h"
#include "types/core_types.h"
#include "types/intern_tables.h"
#include "types/load_context.h"
#include "types/load_errors.h"
#include "types/object.h"
#include "types/publish.h"
#include "types/signature_decoder.h"
#include "types/type_desc.h"
#include "types/type_factory.h"
#include "types/type_names.h"

namespace hearth {
namespace {

using metadata::TypeFlags;

bool anyOpen(Instantiation types) { return std::ranges::any_of(types, &TypeHandle::isOpen); }

u32 flagsOf(const TypeDefinition& type) {
  if (type.isCoreLibType("System", "String")) return MethodTable::kHasComponentSize | sizeof(char16_t);
  u32 flags = 0;
  if (type.kind == TypeKind::Interface) {
    flags = MethodTable::kCategoryInterface;
  } else if (type.kind == TypeKind::Enum) {
    flags = MethodTable::kCategoryEnum;
  } else if (type.kind == TypeKind::Struct && type.elementType != ElementType::ValueType) {
    flags = MethodTable::kCategoryPrimitive;
  } else if (type.kind == TypeKind::Struct) {
    flags = type.isCoreLibType("System", "Nullable`1") ? MethodTable::kCategoryNullable : MethodTable::kCategoryStruct;
  }
  if (type.isByRefLike) flags |= MethodTable::kByRefLike;
  if (type.hasFinalizer) flags |= MethodTable::kHasFinalizer;
  if (type.isDynamicInterfaceCastable) flags |= MethodTable::kDynamicInterfaceCastable;
  if (type.defaultConstructorToken != 0) flags |= MethodTable::kHasDefaultConstructor;
  return flags;
}

// All that a layout can depend on is, for each argument, the layout of a value type or that it is none.
EEClass& classFor(TypeDefinition& definition, Instantiation arguments) {
  if (definition.kind == TypeKind::Interface || std::ranges::none_of(arguments, &TypeHandle::isValueType)) {
    return *definition.sharedClass;
  }
  const auto classOf = [](TypeHandle type) -> const EEClass* {
    return type.isValueType() ? &type.asMethodTable()->eeClass() : nullptr;
  };
  LoadContext* context = definition.sharedClass->context;
  IdentityHash hash;
  hash.add(&definition);
  for (const TypeHandle argument : arguments) {
    hash.add(classOf(argument));
    if (argument.isValueType()) context = &LoadContext::shorterLived(*context, *classOf(argument)->context);
  }
  return *context->internTables().classes.intern(
      hash,
      [&](const EEClass& known) {
        return known.definition == &definition && std::ranges::equal(known.argumentClasses, arguments, {}, {}, classOf);
      },
      [&] {
        Arena& heap = context->lowFrequencyHeap();
        const auto classes = heap.makeArray<const EEClass*>(arguments.size());
        std::ranges::transform(arguments, classes.begin(), classOf);
        auto* made = heap.make<EEClass>();
        made->definition = &definition;
        made->context = context;
        made->argumentClasses = classes;
        return made;
      });
}

// Shared by all array types, whose MethodTables hold what differs.
EEClass& arrayClass() {
  static constinit std::atomic<EEClass*> shared = nullptr;
  if (EEClass* known = shared.load(std::memory_order_acquire)) return *known;
  TypeDefinition& base = coreType(CoreType::Array)->definition();
  Arena& heap = base.module->heap();
  auto* definition = heap.make<TypeDefinition>();
  definition->module = base.module;
  definition->token = metadata::makeToken(metadata::Table::TypeDef, 0);
  definition->attributes = TypeFlags::kPublic | TypeFlags::kSealed | TypeFlags::kSerializable;
  definition->name = definition->nameSpace = "";
  definition->kind = TypeKind::Array;
  definition->isValidated = true;
  definition->base = &base;
  definition->depth = static_cast<u16>(base.depth + 1);
  definition->slotCount = base.slotCount;
  EEClass* made = definition->sharedClass = heap.make<EEClass>();
  made->definition = definition;
  made->context = &LoadContext::defaultContext();
  made->isLaidOut = true;
  return *publish(shared, made);
}

[[noreturn]] void refuseConstructed(TypeHandle element, std::string_view suffix, std::string_view reason) {
  refuseType(typeName(element).append(suffix), element.module(), reason);
}

}  // namespace

Trust trustIn(const Module* module) { return module->assembly()->isFramework() ? Trust::Assume : Trust::Check; }

LoadContext& contextFor(LoadContext& context, Instantiation types) {
  LoadContext* result = &context;
  for (const TypeHandle type : types) result = &LoadContext::shorterLived(*result, type.loadContext());
  return *result;
}

void checkTypeArguments(Instantiation arguments, const TypeDefinition& user) {
  for (const TypeHandle argument : arguments) {
    if (argument.isTypeDesc() ? !argument.isGenericParameter() : argument.isVoid()) {
      refuseType(user, fmt::format("'{}' cannot be a type argument", typeName(argument)));
    }
  }
}

MethodTable* TypeFactory::allocate(EEClass& eeClass, LoadContext& context, u32 flags) {
  static_assert(offsetof(MethodTable, baseSize_) == MethodTable::kBaseSizeOffset);
  static_assert(offsetof(MethodTable, interfaceCount_) == 0x0E);
  static_assert(offsetof(MethodTable, parent_) == MethodTable::kParentOffset);
  static_assert(offsetof(MethodTable, dispatchCache_) == MethodTable::kDispatchCacheOffset);
  static_assert(offsetof(MethodTable, auxiliary_) == MethodTable::kAuxiliaryOffset);
  static_assert(offsetof(MethodTable, perInstantiation_) == MethodTable::kElementOffset);
  static_assert(offsetof(MethodTable, nullableValueOffset_) == 0x38);
  static_assert(offsetof(MethodTable, display_) == MethodTable::kDisplayOffset);
  static_assert(sizeof(MethodTable) == MethodTable::kVtableOffset);
  static_assert(offsetof(AuxiliaryData, runtimeType) == MethodTable::kRuntimeTypeOffset);
  static_assert(offsetof(TypeDesc, runtimeType_) == 8);

  const TypeDefinition& definition = *eeClass.definition;
  const u16 slotCount = definition.kind == TypeKind::Interface ? 0 : definition.slotCount;
  Arena& heap = context.highFrequencyHeap();
  auto* type = new (heap.allocate(MethodTable::slotOffset(slotCount))) MethodTable();
  type->flags_ = flags | (context.isCollectible() ? MethodTable::kCollectible : 0);
  type->elementType_ = definition.elementType;
  type->depth_ = definition.depth;
  type->slotCount_ = slotCount;
  type->dispatchCache_.store(DispatchCache::empty(), std::memory_order_relaxed);
  type->auxiliary_ = heap.make<AuxiliaryData>();
  type->auxiliary_->context = &context;
  type->class_ = &eeClass;
  CallTarget* placeholders = placeholderFor(slotCount) - slotCount;
  for (u32 slot = 0; slot < slotCount; ++slot)
    type->vtable()[slot].store(placeholders + slot, std::memory_order_relaxed);
  return type;
}

MethodTable* TypeFactory::allocateInstance(TypeDefinition& definition, Instantiation arguments, LoadContext& context) {
  const bool isDefinition = arguments.data() == definition.parameters.data();
  u32 flags = flagsOf(definition) | (anyOpen(arguments) ? MethodTable::kOpen : 0);
  if (!arguments.empty()) flags |= isDefinition ? MethodTable::kGenericDefinition : MethodTable::kGenericInstantiation;
  MethodTable* type = allocate(classFor(definition, arguments), context, flags);
  type->auxiliary_->arguments =
      isDefinition ? arguments.data() : context.highFrequencyHeap().copyArray(arguments).data();
  type->perInstantiation_ = reinterpret_cast<uintptr_t>(&type->auxiliary_->arguments);
  return type;
}

MethodTable* TypeFactory::declare(TypeDefinition& definition) {
  if (MethodTable* known = definition.typical.load(std::memory_order_acquire)) return known;
  return publish(definition.typical,
                 allocateInstance(definition, definition.parameters, definition.module->loadContext()));
}

MethodTable* TypeFactory::declare(TypeDefinition& definition, Instantiation arguments) {
  if (std::ranges::equal(arguments, definition.parameters)) return declare(definition);
  LoadContext& context = contextFor(*definition.sharedClass->context, arguments);
  return context.internTables().instantiations.intern(
      IdentityHash().add(&definition).add(arguments),
      [&](const MethodTable& known) {
        return &known.definition() == &definition && std::ranges::equal(known.instantiation(), arguments);
      },
      [&] {
        if (arguments.size() != definition.parameters.size())
          refuseType(definition, "the number of type arguments is wrong");
        checkTypeArguments(arguments, definition);
        return allocateInstance(definition, arguments, context);
      });
}

MethodTable* TypeFactory::internArray(TypeHandle element, u32 rank, bool isVector) {
  LoadContext& context = element.loadContext();
  return context.internTables().arrays.intern(
      IdentityHash().add(element.bits()).add(rank),
      [&](const MethodTable& known) {
        return known.element() == element && known.isVector() == isVector && known.rank() == rank;
      },
      [&] {
        if (rank == 0 || rank > Array::kMaxRank) refuseConstructed(element, "[]", "an array has 1 to 32 dimensions");
        if (element.isByRef() || element.isByRefLike() || element.isVoid()) {
          refuseConstructed(element, "[]", "an array cannot hold byrefs, byref-like values or void");
        }
        const u32 flags = MethodTable::kHasComponentSize | (element.isOpen() ? MethodTable::kOpen : 0) |
                          (isVector ? MethodTable::kCategoryVector : MethodTable::kCategoryArray);
        MethodTable* type = allocate(arrayClass(), context, flags);
        type->elementType_ = isVector ? ElementType::SzArray : ElementType::Array;
        type->baseSize_ = Object::kMinimumSize + (isVector ? 0 : rank * 2 * sizeof(i32));
        type->perInstantiation_ = element.bits();
        return type;
      });
}

MethodTable* TypeFactory::declareVector(TypeHandle element) {
  if (element.isTypeDesc()) return internArray(element, 1, true);
  std::atomic<MethodTable*>& slot = element.asMethodTable()->auxiliary().vectorType;
  MethodTable* known = slot.load(std::memory_order_acquire);
  return known != nullptr ? known : publish(slot, internArray(element, 1, true));
}

MethodTable* TypeFactory::declareArray(TypeHandle element, u32 rank) { return internArray(element, rank, false); }

TypeHandle TypeFactory::declarePointer(ElementType kind, TypeHandle pointee) {
  LoadContext& context = pointee.loadContext();
  return TypeHandle(context.internTables().descs.intern(
      IdentityHash().add(pointee.bits()).add(static_cast<u8>(kind)),
      [&](const TypeDesc& known) { return known.kind_ == kind && known.pointee_ == pointee; },
      [&] {
        if (pointee.isByRef())
          refuseConstructed(pointee, kind == ElementType::Ptr ? "*" : "&", "nothing can point to a byref");
        auto* made = context.lowFrequencyHeap().make<TypeDesc>();
        made->kind_ = kind;
        made->isOpen_ = pointee.isOpen();
        made->module_ = pointee.module();
        made->context_ = &context;
        made->pointee_ = pointee;
        return made;
      }));
}

TypeHandle TypeFactory::declareFunctionPointer(const MethodSignature& signature) {
  // Which unmanaged convention it has is no part of a function pointer's identity.
  MethodSignature key = signature;
  key.suppressesGcTransition = false;
  if (key.isUnmanaged()) key.convention = CallingConvention::Unmanaged;
  LoadContext& context = contextFor(key.returnType.loadContext(), key.parameters);
  return TypeHandle(context.internTables().descs.intern(
      IdentityHash().add(key.returnType.bits()).add(key.parameters),
      [&](const TypeDesc& known) {
        const MethodSignature* other = known.signature_;
        return other != nullptr && other->convention == key.convention && other->hasThis == key.hasThis &&
               other->returnType == key.returnType && std::ranges::equal(other->parameters, key.parameters);
      },
      [&] {
        auto* made = context.lowFrequencyHeap().make<TypeDesc>();
        made->kind_ = ElementType::FnPtr;
        made->isOpen_ = key.returnType.isOpen() || anyOpen(key.parameters);
        made->module_ = key.returnType.module();
        made->context_ = &context;
        made->signature_ = key.copyTo(context.lowFrequencyHeap());
        return made;
      }));
}

TypeHandle TypeFactory::substitute(TypeHandle type, const GenericContext& context) {
  if (!type.isOpen()) return type;
  const auto substituteAll = [&](Instantiation types) {
    TypeList result(types.size());
    std::ranges::transform(types, result.begin(), [&](TypeHandle each) { return substitute(each, context); });
    return result;
  };
  switch (const ElementType kind = type.elementType()) {
    case ElementType::Var:
    case ElementType::MVar: {
      const Instantiation arguments = kind == ElementType::Var ? context.typeArguments : context.methodArguments;
      const u32 index = type.asTypeDesc()->index();
      return index < arguments.size() ? arguments[index] : type;
    }
    case ElementType::Ptr:
    case ElementType::ByRef: return declarePointer(kind, substitute(type.element(), context));
    case ElementType::SzArray: return declareVector(substitute(type.element(), context));
    case ElementType::Array: return declareArray(substitute(type.element(), context), type.asMethodTable()->rank());
    case ElementType::FnPtr: {
      MethodSignature signature = type.asTypeDesc()->signature();
      TypeList parameters = substituteAll(signature.parameters);
      signature.returnType = substitute(signature.returnType, context);
      signature.parameters = parameters.view();
      return declareFunctionPointer(signature);
    }
    default:
      return declare(type.asMethodTable()->definition(), substituteAll(type.asMethodTable()->instantiation()).view());
  }
}

Instantiation TypeFactory::genericParametersOf(Module* module, u32 typeOrMethod) {
  const metadata::TokenList rows = module->metadata().genericParamsOf(typeOrMethod);
  if (rows.empty()) return {};
  const auto parameters = module->heap().makeArray<TypeHandle>(rows.size());
  for (u32 index = 0; index < rows.size(); ++index) {
    TypeDesc* parameter = module->caches.genericParameters.find(metadata::rowOf(rows[index]));
    if (parameter == nullptr) {
      parameter = module->heap().make<TypeDesc>();
      parameter->kind_ =
          metadata::tableOf(typeOrMethod) == metadata::Table::TypeDef ? ElementType::Var : ElementType::MVar;
      parameter->isOpen_ = true;
      parameter->attributes_ = static_cast<u16>(module->metadata().genericParam(rows[index]).flags());
      parameter->index_ = index;
      parameter->module_ = module;
      parameter->context_ = &module->loadContext();
      parameter->token_ = rows[index];
      parameter->ownerToken_ = typeOrMethod;
      parameter = module->remember(module->caches.genericParameters, rows[index], parameter);
    }
    parameters[index] = TypeHandle(parameter);
  }
  return parameters;
}

}  // namespace hearth
