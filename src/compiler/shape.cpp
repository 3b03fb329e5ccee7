#include "compiler/shape.h"

#include <algorithm>
#include <optional>

#include "compiler/vector_intrinsics.h"
#include "metadata/signature.h"
#include "support/error.h"
#include "types/field_desc.h"
#include "types/method_desc.h"
#include "types/method_table.h"
#include "types/module.h"
#include "types/type_names.h"

namespace hearth {
namespace {

using ir::Type;

// Void for whatever is no primitive and no unmanaged pointer.
Type numberType(ElementType element) {
  switch (element) {
    case ElementType::I1: return Type::I8;
    case ElementType::Boolean:
    case ElementType::U1: return Type::U8;
    case ElementType::I2: return Type::I16;
    case ElementType::Char:
    case ElementType::U2: return Type::U16;
    case ElementType::I4:
    case ElementType::U4: return Type::I32;
    case ElementType::I8:
    case ElementType::U8:
    case ElementType::I:
    case ElementType::U:
    case ElementType::Ptr:
    case ElementType::FnPtr: return Type::I64;
    case ElementType::R4: return Type::F32;
    case ElementType::R8: return Type::F64;
    default: return Type::Void;
  }
}

Kind kindOf(Type memory) {
  switch (ir::widened(memory)) {
    case Type::I32: return Kind::Int32;
    case Type::I64: return Kind::Int64;
    case Type::Ptr: return Kind::ByRef;
    case Type::F32: return Kind::Float32;
    case Type::F64: return Kind::Float64;
    case Type::Void: return Kind::Void;
    default: return Kind::Vector;
  }
}

bool statesSize(const MethodTable* type) {
  const auto row = type->module()->metadata().classLayoutOf(type->token());
  return row && row->size() != 0;
}

// Of the next type, if that is a reference or a pointer.
std::optional<Shape> pointerShape(metadata::SignatureReader reader) {
  reader.skipModifiers();
  reader.consume(ElementType::GenericInst);
  switch (reader.peekElementType()) {
    case ElementType::Class:
    case ElementType::SzArray:
    case ElementType::Array: return Shape::reference();
    case ElementType::ByRef: return Shape::scalar(Type::Ptr);
    case ElementType::Ptr:
    case ElementType::FnPtr: return Shape::scalar(Type::I64);
    default: return std::nullopt;
  }
}

}  // namespace

Shape Shape::scalar(Type memory) {
  return {kindOf(memory), memory, ir::sizeOf(memory), std::max(ir::sizeOf(memory), 1U), {}};
}

Shape Shape::reference(TypeHandle type) { return {Kind::Reference, Type::Ptr, sizeof(void*), sizeof(void*), type}; }

Shape Shape::self(MethodTable* type) { return type->isValueType() ? scalar(Type::Ptr) : reference(type); }

Shape Shape::of(TypeHandle type) {
  const ElementType element = type.elementType();
  switch (element) {
    case ElementType::Class:
    case ElementType::SzArray:
    case ElementType::Array: return reference(type);
    case ElementType::ByRef: return scalar(Type::Ptr);
    case ElementType::Var:
    case ElementType::MVar: raise(ErrorKind::BadImageFormat, "Code uses the generic parameter {}.", typeName(type));
    case ElementType::ValueType: {
      const MethodTable* table = type.asMethodTable();
      const Type vector = table->isIntrinsic() ? vectorTypeOf(type) : Type::Void;
      return {vector == Type::Void ? Kind::Struct : Kind::Vector, vector, table->valueSize(), table->valueAlignment(),
              type};
    }
    default: {
      Shape shape = scalar(numberType(element));
      shape.type = type;
      return shape;
    }
  }
}

bool Shape::holdsPointers() const {
  return kind == Kind::Struct ? type.valueHoldsReferencesOrByRefs() : memory == Type::Ptr;
}

Shape shapeWithoutLoading(FieldDesc* field) {
  metadata::SignatureReader reader(field->signatureBlob());
  reader.readFieldHeader();
  const std::optional<Shape> shape = pointerShape(reader);
  return shape ? *shape : Shape::of(field->type());
}

Shape readShapeWithoutLoading(metadata::SignatureReader& reader, MethodDesc* method) {
  const std::optional<Shape> shape = pointerShape(reader);
  if (!shape) return Shape::of(method->module()->readType(reader, method->genericContext()));
  reader.skipType();
  return *shape;
}

void Leaves::add(MethodTable* type, u32 offset) {
  u32 end = 0;
  Shape last;
  for (FieldDesc& field : type->fields()) {
    if (field.isStatic()) continue;
    if (count_ == kMaxCount) {
      areComplete_ = false;
      return;
    }
    last = shapeWithoutLoading(&field);
    add(last, offset + field.offset());
    end = std::max(end, field.offset() + last.size);
  }
  // Inline arrays, fixed buffers and structs with a stated size go on behind their fields.
  const bool goesOn = alignUp(end, type->valueAlignment()) < type->valueSize();
  if (goesOn || type->hasExplicitLayout() || (end < type->valueSize() && statesSize(type))) areComplete_ = false;
  if (!goesOn || last.size == 0) return;
  for (; end + last.size <= type->valueSize() && count_ < kMaxCount; end += last.size) add(last, offset + end);
}

void Leaves::add(const Shape& shape, u32 offset) {
  if (shape.kind == Kind::Struct) {
    add(shape.type.asMethodTable(), offset);
  } else {
    leaves_[count_++] = {offset, shape.memory, shape.kind == Kind::Reference};
  }
}

}  // namespace hearth
