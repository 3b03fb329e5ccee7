#include "types/method_factory.h"

#include <algorithm>

#include "support/error.h"
#include "types/constraints.h"
#include "types/core_types.h"
#include "types/intern_tables.h"
#include "types/load_context.h"
#include "types/method_body.h"
#include "types/signature_decoder.h"
#include "types/type_desc.h"
#include "types/type_names.h"

namespace hearth {
namespace {

using metadata::MemberAccess;
using metadata::MethodFlags;
using metadata::MethodImplFlags;

// The accessors of an array are Get, Set and Address, and then the constructors.
constexpr u32 kFirstConstructor = static_cast<u32>(ArrayAccessor::Constructor);

MethodKind kindOf(u32 flags, u32 implFlags) {
  if ((flags & MethodFlags::kPInvokeImpl) != 0) return MethodKind::PInvoke;
  if ((implFlags & MethodImplFlags::kCodeTypeMask) == MethodImplFlags::kRuntime) return MethodKind::Runtime;
  return (implFlags & MethodImplFlags::kInternalCall) != 0 ? MethodKind::InternalCall : MethodKind::Il;
}

void checkMethodConstraints(const MethodDesc* definition, Instantiation arguments) {
  const GenericContext context{definition->owner()->instantiation(), arguments};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const TypeDesc* parameter = definition->instantiation()[i].asTypeDesc();
    if (satisfiesConstraints(parameter, arguments[i], context)) continue;
    raise(ErrorKind::Verification, "Method {}.{}: type argument '{}' violates the constraint of type parameter '{}'.",
          typeName(definition->owner()), definition->name(), typeName(arguments[i]), parameter->name());
  }
}

}  // namespace

MethodDesc* MethodFactory::allocate(MethodTable* owner, LoadContext& context, MethodKind kind) {
  auto* method = context.highFrequencyHeap().make<MethodDesc>();
  method->code.store(initialCode, std::memory_order_relaxed);
  method->owner_ = owner;
  method->context_ = &context;
  method->definition_ = method;
  method->kind_ = kind;
  return method;
}

MethodDesc* MethodFactory::copy(const MethodDesc& original, LoadContext& context) {
  MethodDesc* method = allocate(original.owner_, context, original.kind_);
  method->name_ = original.name_;
  method->arguments_ = original.arguments_;
  method->argumentCount_ = original.argumentCount_;
  method->definition_ = original.definition_;
  method->token_ = original.token_;
  method->attributes_ = original.attributes_;
  method->implAttributes_ = original.implAttributes_;
  method->index_ = original.index_;
  method->slot_ = original.slot_;
  return method;
}

MethodDesc* MethodFactory::makeDeclared(MethodTable* owner, u32 index) {
  const TypeDefinition& definition = owner->definition();
  const metadata::MethodDefRow row = definition.methodRow(index);
  MethodDesc* method = allocate(owner, owner->loadContext(), kindOf(row.flags(), row.implFlags()));
  method->name_ = row.name();
  method->index_ = static_cast<u16>(index);
  method->token_ = definition.methods[index];
  method->attributes_ = static_cast<u16>(row.flags());
  method->implAttributes_ = static_cast<u16>(row.implFlags());
  if (method->isVirtual() && !method->isStatic()) {
    method->slot_ =
        std::ranges::lower_bound(definition.virtualMethods, index, {}, &TypeDefinition::VirtualMethod::index)->slot;
  }
  if ((metadata::BlobReader(row.signature()).peekByte() & metadata::MethodSignatureHeader::kGeneric) != 0) {
    // Instantiations share one list, since the module's heap outlives those that are unloaded.
    const Instantiation parameters = owner->isGeneric() && !owner->isGenericDefinition()
                                         ? TypeFactory::declare(owner->definition())->method(index)->instantiation()
                                         : TypeFactory::genericParametersOf(definition.module, method->token_);
    method->arguments_ = parameters.data();
    method->argumentCount_ = static_cast<u16>(parameters.size());
  }
  return method;
}

// A vector has a constructor for each level of vectors in it. Other arrays take lengths, or bounds and lengths.
u32 MethodFactory::arrayAccessorCount(const MethodTable* array) {
  if (!array->isVector()) return kFirstConstructor + 2;
  u32 count = kFirstConstructor;
  for (TypeHandle level = array; level.elementType() == ElementType::SzArray; level = level.element()) ++count;
  return count;
}

MethodDesc* MethodFactory::makeArrayAccessor(MethodTable* array, u32 index) {
  static constexpr std::string_view kNames[] = {"Get", "Set", "Address", ".ctor"};
  const auto accessor = static_cast<ArrayAccessor>(std::min(index, kFirstConstructor));
  MethodDesc* method = allocate(array, array->loadContext(), MethodKind::ArrayAccessor);
  method->name_ = kNames[static_cast<u32>(accessor)];
  method->index_ = static_cast<u16>(index);
  method->accessor_ = accessor;
  method->attributes_ = MemberAccess::kPublic;

  MethodSignature signature{.returnType = coreType(CoreType::Void), .parameters = {}, .hasThis = true};
  u32 count = array->rank();
  switch (accessor) {
    case ArrayAccessor::Get: signature.returnType = array->element(); break;
    case ArrayAccessor::Set: ++count; break;
    case ArrayAccessor::Address:
      signature.returnType = TypeFactory::declarePointer(ElementType::ByRef, array->element());
      break;
    case ArrayAccessor::Constructor:
      method->attributes_ |= MethodFlags::kRuntimeSpecialName;
      count *= index - kFirstConstructor + 1;
      break;
  }
  TypeList parameters(count);
  std::ranges::fill(parameters, coreType(CoreType::Int32));
  if (accessor == ArrayAccessor::Set) parameters[count - 1] = array->element();
  signature.parameters = parameters.view();
  method->signature_ = signature.copyTo(array->loadContext().lowFrequencyHeap());
  return method;
}

MethodDesc* MethodFactory::makeUnboxing(MethodDesc* method) {
  MethodDesc* unboxing = copy(*method, method->loadContext());
  unboxing->kind_ = MethodKind::Unboxing;
  unboxing->related_ = method;
  return unboxing;
}

MethodDesc* MethodFactory::makeDynamic(std::string_view name, MethodTable* owner, const MethodSignature& signature,
                                       std::unique_ptr<BodySource> source, LoadContext* home) {
  const TypeHandle others[] = {owner, signature.returnType};
  LoadContext& context =
      contextFor(contextFor(home != nullptr ? *home : owner->loadContext(), others), signature.parameters);
  MethodDesc* method = allocate(owner, context, MethodKind::Dynamic);
  method->name_ = context.lowFrequencyHeap().copyString(name);
  method->attributes_ = MemberAccess::kPublic | (signature.hasThis ? 0 : MethodFlags::kStatic);
  method->signature_ = signature.copyTo(context.lowFrequencyHeap());
  if (source != nullptr) method->bodySource_ = context.keep(std::move(source));
  return method;
}

MethodDesc* MethodFactory::instantiate(MethodDesc* generic, Instantiation arguments, Trust trust) {
  MethodDesc* definition = generic->genericDefinition();
  if (std::ranges::equal(arguments, definition->instantiation())) return definition;
  LoadContext& context = contextFor(definition->loadContext(), arguments);
  return context.internTables().methods.intern(
      IdentityHash().add(definition).add(arguments),
      [&](const MethodDesc& known) {
        return known.definition_ == definition && std::ranges::equal(known.instantiation(), arguments);
      },
      [&] {
        if (arguments.size() != definition->argumentCount_) {
          metadata::raiseBadImage("a method has the wrong number of type arguments");
        }
        checkTypeArguments(arguments, definition->owner()->definition());
        if (trust == Trust::Check) checkMethodConstraints(definition, arguments);
        MethodDesc* method = copy(*definition, context);
        method->arguments_ = context.lowFrequencyHeap().copyArray(arguments).data();
        return method;
      });
}

MethodDesc* newDynamicMethod(std::string_view name, MethodTable* owner, const MethodSignature& signature,
                             std::unique_ptr<BodySource> source, LoadContext* home) {
  return MethodFactory::makeDynamic(name, owner, signature, std::move(source), home);
}

MethodDesc* newDynamicMethod(std::string_view name, Module* module, const MethodSignature& signature,
                             std::unique_ptr<BodySource> source, LoadContext* home) {
  return MethodFactory::makeDynamic(name, module->moduleType(), signature, std::move(source), home);
}

}  // namespace hearth
