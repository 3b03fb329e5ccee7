#pragma once

#include "compiler/stubs/interop/native_signature.h"
#include "compiler/stubs/stub_methods.h"

namespace hearth::interop {

// What the stubs for calls and for callbacks share. They convert each value by calling a routine with
// (method, position, address of the managed value, address of the native value, ...).
class StubEmitter {
 protected:
  using Local = stubs::IlBuilder::Local;

  // `firstArgument` is the stub's argument that stands for the first parameter of `method`.
  StubEmitter(stubs::IlBuilder& builder, MethodDesc* method, u32 firstArgument)
      : il_(builder),
        method_(method),
        managed_(method->signature()),
        native_(nativeSignatureOf(method)),
        firstArgument_(firstArgument) {}

  u32 argumentAt(u32 position) const { return firstArgument_ + position - 1; }
  stubs::IlBuilder& beginRoutineCall(u32 position) {
    return il_.loadHandle(method_).loadInt(static_cast<i32>(position));
  }

  // Pushes, as a long, how many elements a native array has.
  void loadCount(const NativeType& array) {
    il_.loadInt(array.countParameter || array.count != 0 ? static_cast<i32>(array.count) : 1).emit(il::Opcode::ConvI8);
    if (!array.countParameter) return;
    const TypeHandle type = managed_.parameters[*array.countParameter];
    il_.loadArgument(argumentAt(*array.countParameter + 1));
    if (type.isByRef()) il_.emit(il::Opcode::Ldobj, type.element());
    il_.emit(il::Opcode::ConvI8).emit(il::Opcode::Add);
  }

  stubs::IlBuilder& il_;
  MethodDesc* method_;
  const MethodSignature& managed_;
  const NativeSignature& native_;
  u32 firstArgument_;
};

inline const NativeParameter& parameterAt(MethodDesc* method, u32 position) {
  return nativeSignatureOf(method).positions[position];
}

}  // namespace hearth::interop
