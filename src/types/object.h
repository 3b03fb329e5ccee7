// The shape of managed objects. A reference points at the MethodTable pointer; the header word lies before it.
#pragma once

#include <atomic>
#include <string_view>

#include "types/method_table.h"

namespace hearth {

class Object {
 public:
  static constexpr u32 kHeaderSize = 8;
  static constexpr u32 kDataOffset = 8;
  static constexpr u32 kLengthOffset = 8;  // of arrays and strings
  static constexpr u32 kMinimumSize = 24;

  Object() = delete;
  Object(const Object&) = delete;

  MethodTable* methodTable() const { return methodTable_; }
  void setMethodTable(MethodTable* type) { methodTable_ = type; }

  // Holds a thin lock, a hash code or a sync block index.
  std::atomic<u64>& header() { return *(reinterpret_cast<std::atomic<u64>*>(this) - 1); }

  // The first field, or the value in a box.
  u8* data() { return reinterpret_cast<u8*>(this) + kDataOffset; }

  template <typename T>
  T& at(u32 fieldOffset) {
    return *reinterpret_cast<T*>(data() + fieldOffset);
  }

  // With the header, and rounded up to 8. `length` is zero unless the type is an array or String.
  static size_t sizeFor(const MethodTable* type, size_t length) {
    return alignUp(type->baseSize() + length * (type->flags() & 0xFFFF), 8);
  }
  size_t size() const {
    return methodTable_->hasComponentSize() ? sizeFor(methodTable_, rawLength()) : methodTable_->baseSize();
  }

  // Calls `visit(Object** slot)` for each reference in the fields or elements, also for null ones.
  template <typename Visitor>
  [[gnu::always_inline]] void forEachReference(Visitor&& visit) {
    const MethodTable* type = methodTable_;
    const ReferenceMap map = type->references();
    if (!type->hasComponentSize()) {
      map.forEachReference(data(), visit);
      return;
    }
    if (map.empty()) return;
    const size_t stride = type->componentSize();
    u8* element = reinterpret_cast<u8*>(this) + type->arrayDataOffset();
    u8* const end = element + stride * rawLength();
    if (stride == sizeof(Object*)) {
      for (; element != end; element += sizeof(Object*)) visit(reinterpret_cast<Object**>(element));
    } else {
      for (; element != end; element += stride) map.forEachReference(element, visit);
    }
  }

 private:
  u32 rawLength() const { return *reinterpret_cast<const u32*>(this + 1); }

  MethodTable* methodTable_;
};

class Array : public Object {
 public:
  static constexpr u32 kVectorDataOffset = 16;
  static constexpr u32 kBoundsOffset = 16;  // other arrays: an i32 length for each dimension, then the lower bounds
  static constexpr u32 kMaxLength = 0x7FFFFFC7;
  static constexpr u32 kMaxRank = 32;

  u32 length() const { return length_; }  // of all dimensions together
  void setLength(u32 length) { length_ = length; }

  template <typename T = u8>
  T* elements() {
    return reinterpret_cast<T*>(reinterpret_cast<u8*>(this) + methodTable()->arrayDataOffset());
  }

  // Not for vectors.
  i32* dimensionLengths() { return reinterpret_cast<i32*>(this + 1); }
  i32* lowerBounds() { return dimensionLengths() + methodTable()->rank(); }

 private:
  u32 length_;
  [[maybe_unused]] u32 padding_;
};

class String : public Object {
 public:
  static constexpr u32 kCharsOffset = 12;
  static constexpr u32 kBaseSize = 22;  // with a terminating zero
  static constexpr u32 kMaxLength = 0x3FFFFFDF;

  u32 length() const { return length_; }
  void setLength(u32 length) { length_ = length; }
  char16_t* chars() { return reinterpret_cast<char16_t*>(reinterpret_cast<u8*>(this) + kCharsOffset); }
  std::u16string_view view() { return {chars(), length_}; }

 private:
  u32 length_;
};

}  // namespace hearth
