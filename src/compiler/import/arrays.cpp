#include "compiler/import/arrays.h"

#include "compiler/il/instruction.h"
#include "compiler/import/join.h"
#include "compiler/import/objects.h"
#include "runtime/allocation.h"
#include "runtime/boundary.h"
#include "runtime/code_support.h"
#include "types/casting.h"
#include "types/core_types.h"
#include "types/method_desc.h"
#include "types/object.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

using ir::Condition;
using ir::Op;
using ir::Type;
using ir::Value;

Value checkIndex(Emitter& emitter, const Operand& index, Value length) {
  if (!index.isInteger()) il::refuse("an index is no integer");
  Value value = index.value();
  if (value->type == Type::I64) length = emitter.convert(Op::ZeroExtend, Type::I64, length);
  emitter.check(Op::BoundsCheck, {value, length}, routines::kThrowIndexOutOfRange);
  return value->type == Type::I64 ? value : emitter.convert(Op::ZeroExtend, Type::I64, value);
}

Place itemAt(Emitter& emitter, Place first, Value index, u32 itemSize) {
  Value bytes = emitter.binary(Op::Mul, index, emitter.int64(itemSize));
  first.check = Place::NullCheck::Done;
  if (bytes->isConst() && bytes->imm == static_cast<i16>(bytes->imm)) return first.plus(bytes->imm);
  first.base = emitter.offset(first.base, bytes, ir::kInBounds | ir::kNonNull);
  return first;
}

Place elementPlace(Emitter& emitter, const ArrayAccess& access) {
  Value array = emitter.scalarAs(Type::Ptr, access.array);
  const Place first{.base = array,
                    .offset = Array::kVectorDataOffset,
                    .area = Place::Area::Element,
                    .alias = Emitter::aliasOfElements(access.element)};
  if (access.isVector) {
    return emitIndexed(emitter, first, access.indices[0], emitLength(emitter, access.array), access.element.size);
  }
  emitter.checkNotNull(access.array);
  const auto rank = static_cast<u32>(access.indices.size());
  Value position = nullptr;
  for (u32 dimension = 0; dimension < rank; dimension++) {
    Value length = emitDimensionLength(emitter, array, dimension);
    Value lowerBound =
        emitter.loadConstant(Type::I32, array, Array::kBoundsOffset + ((rank + dimension) * sizeof(i32)));
    Value relative = emitter.binary(Op::Sub, emitter.scalarAs(Type::I32, access.indices[dimension]), lowerBound);
    Value index = checkIndex(emitter, Operand::number(relative), length);
    if (position != nullptr) {
      Value skipped = emitter.binary(Op::Mul, position, emitter.convert(Op::ZeroExtend, Type::I64, length));
      index = emitter.binary(Op::Add, skipped, index);
    }
    position = index;
  }
  return itemAt(emitter, first.plus(static_cast<i64>(sizeof(i32) * 2 * rank)), position, access.element.size);
}

TypeHandle knownElement(const Operand& array) {
  return array.type && array.type.isArray() ? array.type.element() : TypeHandle();
}

Value actualElement(Emitter& emitter, Value array) {
  return emitter.loadConstant(Type::Ptr, emitter.loadConstant(Type::Ptr, array, 0), MethodTable::kElementOffset);
}

void checkStore(Emitter& emitter, const Operand& array, const Operand& value) {
  if (value.isNull()) return;
  const TypeHandle element = knownElement(array);
  if (element && array.isExact) {
    if (isCoreType(element, CoreType::Object) || (value.type && canCastTo(value.type, element))) return;
  }
  Value object = emitter.scalarAs(Type::Ptr, value);
  auto checkSlowly = [&] { emitter.call(routines::kCheckArrayStore, Type::Void, {array.value(), object}); };
  if (!emitter.favorsSpeed()) {
    checkSlowly();
    return;
  }
  // The usual cases: the object is of the element type itself, or the array is of the type that the code says.
  ir::Block* after = emitter.newBlock();
  auto acceptIf = [&](Value condition) {
    ir::Block* next = emitter.newBlock();
    emitter.branch(condition, after, next);
    emitter.setBlock(next);
  };
  Value actual = actualElement(emitter, array.value());
  const bool fitsDeclared = element && value.type && canCastTo(value.type, element);
  acceptIf(
      emitter.compare(Condition::Eq, actual, emitter.typeSymbol(fitsDeclared ? element : coreType(CoreType::Object))));
  acceptIf(emitter.compare(Condition::Eq, object, emitter.null()));
  emitter.unless(emitter.compare(Condition::Eq, actual, emitter.loadConstant(Type::Ptr, object, 0)), checkSlowly);
  emitter.jump(after);
  emitter.setBlock(after);
}

Operand construct(Emitter& emitter, MethodTable* type, std::span<const Operand> arguments) {
  const auto count = static_cast<u32>(arguments.size());
  const Place buffer = emitter.frameSlot(count * sizeof(i32), sizeof(i32));
  for (u32 index = 0; index < count; index++) {
    emitter.storeValue(Shape::scalar(Type::I32), buffer.plus(static_cast<i64>(index * sizeof(i32))), arguments[index]);
  }
  Value array = emitter.call(HEARTH_ROUTINE(constructArray), Type::Ptr,
                             {emitter.typeSymbol(type), emitter.constant(Type::I32, count), buffer.base}, ir::kNonNull);
  // A T[*] that starts at zero is made as a T[].
  return type->rank() == 1 ? Operand::reference(array) : Operand::reference(array, type, true);
}

}  // namespace

Operand emitNewArray(Emitter& emitter, TypeHandle element, const Operand& length) {
  if (!length.isInteger()) il::refuse("a length is no integer");
  if (element.isVoid()) il::refuse("an array of void is made");
  MethodTable* type = arrayOf(element);
  Value array = emitter.emit(Op::NewArray, Type::Ptr, {emitter.typeSymbol(type), emitter.scalarAs(Type::I64, length)},
                             type->componentSize());
  array->flags |= ir::kNonNull;
  return Operand::reference(array, type, true);
}

Value emitLength(Emitter& emitter, const Operand& array) {
  if (!array.literal.empty()) return emitter.constant(Type::I32, std::ssize(array.literal));
  Place length = emitter.fieldsOf(array);
  length.flags = ir::kInvariant | ir::kNonNegative;
  return emitter.loadScalar(Type::I32, length);
}

Value emitDimensionLength(Emitter& emitter, Value array, u32 dimension) {
  return emitter.loadConstant(Type::I32, array, Array::kBoundsOffset + (dimension * sizeof(i32)), ir::kNonNegative);
}

Place emitIndexed(Emitter& emitter, const Place& first, const Operand& index, Value length, u32 itemSize) {
  return itemAt(emitter, first, checkIndex(emitter, index, length), itemSize);
}

Operand emitLoadElement(Emitter& emitter, const ArrayAccess& access) {
  Shape element = access.element;
  if (const TypeHandle known = knownElement(access.array); element.kind == Kind::Reference && known) {
    if (known.isReferenceType()) element.type = known;
  }
  return emitter.loadValue(element, elementPlace(emitter, access));
}

void emitStoreElement(Emitter& emitter, const ArrayAccess& access, const Operand& value) {
  const Place place = elementPlace(emitter, access);
  if (access.element.kind == Kind::Reference) checkStore(emitter, access.array, value);
  emitter.storeValue(access.element, place, value);
}

Operand emitElementAddress(Emitter& emitter, const ArrayAccess& access, bool isReadOnly) {
  const Place place = elementPlace(emitter, access);
  if (access.element.kind == Kind::Reference && !isReadOnly && !isExactType(access.element.type)) {
    Value differs = emitter.compare(Condition::Ne, actualElement(emitter, access.array.value()),
                                    emitter.typeSymbol(access.element.type));
    emitter.check(Op::ThrowIf, {differs}, routines::kThrowArrayTypeMismatch);
  }
  return Operand::byRef(place);
}

Operand emitArrayAccessor(Emitter& emitter, MethodDesc* accessor, std::span<const Operand> arguments, bool isReadOnly) {
  MethodTable* type = accessor->owner();
  const ArrayAccessor kind = accessor->arrayAccessor();
  if (kind == ArrayAccessor::Constructor) return construct(emitter, type, arguments);

  auto perform = [&](bool isVector) {
    const ArrayAccess access{arguments[0], arguments.subspan(1, type->rank()), Shape::of(type->element()), isVector};
    if (kind == ArrayAccessor::Get) return emitLoadElement(emitter, access);
    if (kind == ArrayAccessor::Address) return emitElementAddress(emitter, access, isReadOnly);
    emitStoreElement(emitter, access, arguments.back());
    return Operand();
  };
  if (type->isVector() || type->rank() > 1) return perform(type->isVector());

  // A T[] passes for a T[*].
  Join join(emitter);
  ir::Block* vector = emitter.newBlock();
  ir::Block* bounded = emitter.newBlock();
  Value baseSize =
      emitter.loadConstant(Type::I32, emitMethodTableOf(emitter, arguments[0]), MethodTable::kBaseSizeOffset);
  emitter.branch(emitter.compare(Condition::Eq, baseSize, emitter.int32(Object::kMinimumSize)), vector, bounded);
  for (ir::Block* block : {vector, bounded}) {
    emitter.setBlock(block);
    join.add(emitter, perform(block == vector));
  }
  return join.finish(emitter, Shape::of(accessor->signature().returnType));
}

}  // namespace hearth
