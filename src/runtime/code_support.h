// The routines that generated code calls to throw, cast, dispatch, and cross into and out of native code.
#pragma once

#include "runtime/symbol.h"
#include "support/integers.h"

namespace hearth::routines {

// None of these returns.
extern const Routine kThrow;         // (Object*); null throws NullReferenceException
extern const Routine kRethrow;       // (Object*): what the catch handler was given
extern const Routine kResumeUnwind;  // (Object*, u64 destination): both as the landing pad found them
extern const Routine kThrowNullReference;
extern const Routine kThrowIndexOutOfRange;
extern const Routine kThrowOverflow;
extern const Routine kThrowDivideByZero;
extern const Routine kThrowDivisionOverflow;
extern const Routine kThrowArrayTypeMismatch;
extern const Routine kThrowPlatformNotSupported;
extern const Routine kThrowError;        // (i32 ErrorKind, String* message); null gives the class's own message
extern const Routine kThrowInvalidCast;  // (Object*, MethodTable*)

// The object may be null. A Nullable<T> as the type stands for T.
extern const Routine kIsInstance;  // Object* (Object*, MethodTable*): the object or null
extern const Routine kCastClass;   // Object* (Object*, MethodTable*): the object

// void* (Object*, MethodTable*): the data in the box. An enum and its underlying type are alike. Throws for null.
extern const Routine kUnbox;
// void (void* destination, Object*, MethodTable* nullable).
extern const Routine kUnboxNullable;
// void (Array*, Object*): throws unless the array, which is not null, can hold the object. It does not store.
extern const Routine kCheckArrayStore;

// The object is not null.
extern const Routine kDispatchTarget;     // CallTarget* (Object*, MethodDesc*): of an interface or generic virtual call
extern const Routine kVirtualEntryPoint;  // const void* (Object*, MethodDesc*): ldvirtftn, of any method

// Jumped to, as runtime/code_thread_state.h describes.
extern const Routine kTailCallTrampoline;

// Transitions: void (void* record). The record is an 8-aligned slot of the calling frame, which need not be zeroed,
// and is the same for both of a pair. None of them throws or changes errno.
constexpr u32 kTransitionRecordSize = 64;
// Around an unmanaged call. Code in between must not touch the managed heap.
extern const Routine kEnterNative;
extern const Routine kLeaveNative;
// Around the body of an [UnmanagedCallersOnly] method. An exception that escapes the body is unhandled.
extern const Routine kEnterManaged;
extern const Routine kLeaveManaged;

}  // namespace hearth::routines
