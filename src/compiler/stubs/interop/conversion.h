// Converts values between their managed and native forms, by walking a NativeType. `managed` is the address of a
// variable of the managed type, anywhere. Native memory comes from malloc, as Marshal.AllocCoTaskMem's does.
#pragma once

#include "compiler/stubs/interop/native_type.h"

namespace hearth::interop {

// `native` then owns the memory that it points to. If this throws, it can still be released, given that it was zeroed.
void toNative(const NativeType& type, void* managed, u8* native);

// Makes new objects. `count` is the length of an ArrayPointer.
void toManaged(const NativeType& type, void* managed, const u8* native, i64 count = 0);

// Frees what `native` owns. `count` is as above.
void release(const NativeType& type, u8* native, i64 count = 0);

// Arrays, classes and StringBuilders are passed as a buffer, whose contents can be copied in either direction.
bool isBuffer(const NativeType& type);
u8* allocateBuffer(const NativeType& type, Object* object);
void copyToBuffer(const NativeType& type, Object* object, u8* buffer);
void copyFromBuffer(const NativeType& type, Object* object, const u8* buffer);

}  // namespace hearth::interop
