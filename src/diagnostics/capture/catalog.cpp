#include "diagnostics/capture/catalog.h"

#include "diagnostics/capture/moment.h"
#include "runtime/code_map.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/dispatch.h"
#include "types/field_desc.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/type_factory.h"
#include "types/type_names.h"

namespace hearth::diagnostics {
namespace {

constexpr u32 kWordSize = sizeof(void*);

const char* kindOf(const MethodTable* type) {
  if (type->hasComponentSize()) return type->isArray() ? "array" : "string";
  if (type->isValueType()) return type->isEnum() ? "enum" : "struct";
  return type->isInterface() ? "interface" : "class";
}

const char* tierOf(const MethodDesc* method) {
  if (method->isAbstract()) return "abstract";
  const void* code = method->code.load(std::memory_order_acquire);
  if (code == initialCode) return "not-compiled";
  const CodeInfo* generated = findCode(code);
  if (generated == nullptr) return "runtime";
  return generated->tier() == Tier::Baseline ? "baseline" : "optimized";
}

// Unknown where the element type alone does not tell.
ValueKind kindOf(ElementType element) {
  using enum ElementType;
  switch (element) {
    case Boolean: return ValueKind::Boolean;
    case Char: return ValueKind::Char;
    case I1:
    case I2:
    case I4:
    case I8:
    case I: return ValueKind::Signed;
    case U1:
    case U2:
    case U4:
    case U8:
    case U: return ValueKind::Unsigned;
    case R4:
    case R8: return ValueKind::Float;
    case Ptr:
    case ByRef:
    case FnPtr: return ValueKind::Pointer;
    case String:
    case Object:
    case Class:
    case Array:
    case SzArray: return ValueKind::Reference;
    case ValueType: return ValueKind::Struct;
    default: return ValueKind::Unknown;
  }
}

template <typename Describe>
void notingLoadErrors(TypeInfo& info, Describe describe) {
  try {
    describe();
  } catch (const Error& error) {
    info.loadError = error.message();
  } catch (const AssemblyNotLoaded&) {
    info.loadError = "some members need an assembly that the process has not loaded";
  }
}

TypeInfo outline(MethodTable* type) {
  TypeInfo info;
  info.address = addressOf(type);
  info.name = typeName(type);
  info.kind = kindOf(type);
  info.assembly = type->assembly()->simpleName();
  info.context = addressOf(&type->loadContext());
  info.definition = type->isArray() ? info.address : addressOf(&type->definition());
  info.eeClass = addressOf(&type->eeClass());
  info.parent = addressOf(type->parent());
  info.isApplication = !type->assembly()->isFramework();
  info.isGenericDefinition = type->isGenericDefinition();
  info.baseSize = type->baseSize();
  info.componentSize = type->componentSize();
  info.instanceSize = type->instanceSize();
  info.inlineArrayLength = type->inlineArrayLength();
  type->references().forEachOffset([&](u32 offset) { info.references.push_back(offset); });
  return info;
}

}  // namespace

TypeInfo& Catalog::add(MethodTable* type, Detail detail) {
  const auto [found, isNew] = entries_.try_emplace(type, Entry{nullptr, Detail::Name});
  Entry& entry = found->second;
  if (isNew) entry.info = &types_.emplace_back(outline(type));
  const bool isDeeper = detail > entry.detail;
  for (const Detail step : {Detail::Fields, Detail::Members}) {
    if (entry.detail < step && step <= detail) pending_.emplace_back(type, entry.detail = step);
  }
  if ((isNew || isDeeper) && type->parent() != nullptr) add(type->parent(), detail);
  return *entry.info;
}

u32 Catalog::indexOf(MethodDesc* method) {
  const auto [found, isNew] = methodIndexes_.try_emplace(method, methods_.size());
  if (isNew) methods_.push_back({methodName(method), addressOf(method->owner()), tierOf(method)});
  return found->second;
}

void Catalog::moveTo(Description& description) {
  while (!pending_.empty()) {
    const auto [type, step] = pending_.back();
    pending_.pop_back();
    TypeInfo& info = *entries_.at(type).info;
    step == Detail::Fields ? describeFields(type, info, Storage::Instance) : describeMembers(type, info);
  }
  description.types.assign(std::move_iterator(types_.begin()), std::move_iterator(types_.end()));
  description.methods = std::move(methods_);
}

void Catalog::describeFields(MethodTable* type, TypeInfo& info, Storage wanted) {
  notingLoadErrors(info, [&] {
    if (type->isArray()) info.element = shapeOf(type->element());
    for (FieldDesc& field : type->fields()) {
      const Storage storage = !field.isStatic()        ? Storage::Instance
                              : field.isThreadStatic() ? Storage::ThreadStatic
                                                       : Storage::Static;
      if (storage != wanted || field.isLiteral() || field.hasRva()) continue;
      info.fields.push_back(
          {std::string(field.name()), fieldTypeName(&field), storage, field.offset(), shapeOf(field)});
      if (storage == Storage::Instance && type->inlineArrayLength() != 0) info.element = info.fields.back().shape;
    }
  });
}

void Catalog::describeMembers(MethodTable* type, TypeInfo& info) {
  describeFields(type, info, Storage::Static);
  describeFields(type, info, Storage::ThreadStatic);
  notingLoadErrors(info, [&] {
    for (u32 slot = 0; slot < type->definition().slotCount; ++slot) {
      info.slots.push_back(indexOf(methodInSlot(type, slot)));
    }
  });
  notingLoadErrors(info, [&] {
    for (const MethodTable* interface : TypeFactory::interfacesOf(type)) info.interfaces.push_back(typeName(interface));
  });
}

ValueShape Catalog::shapeOf(TypeHandle type) {
  const ValueKind kind = kindOf(type.elementType());
  if (kind != ValueKind::Struct) return {kind, type.valueSize()};
  return {kind, type.valueSize(), add(type.asMethodTable(), Detail::Fields).address};
}

// The class of a reference field may lie in an assembly that is not loaded, and need not be known.
ValueShape Catalog::shapeOf(FieldDesc& field) {
  metadata::SignatureReader reader(field.signatureBlob());
  reader.readFieldHeader();
  reader.skipModifiers();
  reader.consume(ElementType::GenericInst);
  const ValueKind kind = kindOf(reader.readElementType());
  if (kind == ValueKind::Reference || kind == ValueKind::Pointer) return {kind, kWordSize};
  return shapeOf(field.type());
}

}  // namespace hearth::diagnostics
