// How compiled code holds the values of a type.
#pragma once

#include <array>
#include <span>

#include "compiler/ir/ir.h"
#include "types/type_handle.h"

namespace hearth {

namespace metadata {
class SignatureReader;
}  // namespace metadata

class MethodDesc;

class FieldDesc;

// The types of the evaluation stack. Native integers and unmanaged pointers are Int64.
enum class Kind : u8 { Void, Int32, Int64, Float32, Float64, Reference, ByRef, Vector, Struct };

struct Shape {
  static Shape of(TypeHandle type);
  static Shape scalar(ir::Type memory);  // Ptr gives a byref
  static Shape reference(TypeHandle type = {});

  // Of the `this` that the type's methods take.
  static Shape self(MethodTable* type);

  [[nodiscard]] bool isAggregate() const { return kind == Kind::Struct || kind == Kind::Vector; }
  [[nodiscard]] bool holdsPointers() const;  // references or byrefs

  Kind kind = Kind::Void;
  ir::Type memory = ir::Type::Void;  // Void for a Struct
  u32 size = 0;
  u32 alignment = 1;
  TypeHandle type;  // never null for an aggregate
};

// One scalar or vector within a struct.
struct Leaf {
  u32 offset = 0;
  ir::Type memory = ir::Type::Void;
  bool isReference = false;
};

// The fields of a struct, with nested structs flattened. It loads no type that the struct's layout has not loaded.
class Leaves {
 public:
  static constexpr u32 kMaxCount = 16;

  explicit Leaves(MethodTable* type) { add(type, 0); }

  [[nodiscard]] std::span<const Leaf> all() const { return {leaves_.data(), count_}; }

  // Whether the leaves are all that the value is: none is missing, none overlaps another, and the rest is padding.
  [[nodiscard]] bool areComplete() const { return areComplete_; }

 private:
  void add(MethodTable* type, u32 offset);
  void add(const Shape& shape, u32 offset);

  std::array<Leaf, kMaxCount> leaves_;
  u32 count_ = 0;
  bool areComplete_ = true;
};

// Leaves a field of a reference or pointer type unloaded, and then has no `type`.
Shape shapeWithoutLoading(FieldDesc* field);

// Likewise for the next type in the signature of a method.
Shape readShapeWithoutLoading(metadata::SignatureReader& reader, MethodDesc* method);

}  // namespace hearth
