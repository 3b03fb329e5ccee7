// The native side of a P/Invoke or of a delegate's Invoke.
#pragma once

#include <span>

#include "compiler/stubs/interop/native_type.h"

namespace hearth {
class MethodDesc;
}

namespace hearth::interop {

struct NativeParameter {
  const NativeType* type = nullptr;  // of what a byref points to; null where the value needs no thought at all
  bool isByRef = false;
  bool isIn = true;
  bool isOut = false;

  // Whether the argument, or the byref as a pointer, is handed over as it is.
  bool isUnchanged() const { return type == nullptr || type->isBlittable(); }
};

struct NativeSignature {
  // The result comes first, so the index is that of a Param row.
  std::span<const NativeParameter> positions;
  bool setsLastError = false;
  bool returnsHResult = false;  // PreserveSig = false: the result is written through a last parameter
};

// Made once. Raises MarshalDirective, naming the parameter.
const NativeSignature& nativeSignatureOf(MethodDesc* method);

// A managed type that the platform's calling convention treats like the native form.
TypeHandle carrierOf(const NativeType& type);

}  // namespace hearth::interop
