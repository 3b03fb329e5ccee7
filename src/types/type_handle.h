// The identity of a type. Each type is loaded once, so handles compare by value.
#pragma once

#include <span>

#include "metadata/signature.h"
#include "support/integers.h"

namespace hearth {

class LoadContext;
class MethodTable;
class Module;
class Object;
class TypeDesc;

using metadata::ElementType;

// A MethodTable*, or a TypeDesc* plus 2. CoreLib relies on that encoding. The queries need a non-null handle.
class TypeHandle {
 public:
  static constexpr uintptr_t kTypeDescTag = 2;

  constexpr TypeHandle() = default;
  TypeHandle(const MethodTable* table) : bits_(reinterpret_cast<uintptr_t>(table)) {}  // NOLINT(*-explicit-*)
  explicit TypeHandle(const TypeDesc* desc) : bits_(reinterpret_cast<uintptr_t>(desc) + kTypeDescTag) {}

  static TypeHandle fromBits(uintptr_t bits) { return reinterpret_cast<const MethodTable*>(bits); }
  static TypeHandle fromPointer(const void* bits) { return static_cast<const MethodTable*>(bits); }
  uintptr_t bits() const { return bits_; }
  const void* pointer() const { return reinterpret_cast<const void*>(bits_); }

  explicit operator bool() const { return bits_ != 0; }
  bool operator==(const TypeHandle&) const = default;

  bool isTypeDesc() const { return (bits_ & kTypeDescTag) != 0; }
  // Each is null for the other kind.
  MethodTable* asMethodTable() const { return isTypeDesc() ? nullptr : reinterpret_cast<MethodTable*>(bits_); }
  TypeDesc* asTypeDesc() const { return isTypeDesc() ? reinterpret_cast<TypeDesc*>(bits_ - kTypeDescTag) : nullptr; }

  // How a value is held: a primitive (for an enum, its underlying type), Void, ValueType for any other struct, Class
  // for every reference type but arrays, SzArray, Array, Ptr, ByRef, FnPtr, Var or MVar.
  ElementType elementType() const;

  bool isValueType() const;      // structs, enums, primitives and void
  bool isReferenceType() const;  // classes, interfaces and arrays
  bool isByRefLike() const;
  bool isArray() const;
  bool isVoid() const { return elementType() == ElementType::Void; }
  bool isByRef() const { return elementType() == ElementType::ByRef; }
  bool isPointer() const { return elementType() == ElementType::Ptr; }
  bool isFunctionPointer() const { return elementType() == ElementType::FnPtr; }
  bool isGenericParameter() const;
  bool isOpen() const;  // mentions a generic parameter

  // Of a field, local or array element of this type.
  u32 valueSize() const;
  u32 valueAlignment() const;
  bool valueHoldsReferences() const;          // is an object reference, or a struct with one
  bool valueHoldsReferencesOrByRefs() const;  // what RuntimeHelpers.IsReferenceOrContainsReferences answers

  // What an array holds, or what a pointer or byref points to; otherwise null.
  TypeHandle element() const;

  Module* module() const;  // for arrays, pointers and byrefs, that of the element
  LoadContext& loadContext() const;

  // Holds the RuntimeType, or null. The collector must be told about the slot when it is filled.
  Object** runtimeTypeSlot() const;

 private:
  uintptr_t bits_ = 0;
};

using Instantiation = std::span<const TypeHandle>;

// What `!n` and `!!n` stand for in a signature.
struct GenericContext {
  Instantiation typeArguments;
  Instantiation methodArguments;
};

}  // namespace hearth
