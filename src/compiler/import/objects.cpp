#include "compiler/import/objects.h"

#include <optional>

#include "compiler/il/instruction.h"
#include "compiler/import/calls.h"
#include "compiler/import/join.h"
#include "runtime/allocation.h"
#include "runtime/boundary.h"
#include "runtime/code_support.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "types/casting.h"
#include "types/core_types.h"
#include "types/dispatch_cache.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth {
namespace {

using ir::Condition;
using ir::Op;
using ir::Type;
using ir::Value;
using Pending = Operand::Pending;

Value nonNull(Value value) {
  value->flags |= ir::kNonNull;
  return value;
}

Value loadFromSlot(Emitter& emitter, const Symbol& slot) {
  return emitter.loadConstant(Type::Ptr, emitter.symbol(slot), 0, ir::kNonNull);
}

// For an object that is known not to be null.
Value methodTableOf(Emitter& emitter, Value object) { return emitter.loadConstant(Type::Ptr, object, 0, ir::kNonNull); }

MethodTable* withoutNullable(MethodTable* type) { return type->isNullable() ? type->nullableValueType() : type; }

Value hasValue(Emitter& emitter, const Operand& nullable) { return emitter.loadScalar(Type::U8, nullable.place); }

Operand valueOfNullable(Emitter& emitter, const Operand& nullable) {
  const MethodTable* type = nullable.type.asMethodTable();
  return emitter.loadValue(Shape::of(type->nullableValueType()), nullable.place.plus(type->nullableValueOffset()));
}

Operand makeBox(Emitter& emitter, MethodTable* type, const Operand& value) {
  if (type->isByRefLike()) il::refuse("a byref-like value is boxed");
  if (!type->isNullable()) {
    const Operand box = emitNewObject(emitter, type);
    emitter.storeValue(Shape::of(type), emitter.fieldsOf(box), value);
    return box;
  }
  Join join(emitter);
  ir::Block* some = emitter.newBlock();
  ir::Block* none = emitter.newBlock();
  emitter.branch(hasValue(emitter, value), some, none);
  emitter.setBlock(some);
  join.add(emitter, makeBox(emitter, type->nullableValueType(), valueOfNullable(emitter, value)));
  emitter.setBlock(none);
  join.add(emitter, Operand::reference(emitter.null(), type->nullableValueType()));
  return join.finish(emitter, Shape::reference());
}

// The three handle structs hold one reference each.
Operand wrapInHandle(Emitter& emitter, CoreType handle, const Operand& object) {
  const Shape shape = Shape::of(coreType(handle));
  const Place place = emitter.temporary(shape);
  emitter.storeValue(Shape::reference(), place, object);
  return Operand::aggregate(shape, place, false);
}

Operand memberHandle(Emitter& emitter, CoreType handle, CoreType stub, const Symbol& member) {
  Operand pointer = Operand::number(emitter.convert(Op::Bitcast, Type::I64, emitter.symbol(member)));
  return wrapInHandle(emitter, handle, emitCall(emitter, requireMethod(coreType(stub), "FromPtr"), {&pointer, 1}));
}

Object* typeObjectOfTable(MethodTable* type) { return typeObject(type); }

Value typeOfObject(Emitter& emitter, Value object) {
  Value type = methodTableOf(emitter, object);
  Value auxiliary = emitter.loadConstant(Type::Ptr, type, MethodTable::kAuxiliaryOffset);
  Value known = emitter.load(Type::Ptr, {auxiliary, MethodTable::kRuntimeTypeOffset});
  const Place result = emitter.temporary(Shape::reference());
  emitter.storeScalar(Type::Ptr, result, known);
  emitter.unless(emitter.compare(Condition::Ne, known, emitter.null()), [&] {
    emitter.storeScalar(Type::Ptr, result, emitter.call(HEARTH_ROUTINE(typeObjectOfTable), Type::Ptr, {type}));
  });
  return nonNull(emitter.loadScalar(Type::Ptr, result));
}

MethodTable* castTarget(TypeHandle type) {
  if (type.isTypeDesc()) il::refuse("a cast to a pointer type");
  return type.asMethodTable();
}

// The answer for an object that is not null, if its type decides it.
std::optional<bool> foldCast(const Operand& object, MethodTable* target) {
  if (MethodTable* exact = object.exactType(); exact != nullptr && !exact->isDynamicInterfaceCastable()) {
    return isInstanceOf(exact, target);
  }
  if (isCoreType(target, CoreType::Object)) return true;
  // IL may put any object in a variable of an interface type.
  const bool isTrusted = object.type && !object.type.asMethodTable()->isInterface();
  if (isTrusted && canCastTo(object.type, target)) return true;
  return std::nullopt;
}

// For an object that is not null.
Value testInstance(Emitter& emitter, Value object, MethodTable* target) {
  Value type = methodTableOf(emitter, object);
  Value wanted = emitter.typeSymbol(target);
  if (isExactType(target)) return emitter.compare(Condition::Eq, type, wanted);
  const bool isClass = !target->isInterface() && !target->isArray() && !target->hasVariance();
  if (isClass && target->depth() < MethodTable::kDisplaySize) {
    Value ancestor = emitter.loadConstant(Type::Ptr, type, MethodTable::displayOffset(target->depth()));
    return emitter.compare(Condition::Eq, ancestor, wanted);
  }
  Value answer = emitCacheLookup(emitter, type, wanted,
                                 [&] { return emitter.call(routines::kIsInstance, Type::Ptr, {object, wanted}); });
  return emitter.compare(Condition::Ne, answer, emitter.null());
}

// What a successful cast teaches.
Operand narrowed(const Operand& object, Value value, MethodTable* target) {
  const bool knowsMore = object.isExact || (object.type && target->isInterface());
  return knowsMore ? Operand::reference(value, object.type, object.isExact) : Operand::reference(value, target);
}

}  // namespace

Operand materialize(Emitter& emitter, const Operand& operand) {
  switch (operand.pending) {
    case Pending::None: return operand;
    case Pending::Box: return makeBox(emitter, operand.subject.asMethodTable(), *operand.payload);
    case Pending::TypeHandle:
      return wrapInHandle(emitter, CoreType::RuntimeTypeHandle, materialize(emitter, typeObjectOf(operand.subject)));
    case Pending::FieldHandle:
      return memberHandle(emitter, CoreType::RuntimeFieldHandle, CoreType::RuntimeFieldInfoStub,
                          {SymbolKind::Field, operand.field});
    case Pending::TypeObject: {
      Operand object = operand;
      object.pending = Pending::None;
      object.place.base = loadFromSlot(emitter, {SymbolKind::TypeObject, operand.subject.pointer()});
      return object;
    }
    case Pending::TypeOfObject: break;
  }
  return Operand::reference(typeOfObject(emitter, operand.payload->value()), operand.type, true);
}

Value emitMethodTableOf(Emitter& emitter, const Operand& object) {
  if (MethodTable* exact = object.exactType()) {
    emitter.checkNotNull(object);
    return emitter.typeSymbol(exact);
  }
  Place header = emitter.fieldsOf(object).plus(-i64{Object::kDataOffset});
  header.flags = ir::kInvariant | ir::kNonNull;
  return emitter.loadScalar(Type::Ptr, header);
}

Operand emitNewObject(Emitter& emitter, MethodTable* type) {
  Value symbol = emitter.typeSymbol(type);
  Value object = type->hasFinalizer() ? emitter.call(HEARTH_ROUTINE(newObject), Type::Ptr, {symbol})
                                      : emitter.emit(Op::NewObject, Type::Ptr, {symbol}, type->baseSize());
  return Operand::reference(nonNull(object), type, true);
}

Operand emitString(Emitter& emitter, std::u16string_view text) {
  constexpr size_t kMaxKnownLength = 24;
  Object** slot = literalSlot(text, &emitter.request.method->loadContext());
  Operand string =
      Operand::reference(loadFromSlot(emitter, {SymbolKind::StringLiteral, slot}), coreType(CoreType::String));
  if (emitter.isOptimizing() && !text.empty() && text.size() <= kMaxKnownLength) {
    auto* copy = std::pmr::polymorphic_allocator<char16_t>(&emitter.function().arena).allocate(text.size());
    string.literal = {copy, text.copy(copy, text.size())};
  }
  return string;
}

Operand emitBox(Emitter& emitter, TypeHandle type, const Operand& value) {
  if (type.isTypeDesc()) il::refuse("a pointer type is boxed");
  const Operand payload = emitter.coerce(Shape::of(type), value);
  if (!type.isValueType()) return payload;
  return {.kind = Kind::Reference,
          .pending = Pending::Box,
          .isExact = true,
          .type = withoutNullable(type.asMethodTable()),
          .subject = type,
          .payload = emitter.keepOperand(emitter.owned(payload))};
}

Operand emitToken(Emitter& emitter, const ResolvedToken& token) {
  if (const auto* type = std::get_if<TypeHandle>(&token)) {
    return {.kind = Kind::Struct, .pending = Pending::TypeHandle, .subject = *type};
  }
  if (const auto* field = std::get_if<FieldDesc*>(&token)) {
    return {.kind = Kind::Struct, .pending = Pending::FieldHandle, .field = *field};
  }
  return memberHandle(emitter, CoreType::RuntimeMethodHandle, CoreType::RuntimeMethodInfoStub,
                      {SymbolKind::Method, std::get<MethodDesc*>(token)});
}

Operand typeObjectOf(TypeHandle type) {
  return {.kind = Kind::Reference,
          .pending = Pending::TypeObject,
          .isExact = true,
          .type = coreType(CoreType::RuntimeType),
          .subject = type};
}

Value emitIsNotNull(Emitter& emitter, const Operand& object) {
  if (object.pending == Pending::None) {
    return emitter.compare(Condition::Ne, emitter.scalarAs(Type::Ptr, object), emitter.null());
  }
  if (object.pending != Pending::Box || !object.subject.asMethodTable()->isNullable()) return emitter.int32(1);
  return emitter.compare(Condition::Ne, hasValue(emitter, *object.payload), emitter.int32(0));
}

Value emitCacheLookup(Emitter& emitter, Value methodTable, Value key, const std::function<Value()>& slowPath) {
  if (!emitter.favorsSpeed()) return slowPath();
  Value cache = emitter.load(Type::Ptr, {methodTable, MethodTable::kDispatchCacheOffset});
  Value bits = emitter.convert(Op::Truncate, Type::I32, emitter.convert(Op::Bitcast, Type::I64, key));
  Value product = emitter.binary(Op::Mul, bits, emitter.constant(Type::I32, DispatchCache::kHashMultiplier));
  Value hash = emitter.binary(Op::ShrU, product, emitter.int32(DispatchCache::kHashShift));
  Value index = emitter.binary(Op::And, emitter.convert(Op::ZeroExtend, Type::I64, hash),
                               emitter.loadConstant(Type::I64, cache, offsetof(DispatchCache, mask)));
  Value entry = emitter.offset(cache, emitter.binary(Op::Mul, index, emitter.int64(sizeof(DispatchCache::Entry))));
  Value found = emitter.load(Type::Ptr, {entry, DispatchCache::kEntriesOffset + offsetof(DispatchCache::Entry, key)});

  Join join(emitter);
  ir::Block* hit = emitter.newBlock();
  ir::Block* miss = emitter.newColdBlock();
  emitter.branch(emitter.compare(Condition::Eq, found, key), hit, miss);
  emitter.setBlock(hit);
  // Volatile, so that it is not read before its key.
  const ir::Address value{entry, DispatchCache::kEntriesOffset + offsetof(DispatchCache::Entry, value), 0,
                          ir::kVolatile};
  join.add(emitter, Operand::reference(emitter.load(Type::Ptr, value)));
  emitter.setBlock(miss);
  join.add(emitter, Operand::reference(slowPath()));
  return join.finish(emitter, Shape::reference()).value();
}

Operand emitIsInstance(Emitter& emitter, const Operand& object, TypeHandle type) {
  MethodTable* target = withoutNullable(castTarget(type));
  if (object.kind != Kind::Reference) il::refuse("an object is expected");
  if (object.isNull()) return object;
  if (const std::optional<bool> known = foldCast(object, target)) {
    return *known ? object : Operand::reference(emitter.null());
  }
  Value value = materialize(emitter, object).value();
  if (!emitter.favorsSpeed()) {
    return narrowed(object, emitter.call(routines::kIsInstance, Type::Ptr, {value, emitter.typeSymbol(target)}),
                    target);
  }
  Join join(emitter);
  ir::Block* test = emitter.newBlock();
  ir::Block* passed = emitter.newBlock();
  ir::Block* failed = emitter.newBlock();
  emitter.branch(emitter.compare(Condition::Ne, value, emitter.null()), test, failed);
  emitter.setBlock(test);
  emitter.branch(testInstance(emitter, value, target), passed, failed);
  emitter.setBlock(passed);
  join.add(emitter, Operand::reference(value));
  emitter.setBlock(failed);
  join.add(emitter, Operand::reference(emitter.null()));
  return narrowed(object, join.finish(emitter, Shape::reference()).value(), target);
}

Operand emitCast(Emitter& emitter, const Operand& object, TypeHandle type) {
  MethodTable* target = withoutNullable(castTarget(type));
  if (object.kind != Kind::Reference) il::refuse("an object is expected");
  if (object.isNull() || foldCast(object, target).value_or(false)) return object;
  Value value = materialize(emitter, object).value();
  Value wanted = emitter.typeSymbol(target);
  if (!emitter.favorsSpeed()) {
    emitter.call(routines::kCastClass, Type::Ptr, {value, wanted});
    return narrowed(object, value, target);
  }
  ir::Block* test = emitter.newBlock();
  ir::Block* after = emitter.newBlock();
  emitter.branch(emitter.compare(Condition::Ne, value, emitter.null()), test, after);
  emitter.setBlock(test);
  emitter.unless(testInstance(emitter, value, target),
                 [&] { emitter.callAndEndPath(routines::kThrowInvalidCast, {value, wanted}); });
  emitter.jump(after);
  emitter.setBlock(after);
  return narrowed(object, value, target);
}

Operand emitUnbox(Emitter& emitter, const Operand& object, TypeHandle type) {
  if (!type.isValueType()) il::refuse("only value types unbox");
  MethodTable* target = type.asMethodTable();
  Value value = emitter.scalarAs(Type::Ptr, object);
  Value wanted = emitter.typeSymbol(target);
  if (target->isNullable()) {
    const Place copy = emitter.temporary(Shape::of(type));
    emitter.call(routines::kUnboxNullable, Type::Void, {copy.base, value, wanted});
    return Operand::byRef(copy);
  }
  emitter.unless(emitter.compare(Condition::Eq, emitMethodTableOf(emitter, object), wanted),
                 [&] { emitter.call(routines::kUnbox, Type::Ptr, {value, wanted}); });
  Place data = emitter.fieldsOf(object);
  data.check = Place::NullCheck::Done;
  return Operand::byRef(data);
}

Operand emitUnboxAny(Emitter& emitter, const Operand& object, TypeHandle type) {
  if (!type.isValueType()) return emitCast(emitter, object, type);
  const Shape shape = Shape::of(type);
  if (object.pending == Pending::Box) {
    MethodTable* boxed = object.subject.asMethodTable();
    if (boxed == type.asMethodTable() || canUnbox(boxed, type.asMethodTable())) {
      return emitter.coerce(shape, *object.payload);
    }
  }
  return emitter.loadValue(shape, emitUnbox(emitter, materialize(emitter, object), type).place);
}

}  // namespace hearth
