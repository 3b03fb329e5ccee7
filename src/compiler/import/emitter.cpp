#include "compiler/import/emitter.h"

#include "compiler/il/instruction.h"
#include "compiler/import/float_structs.h"
#include "gc/barrier.h"
#include "runtime/boundary.h"
#include "runtime/code_support.h"
#include "types/casting.h"
#include "types/method_table.h"
#include "types/object.h"

namespace hearth {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;
using Area = Place::Area;
using NullCheck = Place::NullCheck;

// An access further from null than this might hit a mapped page.
constexpr i64 kMaxFaultingOffset = 2048;
constexpr u32 kMaxLeavesCopiedInline = 8;
constexpr u32 kWordSize = sizeof(void*);

// Alias classes. Fields are told apart by offset alone, since the class library reads objects as other classes. Array
// elements are told apart by how they are held, since an int[] can be a uint[].
constexpr ir::AliasClass kFirstElementAlias = 1;
constexpr ir::AliasClass kFirstFieldAlias = 16;
constexpr ir::AliasClass kFieldAliasCount = 112;
constexpr ir::AliasClass kFirstStaticAlias = kFirstFieldAlias + kFieldAliasCount;

ir::AliasClass aliasOfFieldAt(i64 offset, u32 size) {
  const i64 word = offset / kWordSize;
  return word == (offset + size - 1) / kWordSize ? kFirstFieldAlias + (word % kFieldAliasCount) : 0;
}

bool isCopiedByLeaves(const Leaves& leaves) {
  return leaves.areComplete() && leaves.all().size() <= kMaxLeavesCopiedInline;
}

}  // namespace

Operand Operand::number(Value value) { return {.kind = Shape::scalar(value->type).kind, .place = {.base = value}}; }

Operand Operand::reference(Value value, TypeHandle type, bool isExact) {
  return {.kind = Kind::Reference,
          .isExact = isExact || (type && isExactType(type)),
          .place = {.base = value},
          .type = type};
}

Emitter::Emitter(ir::Function& function, const ImportRequest& request, RuntimeView& view)
    : Builder(function), request(request), view(view) {
  setBlock(newBlock());
}

ir::Block* Emitter::newColdBlock() {
  ir::Block* block = newBlock();
  block->cold = true;
  return block;
}

void Emitter::endPath() {
  if (!isTerminated()) unreachable();
  detach();
}

void Emitter::detach() {
  if (deadBlock_ == nullptr) deadBlock_ = newBlock();
  deadBlock_->instructions.clear();
  setBlock(deadBlock_);
}

void Emitter::callAndEndPath(const Routine& routine, std::initializer_list<Value> arguments) {
  call(routine, Type::Void, arguments, ir::kNoReturn);
  endPath();
}

Value Emitter::scalar(const Operand& operand) {
  if (operand.kind == Kind::Void || operand.isAggregate()) il::refuse("a scalar is expected");
  return operand.kind == Kind::ByRef ? addressOf(operand.place) : operand.value();
}

Value Emitter::scalarAs(Type type, const Operand& operand) {
  Value value = scalar(operand);
  if (value->type == type) return value;
  if (ir::isFloat(type) != ir::isFloat(value->type)) il::refuse("a float and an integer are confused");
  if (ir::isFloat(type)) return convert(Op::FloatResize, type, value);
  if (value->type == Type::Ptr) value = convert(Op::Bitcast, Type::I64, value);
  if (value->type == Type::I32) value = convert(Op::SignExtend, Type::I64, value);
  if (type == Type::I64) return value;
  return convert(type == Type::I32 ? Op::Truncate : Op::Bitcast, type, value);
}

Operand Emitter::coerce(const Shape& shape, const Operand& operand) {
  if (shape.isAggregate()) {
    if (operand.kind == shape.kind && operand.type == shape.type) return operand;
    // IL may take one struct for another of the same size, or a number for the struct that wraps it.
    const u32 size = operand.isAggregate() ? operand.type.valueSize() : ir::sizeOf(scalar(operand)->type);
    if (size < shape.size) il::refuse("a struct is expected");
    return loadValue(shape, inMemory(operand));
  }
  if (operand.isAggregate()) {
    if (operand.type.valueSize() != shape.size) il::refuse("a scalar is expected");
    return loadValue(shape, inMemory(operand));
  }
  if (ir::isSmallInteger(shape.memory)) return Operand::number(narrow(shape.memory, scalarAs(Type::I32, operand)));
  if (operand.kind != shape.kind) return operandOf(shape, scalarAs(shape.memory, operand));
  if (shape.kind != Kind::Reference || operand.isExact || !shape.type) return operand;
  if (operand.type && !isExactType(shape.type)) return operand;
  return Operand::reference(operand.value(), shape.type);
}

Operand Emitter::operandOf(const Shape& shape, Value value) {
  switch (shape.kind) {
    case Kind::Reference: return Operand::reference(value, shape.type);
    case Kind::Vector: return {.kind = Kind::Vector, .place = {.base = value}, .type = shape.type};
    case Kind::ByRef: {
      // A byref that was computed or reloaded probably changes in a loop, where a test would stop vectorization.
      const bool isStable = value->op == Op::Param || value->isConst() || ir::isCall(value->op);
      return Operand::byRef({.base = value, .check = isStable ? NullCheck::Explicit : NullCheck::ByFault});
    }
    default: return Operand::number(value);
  }
}

Operand Emitter::zeroOf(const Shape& shape) {
  if (shape.kind == Kind::Void) return {};
  if (shape.kind != Kind::Struct) return operandOf(shape, constant(ir::widened(shape.memory), 0));
  const Place place = temporary(shape);
  zeroValue(shape, place);
  return Operand::aggregate(shape, place, false);
}

// Whole words, so that a register's worth can be read or written at any word of it.
Place Emitter::temporary(const Shape& shape) {
  if (const u32 floats = isOptimizing() && shape.kind == Kind::Struct ? floatCountOf(shape.type) : 0; floats != 0) {
    floatsInSlot.emplace(function().slots.size(), floats);
    return frameSlot(ir::sizeOf(Type::V128), ir::sizeOf(Type::V128));
  }
  return frameSlot(shape.isAggregate() ? alignUp(shape.size, kWordSize) : shape.size, shape.alignment);
}

Place Emitter::frameSlot(u32 size, u32 alignment) {
  return {.base = slotAddress(newSlot(size, alignment)), .area = Area::Frame};
}

Place Emitter::pointee(const Operand& pointer) {
  if (pointer.kind == Kind::ByRef) return pointer.place;
  Value base = scalarAs(Type::Ptr, pointer);
  return {.base = base, .check = base->isConst() ? NullCheck::Explicit : NullCheck::ByFault};
}

Place Emitter::fieldsOf(const Operand& object) {
  return {.base = scalarAs(Type::Ptr, object),
          .offset = Object::kDataOffset,
          .area = Area::Fields,
          .check = NullCheck::Explicit};
}

Place Emitter::inMemory(const Operand& operand) {
  if (operand.kind == Kind::Struct) return operand.place;
  Value value = operand.kind == Kind::Vector ? operand.value() : scalar(operand);
  const Place place = temporary(Shape::scalar(value->type));
  storeScalar(value->type, place, value);
  return place;
}

void Emitter::checkNotNull(Place& place) {
  if (place.check == NullCheck::Done) return;
  check(Op::NullCheck, {place.base}, routines::kThrowNullReference);
  place.check = NullCheck::Done;
}

void Emitter::checkNotNull(const Operand& object) {
  Place place = object.kind == Kind::ByRef ? object.place : fieldsOf(object);
  checkNotNull(place);
}

Value Emitter::addressOf(const Place& place) {
  const bool isChecked = place.check == NullCheck::Done;
  const u16 inBounds = place.area != Area::Anywhere ? ir::kInBounds : 0;
  return offset(place.base, int64(place.offset), isChecked ? ir::kNonNull | inBounds : 0);
}

ir::Address Emitter::access(Place& place, u32 size) {
  u16 flags = place.flags;
  if (place.check != NullCheck::Done && !place.base->has(ir::kNonNull)) {
    const bool mayFault = !isOptimizing() || (place.check == NullCheck::ByFault && block()->region == kNone);
    if (mayFault && place.offset >= 0 && place.offset < kMaxFaultingOffset) {
      flags |= ir::kMayFault;
    } else {
      checkNotNull(place);
    }
  }
  return {place.base, place.offset, place.area == Area::Fields ? aliasOfFieldAt(place.offset, size) : place.alias,
          flags};
}

Value Emitter::loadScalar(Type memory, Place place) { return load(memory, access(place, ir::sizeOf(memory))); }

void Emitter::storeScalar(Type memory, Place place, Value value) {
  store(memory, access(place, ir::sizeOf(memory)), value);
}

Operand Emitter::loadValue(const Shape& shape, Place place) {
  if (shape.kind == Kind::Void) il::refuse("a value of type void");
  if (shape.kind != Kind::Struct) return operandOf(shape, loadScalar(shape.memory, place));
  checkNotNull(place);
  const Operand borrowed = Operand::aggregate(shape, place, true);
  return (place.flags & ir::kVolatile) != 0 ? owned(borrowed) : borrowed;
}

void Emitter::storeValue(const Shape& shape, Place place, const Operand& operand) {
  if (shape.kind == Kind::Void) il::refuse("a value of type void");
  if (shape.kind == Kind::Struct) {
    const Place from = coerce(shape, operand).place;
    checkNotNull(place);
    copyStruct(shape, place, from);
    return;
  }
  const bool isDirect = !shape.isAggregate() && !operand.isAggregate();
  const Operand stored = isDirect ? operand : coerce(shape, operand);
  Value value = shape.kind == Kind::Vector ? stored.value() : scalarAs(ir::widened(shape.memory), stored);
  storeScalar(shape.memory, place, value);
  if (shape.kind == Kind::Reference) barrier(place, value);
}

void Emitter::barrier(const Place& place, Value reference) {
  if (!place.mayBeInHeap() || reference->isConst()) return;
  Place checked = place;
  checked.check = NullCheck::Done;
  emit(Op::WriteBarrier, Type::Void, {addressOf(checked), reference});
}

void Emitter::zeroValue(const Shape& shape, Place place) {
  if (shape.kind != Kind::Struct) {
    storeScalar(shape.memory, place, constant(ir::widened(shape.memory), 0));
    return;
  }
  checkNotNull(place);
  if (!place.mayBeInHeap() || !shape.type.valueHoldsReferences()) {
    emit(Op::Fill, Type::Void, {addressOf(place), int32(0), int64(shape.size)});
  } else if (shape.size <= kMaxLeavesCopiedInline * kWordSize) {
    for (u32 offset = 0; offset < shape.size; offset += kWordSize) storeScalar(Type::I64, place.plus(offset), int64(0));
  } else {
    call(HEARTH_ROUTINE(gc::clearReferences), Type::Void, {addressOf(place), int64(shape.size)});
  }
}

// Field by field where it is short: that keeps alias classes, and lets a load take its value from the last store.
void Emitter::copyStruct(const Shape& shape, const Place& to, const Place& from) {
  const u32 floats = isOptimizing() ? floatCountOf(shape.type) : 0;
  if (floats != 0 && (isWholeVector(*this, to, floats) || isWholeVector(*this, from, floats))) {
    storeFloats(*this, to, floats, loadFloats(*this, from, floats));
    return;
  }
  MethodTable* type = shape.type.asMethodTable();
  const bool needsBarrier = to.mayBeInHeap() && type->hasReferences() && !type->isByRefLike();
  if (isOptimizing() || needsBarrier) {
    if (const Leaves leaves(type); isCopiedByLeaves(leaves)) {
      copyLeaves(leaves.all(), to, from, needsBarrier);
      return;
    }
  }
  const std::initializer_list<Value> operands = {addressOf(to), addressOf(from), int64(shape.size)};
  if (needsBarrier) {
    call(HEARTH_ROUTINE(gc::moveWithBarrier), Type::Void, operands);
  } else {
    emit(Op::Copy, Type::Void, operands);
  }
}

void Emitter::copyLeaves(std::span<const Leaf> leaves, const Place& to, const Place& from, bool needsBarrier) {
  std::array<Value, kMaxLeavesCopiedInline> values{};
  for (size_t index = 0; index < leaves.size(); index++) {
    values[index] = loadScalar(leaves[index].memory, from.plus(leaves[index].offset));
  }
  for (size_t index = 0; index < leaves.size(); index++) {
    const Leaf& leaf = leaves[index];
    storeScalar(leaf.memory, to.plus(leaf.offset), values[index]);
    if (leaf.isReference && needsBarrier) barrier(to.plus(leaf.offset), values[index]);
  }
}

Operand Emitter::owned(const Operand& operand) {
  if (!operand.isBorrowed) return operand;
  const Shape shape = Shape::of(operand.type);
  const Place copy = temporary(shape);
  copyStruct(shape, copy, operand.place);
  return Operand::aggregate(shape, copy, false);
}

Value Emitter::loadConstant(Type memory, Value base, i64 offset, u16 flags) {
  return load(memory, {base, offset, 0, static_cast<u16>(flags | ir::kInvariant)});
}

ir::AliasClass Emitter::aliasOfElements(const Shape& element) {
  if (element.isAggregate()) return kFirstElementAlias;
  Type held = element.memory;
  if (held == Type::I8) held = Type::U8;
  if (held == Type::I16) held = Type::U16;
  return kFirstElementAlias + static_cast<u32>(held);
}

ir::AliasClass Emitter::aliasOfStatic(FieldDesc* field) {
  if (!isOptimizing()) return 0;
  return staticAliases_.try_emplace(field, kFirstStaticAlias + staticAliases_.size()).first->second;
}

const Operand* Emitter::keepOperand(const Operand& operand) {
  return std::pmr::polymorphic_allocator<>(&function().arena).new_object<Operand>(operand);
}

}  // namespace hearth
