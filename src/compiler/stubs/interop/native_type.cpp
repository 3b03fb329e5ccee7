#include "compiler/stubs/interop/native_type.h"

#include <algorithm>

#include "compiler/stubs/stub_methods.h"
#include "metadata/marshal_descriptor.h"
#include "support/error.h"
#include "types/field_desc.h"
#include "types/load_context.h"
#include "types/module.h"
#include "types/type_names.h"

namespace hearth::interop {
namespace {

using MarshalAs = metadata::NativeType;
using metadata::MarshalDescriptor;
using metadata::readMarshalDescriptor;

enum class Position : u8 { Parameter, Field, Element };

// Only a class that contains itself nests this deeply.
constexpr u32 kMaxDepth = 64;

[[noreturn]] void refuse(TypeHandle type, std::string_view reason) {
  raise(ErrorKind::MarshalDirective, "The type '{}' {}.", typeName(type), reason);
}

// `home` is the context of the method or struct that is being described.
const NativeType* keep(const NativeType& type, LoadContext& home) {
  return home.lowFrequencyHeap().make<NativeType>(type);
}

NativeType scalar(NativeKind kind, TypeHandle managed, u32 size = sizeof(void*)) {
  NativeType type;
  type.kind = kind;
  type.managed = managed;
  type.size = type.alignment = size;
  return type;
}

NativeType repeated(NativeKind kind, TypeHandle managed, u32 count, u32 unitSize, u32 alignment) {
  if (count == 0 || u64{count} * unitSize > INT32_MAX) refuse(managed, "has an invalid SizeConst");
  NativeType type = scalar(kind, managed, alignment);
  type.count = count;
  type.size = count * unitSize;
  return type;
}

bool derivesFromCore(const MethodTable* type, std::string_view nameSpace, std::string_view name) {
  for (; type != nullptr; type = type->parent()) {
    if (type->isCoreLib() && type->hasName(nameSpace, name)) return true;
  }
  return false;
}

const NativeType* layoutAt(MethodTable* type, u32 depth);

class Describer {
 public:
  Describer(const MarshalDescriptor& descriptor, Position position, bool isWide, u32 depth, LoadContext& home)
      : descriptor_(descriptor),
        as_(descriptor.type),
        position_(position),
        isWide_(isWide),
        depth_(depth),
        home_(home) {}

  NativeType describe(TypeHandle type) const {
    if (as_ == MarshalAs::CustomMarshaler) refuse(type, "cannot have a custom marshaler in a field");
    if (as_ == MarshalAs::AsAny) refuse(type, "is marshalled AsAny, which Hearth does not support");
    if (type.isPointer() || type.isFunctionPointer()) return scalar(NativeKind::Blittable, type);
    MethodTable* table = type.asMethodTable();
    if (table == nullptr) refuse(type, "has no native form");
    if (table->isArray()) return describeArray(table);
    if (table->isString()) return describeText(NativeKind::String, table);
    return table->isValueType() ? describeValue(table) : describeClass(table);
  }

 private:
  bool isOneByte() const { return as_ == MarshalAs::I1 || as_ == MarshalAs::U1; }

  NativeType describeValue(MethodTable* type) const {
    if (type->elementType() == ElementType::Boolean) {
      if (!isOneByte() && as_ != MarshalAs::Bool && as_ != MarshalAs::None)
        refuse(type, "must be paired with I1, U1 or Bool");
      return scalar(NativeKind::Bool, type, isOneByte() ? 1 : 4);
    }
    if (type->elementType() == ElementType::Char) {
      const bool isWide = as_ == MarshalAs::I2 || as_ == MarshalAs::U2 || (isWide_ && !isOneByte());
      return isWide ? scalar(NativeKind::Blittable, type, 2) : scalar(NativeKind::AnsiChar, type, 1);
    }
    if (type->isPrimitive() || type->isEnum()) return scalar(NativeKind::Blittable, type, type->valueSize());
    if (derivesFromCore(type, "System", "DateTime")) return scalar(NativeKind::Date, type);
    if (derivesFromCore(type, "System.Runtime.InteropServices", "HandleRef") && position_ == Position::Parameter) {
      return scalar(NativeKind::HandleRef, type);
    }
    if (derivesFromCore(type, "System.Runtime.InteropServices", "ArrayWithOffset") &&
        position_ == Position::Parameter) {
      return scalar(NativeKind::ArrayWithOffset, type);
    }
    if (as_ == MarshalAs::Currency) {
      if (!derivesFromCore(type, "System", "Decimal")) refuse(type, "cannot be paired with Currency");
      return scalar(NativeKind::Currency, type);
    }
    if (type->isByRefLike() && type->hasByRefs()) refuse(type, "holds managed pointers");
    const NativeType* layout = layoutAt(type, depth_);
    if (type->isGeneric() && !layout->isBlittable() && position_ == Position::Parameter)
      refuse(type, "is generic and not blittable");
    if (as_ != MarshalAs::LpStruct) return *layout;
    if (!layout->isBlittable() || position_ != Position::Parameter) refuse(type, "cannot be paired with LPStruct");
    NativeType pointer = scalar(NativeKind::ValuePointer, type);
    pointer.element = layout;
    return pointer;
  }

  NativeType describeText(NativeKind kind, MethodTable* type) const {
    NativeType text = scalar(kind, type);
    text.isWide = isWide_;
    if (as_ == MarshalAs::LpStr || as_ == MarshalAs::LpUtf8Str) {
      text.isWide = false;
    } else if (as_ == MarshalAs::LpWStr || as_ == MarshalAs::LpTStr) {
      text.isWide = true;
    } else if ((as_ == MarshalAs::BStr || as_ == MarshalAs::TBStr) && kind == NativeKind::String) {
      text.kind = NativeKind::BStr;
    } else if (as_ == MarshalAs::AnsiBStr && kind == NativeKind::String) {
      text.kind = NativeKind::AnsiBStr;
      text.isWide = false;
    } else if (as_ == MarshalAs::ByValTStr && position_ == Position::Field) {
      const u32 unit = isWide_ ? 2 : 1;
      text = repeated(NativeKind::FixedString, type, descriptor_.size, unit, unit);
      text.isWide = isWide_;
    } else if (as_ != MarshalAs::None) {
      refuse(type, "must be paired with LPStr, LPWStr, LPTStr, LPUTF8Str, BStr or, in a field, ByValTStr");
    }
    return text;
  }

  NativeType describeArray(MethodTable* type) const {
    if (position_ == Position::Element) refuse(type, "is a nested array");
    MarshalDescriptor ofElement;
    if (descriptor_.elementType != MarshalAs::Unspecified) ofElement.type = descriptor_.elementType;
    const NativeType* element =
        keep(Describer(ofElement, Position::Element, isWide_, depth_, home_).describe(type->element()), home_);
    NativeType array = scalar(NativeKind::ArrayPointer, type);
    if (position_ == Position::Field) {
      if (as_ != MarshalAs::ByValArray) refuse(type, "must be paired with ByValArray in a field");
      array = repeated(NativeKind::FixedArray, type, descriptor_.size, element->size, element->alignment);
    } else if (as_ != MarshalAs::None && as_ != MarshalAs::LpArray) {
      refuse(type, "must be paired with LPArray");
    }
    array.count = descriptor_.size;
    array.countParameter = descriptor_.sizeParameter;
    array.element = element;
    return array;
  }

  NativeType describeClass(MethodTable* type) const {
    if (type->isGeneric()) refuse(type, "is generic and not blittable");
    if (position_ == Position::Element) refuse(type, "cannot be the element of a marshalled array");
    if (derivesFromCore(type, "System", "Delegate")) return scalar(NativeKind::Delegate, type);
    if (derivesFromCore(type, "System.Runtime.InteropServices", "SafeHandle"))
      return scalar(NativeKind::SafeHandle, type);
    if (derivesFromCore(type, "System.Runtime.InteropServices", "CriticalHandle"))
      return scalar(NativeKind::CriticalHandle, type);
    if (derivesFromCore(type, "System.Text", "StringBuilder") && position_ == Position::Parameter) {
      return describeText(NativeKind::StringBuilder, type);
    }
    const NativeType* layout = layoutAt(type, depth_);
    NativeType result = position_ == Position::Field
                            ? repeated(NativeKind::InlineClass, type, 1, layout->size, layout->alignment)
                            : scalar(NativeKind::ClassPointer, type);
    result.element = layout;
    return result;
  }

  const MarshalDescriptor& descriptor_;
  MarshalAs as_;
  Position position_;
  bool isWide_;
  u32 depth_;
  LoadContext& home_;
};

// Places the fields as a C compiler would, after those of the base class.
NativeType layOut(MethodTable* type, u32 depth) {
  if (type->layoutKind() == LayoutKind::Auto) refuse(type, "has no sequential or explicit layout");
  if (depth > kMaxDepth) refuse(type, "contains itself");
  const metadata::Metadata& metadata = type->module()->metadata();
  const std::optional<metadata::ClassLayoutRow> declared = metadata.classLayoutOf(type->token());
  const u32 packing = declared && declared->packing() != 0 ? declared->packing() : UINT32_MAX;
  const bool isWide =
      (type->attributes() & metadata::TypeFlags::kStringFormatMask) == metadata::TypeFlags::kUnicodeClass;

  NativeType layout = scalar(NativeKind::Blittable, type, 1);
  std::vector<NativeField> fields;
  u32 start = 0;
  if (!type->isValueType() && type->depth() > 1) {
    const NativeType* base = layoutAt(type->parent(), depth + 1);
    layout.kind = base->kind;
    layout.alignment = std::min(base->alignment, packing);
    fields.assign(base->fields.begin(), base->fields.end());
    start = fields.empty() ? 0 : base->size;
  }

  const size_t inherited = fields.size();
  LoadContext& home = type->loadContext();
  for (FieldDesc& field : type->fields()) {
    if (field.isStatic()) continue;
    const MarshalDescriptor descriptor = readMarshalDescriptor(metadata.marshalOf(field.token()));
    const NativeType* native =
        keep(Describer(descriptor, Position::Field, isWide, depth + 1, home).describe(field.type()), home);
    fields.push_back({&field, 0, native});
    if (!native->isBlittable()) layout.kind = NativeKind::Struct;
  }

  u32 end = start;
  for (auto& [field, offset, native] : std::span(fields).subspan(inherited)) {
    const u32 alignment = std::min(native->alignment, packing);
    if (!type->hasExplicitLayout()) {
      offset = alignUp(end, alignment);
    } else {
      offset = layout.isBlittable() ? field->offset() : start + metadata.fieldOffsetOf(field->token()).value_or(0);
    }
    end = std::max(end, offset + native->size);
    layout.alignment = std::max(layout.alignment, alignment);
    if (offset != field->offset()) layout.kind = NativeKind::Struct;
  }

  const u32 declaredSize = declared ? declared->size() : 0;
  layout.size =
      std::max<u32>(1, declaredSize != 0 ? std::max(end, start + declaredSize) : alignUp(end, layout.alignment));
  layout.fields = type->loadContext().lowFrequencyHeap().copyArray(fields);
  if (layout.isBlittable() && type->isValueType()) {
    // Inline arrays, vectors and Int128 are larger, or more aligned, than their fields say.
    layout.size = type->valueSize();
    layout.alignment = type->valueAlignment();
  } else if (type->inlineArrayLength() != 0) {
    const NativeType* element = fields.at(0).type;
    layout = repeated(NativeKind::InlineArray, type, type->inlineArrayLength(), element->size, layout.alignment);
    layout.element = element;
    layout.fields = type->loadContext().lowFrequencyHeap().copyArray(fields);
  }
  return layout;
}

const NativeType* layoutAt(MethodTable* type, u32 depth) {
  return stubs::makeOnce(stubs::stubsOf(type).nativeLayout,
                         [=] { return keep(layOut(type, depth), type->loadContext()); });
}

}  // namespace

const NativeType* describeParameter(TypeHandle type, Module* module, metadata::Blob marshalAs, bool isWide) {
  const MarshalDescriptor descriptor = readMarshalDescriptor(marshalAs);
  LoadContext& home = LoadContext::shorterLived(module->loadContext(), type.loadContext());
  if (descriptor.type != MarshalAs::CustomMarshaler)
    return keep(Describer(descriptor, Position::Parameter, isWide, 0, home).describe(type), home);
  if (!type.isReferenceType()) refuse(type, "cannot have a custom marshaler, since it is no class");
  NativeType custom = scalar(NativeKind::Custom, type);
  custom.marshaler = module->loadContext().lowFrequencyHeap().make<CustomMarshaler>(module, descriptor.marshalerName,
                                                                                    descriptor.marshalerCookie);
  return keep(custom, home);
}

const NativeType* nativeLayoutOf(MethodTable* type) { return layoutAt(type, 0); }

}  // namespace hearth::interop
