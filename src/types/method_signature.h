#pragma once

#include <span>

#include "types/type_handle.h"

namespace hearth {

class Arena;

enum class CallingConvention : u8 { Managed, VarArg, Cdecl, Stdcall, Thiscall, Fastcall, Unmanaged };

// A signature with its types loaded and its generic parameters replaced.
struct MethodSignature {
  TypeHandle returnType;                   // System.Void for none
  std::span<const TypeHandle> parameters;  // without `this`, unless `explicitThis` is set
  bool hasThis = false;
  bool explicitThis = false;
  CallingConvention convention = CallingConvention::Managed;
  bool suppressesGcTransition = false;  // modopt(CallConvSuppressGCTransition)

  bool isUnmanaged() const { return convention >= CallingConvention::Cdecl; }

  // A copy, parameters included, that lasts as long as the heap.
  const MethodSignature* copyTo(Arena& heap) const;
};

}  // namespace hearth
