// What [MarshalAs] says about a field or parameter (ECMA-335 II.23.4).
#pragma once

#include <optional>
#include <string_view>

#include "metadata/blob_reader.h"

namespace hearth::metadata {

// Numbered as the managed UnmanagedType. Those that only COM uses have no name here.
enum class NativeType : u8 {
  None = 0x00,
  Bool = 0x02,
  I1,
  U1,
  I2,
  U2,
  I4,
  U4,
  I8,
  U8,
  R4,
  R8,
  Currency = 0x0F,
  BStr = 0x13,
  LpStr,
  LpWStr,
  LpTStr,
  ByValTStr,
  Struct = 0x1B,
  ByValArray = 0x1E,
  SysInt,
  SysUInt,
  AnsiBStr = 0x23,
  TBStr,
  VariantBool,
  FunctionPtr,
  AsAny = 0x28,
  LpArray = 0x2A,
  LpStruct,
  CustomMarshaler,
  Error,
  LpUtf8Str = 0x30,
  Unspecified = 0x50,  // of the elements of an array
};

struct MarshalDescriptor {
  NativeType type = NativeType::None;
  NativeType elementType = NativeType::None;
  std::optional<u32> sizeParameter;  // the position of the parameter that holds an array's length
  u32 size = 0;                      // in elements; it is added to the value of `sizeParameter`
  std::string_view marshalerName;
  std::string_view marshalerCookie;
};

// An empty blob gives NativeType::None. Raises BadImageFormat.
MarshalDescriptor readMarshalDescriptor(Blob blob);

}  // namespace hearth::metadata
