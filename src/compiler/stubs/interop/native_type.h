// How a managed type appears to native code, under the rules of built-in marshalling.
#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <string_view>

#include "metadata/blob_reader.h"
#include "types/type_handle.h"

namespace hearth {
class FieldDesc;
}

namespace hearth::interop {

enum class NativeKind : u8 {
  Blittable,  // the same bytes on both sides
  Bool,       // 1 or 0, in `size` bytes
  AnsiChar,
  Date,  // an OLE date
  Currency,
  String,
  BStr,
  AnsiBStr,
  FixedString,  // `count` characters in place
  StringBuilder,
  Delegate,
  SafeHandle,
  CriticalHandle,
  HandleRef,
  ArrayWithOffset,
  Custom,        // whatever pointer an ICustomMarshaler makes
  Struct,        // `fields`, one by one
  InlineArray,   // an [InlineArray] struct: `count` of `element`
  InlineClass,   // the layout `element`, in place
  ClassPointer,  // a pointer to the layout `element`
  ValuePointer,  // a pointer to a copy of the blittable struct `element`
  FixedArray,    // `count` of `element`, in place
  ArrayPointer,  // a pointer to several of `element`
};

struct NativeType;

struct CustomMarshaler {
  Module* module;
  std::string_view typeName;
  std::string_view cookie;
  std::atomic<Object**> instance = nullptr;  // a strong handle, made on first use
};

struct NativeField {
  FieldDesc* field;
  u32 offset;
  const NativeType* type;
};

struct NativeType {
  NativeKind kind = NativeKind::Blittable;
  TypeHandle managed;
  u32 size = sizeof(void*);
  u32 alignment = sizeof(void*);
  bool isWide = false;  // text is UTF-16 rather than UTF-8
  u32 count = 0;        // SizeConst
  std::optional<u32> countParameter;
  const NativeType* element = nullptr;
  std::span<const NativeField> fields;  // of a layout, inherited ones included

  CustomMarshaler* marshaler = nullptr;

  bool isBlittable() const { return kind == NativeKind::Blittable; }
};

// These raise MarshalDirective, with the reason, for what cannot be marshalled.

// `marshalAs` is the descriptor of [MarshalAs] in `module`, or empty. `isWide` follows from the CharSet.
const NativeType* describeParameter(TypeHandle type, Module* module, metadata::Blob marshalAs, bool isWide);

// The fields of a struct or class with sequential or explicit layout: Blittable, Struct or InlineArray.
const NativeType* nativeLayoutOf(MethodTable* type);

}  // namespace hearth::interop
