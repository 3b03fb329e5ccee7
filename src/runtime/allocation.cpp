#include "runtime/allocation.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "gc/allocator.h"
#include "gc/barrier.h"
#include "runtime/casts.h"
#include "runtime/finalizer.h"
#include "support/error.h"
#include "types/casting.h"
#include "types/object.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

constexpr i64 kMaxIndex = std::numeric_limits<i32>::max();

[[noreturn]] void raiseArrayTooLarge() { raise(ErrorKind::OutOfMemory, "Array dimensions exceeded supported range."); }

[[gnu::noinline]] Object* newFinalizableObject(MethodTable* type) {
  Object* object = gc::allocate(type, type->baseSize());
  registerFinalizer(object);
  return object;
}

Array* allocateArray(MethodTable* type, u32 length) {
  return static_cast<Array*>(gc::allocate(type, Object::sizeFor(type, length), length));
}

[[gnu::noinline]] Array* newArrayWithChecks(MethodTable* type, i64 length, gc::Contents contents) {
  if (length < 0 || length > kMaxIndex) raise(ErrorKind::Overflow);
  if (length > Array::kMaxLength) raiseArrayTooLarge();
  if (!type->isVector()) type = arrayOf(type->element());
  return static_cast<Array*>(gc::allocateSlowly(type, Object::sizeFor(type, length), length, contents));
}

// The checks come in dotnet's order, which decides the exception when several fail.
u32 totalLength(u32 rank, const i32* lengths, const i32* lowerBounds) {
  u64 total = 1;
  for (u32 i = 0; i != rank; ++i) {
    if (lengths[i] < 0) raise(ErrorKind::Overflow);
    if (lowerBounds != nullptr && i64{lowerBounds[i]} + lengths[i] - 1 > kMaxIndex) {
      raise(ErrorKind::ArgumentOutOfRange,
            "Higher indices will exceed Int32.MaxValue because of large lower bound and/or length.");
    }
    total *= lengths[i];
    if (total > std::numeric_limits<u32>::max()) raiseArrayTooLarge();
  }
  if (static_cast<u32>(*std::max_element(lengths, lengths + rank)) > Array::kMaxLength) raiseArrayTooLarge();
  return static_cast<u32>(total);
}

Array* newJaggedArray(MethodTable* type, i32 levels, const i32* lengths) {
  Array* array = newArray(type, lengths[0]);
  if (levels == 1) return array;
  for (u32 i = 0; i != array->length(); ++i) {
    gc::storeReference(array->elements<Object*>() + i,
                       newJaggedArray(type->element().asMethodTable(), levels - 1, lengths + 1));
  }
  return array;
}

void copyData(const MethodTable* type, void* destination, const void* source, size_t bytes) {
  if (type->hasReferences()) {
    gc::moveWithBarrier(destination, source, bytes);
  } else {
    std::memmove(destination, source, bytes);
  }
}

void clearValue(const MethodTable* type, void* value) {
  if (type->hasReferences()) {
    gc::clearReferences(value, type->instanceSize());
  } else {
    std::memset(value, 0, type->instanceSize());
  }
}

}  // namespace

Object* newObject(MethodTable* type) {
  if (type->hasFinalizer()) [[unlikely]] {
    return newFinalizableObject(type);
  }
  return gc::allocate(type, type->baseSize());
}

Array* newArray(MethodTable* arrayType, i64 length) {
  if (static_cast<u64>(length) > Array::kMaxLength || !arrayType->isVector()) [[unlikely]] {
    return newArrayWithChecks(arrayType, length, gc::Contents::Zeroed);
  }
  return allocateArray(arrayType, static_cast<u32>(length));
}

Array* newUninitializedArray(MethodTable* arrayType, i64 length) {
  return newArrayWithChecks(arrayType, length,
                            arrayType->hasReferences() ? gc::Contents::Zeroed : gc::Contents::Arbitrary);
}

Array* newArrayWithBounds(MethodTable* arrayType, const i32* lengths, const i32* lowerBounds) {
  const u32 rank = arrayType->rank();
  if (rank == 1 && (lowerBounds == nullptr || lowerBounds[0] == 0)) return newArray(arrayType, lengths[0]);
  if (arrayType->isVector()) arrayType = mdArrayOf(arrayType->element(), 1);
  Array* array = allocateArray(arrayType, totalLength(rank, lengths, lowerBounds));
  std::copy_n(lengths, rank, array->dimensionLengths());
  if (lowerBounds != nullptr) std::copy_n(lowerBounds, rank, array->lowerBounds());
  return array;
}

Array* constructArray(MethodTable* arrayType, i32 count, const i32* arguments) {
  if (arrayType->isVector()) return newJaggedArray(arrayType, count, arguments);
  const u32 rank = arrayType->rank();
  if (static_cast<u32>(count) == rank) return newArrayWithBounds(arrayType, arguments, nullptr);
  i32 lowerBounds[Array::kMaxRank];
  i32 lengths[Array::kMaxRank];
  for (u32 i = 0; i != rank; ++i) {
    lowerBounds[i] = *arguments++;
    lengths[i] = *arguments++;
  }
  return newArrayWithBounds(arrayType, lengths, lowerBounds);
}

Object* cloneObject(Object* object) {
  MethodTable* type = object->methodTable();
  const size_t size = object->size();
  Object* clone =
      type->hasComponentSize() ? gc::allocate(type, size, static_cast<Array*>(object)->length()) : newObject(type);
  copyData(type, clone->data(), object->data(), size - Object::kHeaderSize - Object::kDataOffset);
  return clone;
}

Object* box(MethodTable* type, const void* value) {
  if (type->isNullable()) {
    const auto* bytes = static_cast<const u8*>(value);
    if (*bytes == 0) return nullptr;
    value = bytes + type->nullableValueOffset();
    type = type->nullableValueType();
  }
  Object* object = gc::allocate(type, type->baseSize());
  copyValue(type, object->data(), value);
  return object;
}

void* unbox(MethodTable* type, Object* object) {
  if (object == nullptr) raise(ErrorKind::NullReference);
  MethodTable* boxed = object->methodTable();
  if (boxed != type && !canUnbox(boxed, type)) raiseInvalidCast(boxed, type);
  return object->data();
}

void unboxInto(MethodTable* type, Object* object, void* destination) {
  if (!type->isNullable()) return copyValue(type, destination, unbox(type, object));
  if (object == nullptr) return clearValue(type, destination);
  MethodTable* valueType = type->nullableValueType();
  if (object->methodTable() != valueType) raiseInvalidCast(object->methodTable(), type);
  auto* bytes = static_cast<u8*>(destination);
  *bytes = 1;
  copyValue(valueType, bytes + type->nullableValueOffset(), object->data());
}

void copyValue(MethodTable* type, void* destination, const void* source) noexcept {
  copyData(type, destination, source, type->instanceSize());
}

}  // namespace hearth
