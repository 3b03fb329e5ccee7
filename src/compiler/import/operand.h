// What the importer knows about an entry of the evaluation stack.
#pragma once

#include <string_view>

#include "compiler/ir/ir.h"
#include "compiler/shape.h"

namespace hearth {

class FieldDesc;
class MethodDesc;

// A location. Where it lies decides about null checks, barriers and aliasing.
struct Place {
  enum class Area : u8 {
    Anywhere,
    Frame,    // of this method or a caller
    Static,   // a root, so it needs no barrier
    Fields,   // `base` is an object, and the place is among its fields
    Element,  // of an array
  };

  enum class NullCheck : u8 { Done, Explicit, ByFault };

  ir::Value base = nullptr;
  i64 offset = 0;
  Area area = Area::Anywhere;
  NullCheck check = NullCheck::Done;
  u16 flags = 0;  // ir::kVolatile, ir::kInvariant
  ir::AliasClass alias = 0;

  [[nodiscard]] Place plus(i64 bytes) const {
    Place moved = *this;
    moved.offset += bytes;
    return moved;
  }

  [[nodiscard]] bool mayBeInHeap() const { return area != Area::Frame && area != Area::Static; }
};

struct Operand {
  // Some values are costly to make and usually consumed by a pattern that does not need them. They stay pending until
  // `materialize` of import/objects.h.
  enum class Pending : u8 {
    None,
    Box,           // of `payload`, whose type is `subject`
    TypeHandle,    // the RuntimeTypeHandle of `subject`
    FieldHandle,   // the RuntimeFieldHandle of `field`
    TypeObject,    // the RuntimeType of `subject`
    TypeOfObject,  // the RuntimeType of the object `payload`, which is not null
  };

  static Operand number(ir::Value value);
  static Operand reference(ir::Value value, TypeHandle type = {}, bool isExact = false);
  static Operand byRef(const Place& place) { return {.kind = Kind::ByRef, .place = place}; }
  static Operand aggregate(const Shape& shape, const Place& place, bool isBorrowed) {
    return {.kind = Kind::Struct, .isBorrowed = isBorrowed, .place = place, .type = shape.type};
  }

  // Of a number, a vector or a reference.
  [[nodiscard]] ir::Value value() const { return place.base; }
  [[nodiscard]] bool isInteger() const { return kind == Kind::Int32 || kind == Kind::Int64; }
  [[nodiscard]] bool isFloat() const { return kind == Kind::Float32 || kind == Kind::Float64; }
  [[nodiscard]] bool isAggregate() const { return kind == Kind::Struct || kind == Kind::Vector; }
  [[nodiscard]] bool isNull() const {
    return kind == Kind::Reference && pending == Pending::None && value()->isConst();
  }

  // The class of the object, if the reference is either null or of exactly that class.
  [[nodiscard]] MethodTable* exactType() const { return isExact ? type.asMethodTable() : nullptr; }

  // The type that a RuntimeType stands for, if that is known.
  [[nodiscard]] TypeHandle describedType() const {
    return kind == Kind::Reference && pending != Pending::Box ? subject : TypeHandle();
  }

  Kind kind = Kind::Void;
  Pending pending = Pending::None;
  bool isExact = false;
  // A struct that still lies where it was read. It must be copied before anything can write there.
  bool isBorrowed = false;
  Place place{};      // what a byref points to, or where a struct lies; of anything else, `base` is the value
  TypeHandle type{};  // of an aggregate; of a reference, a type that the object has
  TypeHandle subject{};
  FieldDesc* field = nullptr;
  MethodDesc* function = nullptr;  // the method that a function pointer points to
  std::u16string_view literal{};   // the text of a string literal, if it is short and the code is optimized
  const Operand* payload = nullptr;
};

}  // namespace hearth
