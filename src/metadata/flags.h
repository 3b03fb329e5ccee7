// The flag words of ECMA-335 II.23.1.
#pragma once

#include "support/integers.h"

namespace hearth::metadata {

struct TypeFlags {
  static constexpr u32 kVisibilityMask = 0x7, kNotPublic = 0, kPublic = 1, kNestedPublic = 2, kNestedPrivate = 3,
                       kNestedFamily = 4, kNestedAssembly = 5, kNestedFamilyAndAssembly = 6,
                       kNestedFamilyOrAssembly = 7;
  static constexpr u32 kLayoutMask = 0x18, kAutoLayout = 0, kSequentialLayout = 0x8, kExplicitLayout = 0x10;
  static constexpr u32 kInterface = 0x20, kAbstract = 0x80, kSealed = 0x100, kSpecialName = 0x400,
                       kRuntimeSpecialName = 0x800, kImport = 0x1000, kSerializable = 0x2000;
  static constexpr u32 kStringFormatMask = 0x30000, kAnsiClass = 0, kUnicodeClass = 0x10000, kAutoClass = 0x20000;
  static constexpr u32 kBeforeFieldInit = 0x100000, kForwarder = 0x200000;
};

// The low three bits of the flags of a field or method.
struct MemberAccess {
  static constexpr u32 kMask = 0x7, kCompilerControlled = 0, kPrivate = 1, kFamilyAndAssembly = 2, kAssembly = 3,
                       kFamily = 4, kFamilyOrAssembly = 5, kPublic = 6;
};

struct FieldFlags {
  static constexpr u32 kStatic = 0x10, kInitOnly = 0x20, kLiteral = 0x40, kNotSerialized = 0x80, kHasRva = 0x100,
                       kSpecialName = 0x200, kRuntimeSpecialName = 0x400, kHasMarshal = 0x1000, kHasDefault = 0x8000;
};

struct MethodFlags {
  static constexpr u32 kStatic = 0x10, kFinal = 0x20, kVirtual = 0x40, kHideBySig = 0x80, kNewSlot = 0x100,
                       kCheckAccessOnOverride = 0x200, kAbstract = 0x400, kSpecialName = 0x800,
                       kRuntimeSpecialName = 0x1000, kPInvokeImpl = 0x2000, kRequireSecObject = 0x8000;
};

struct MethodImplFlags {
  static constexpr u32 kCodeTypeMask = 0x3, kIl = 0, kNative = 1, kRuntime = 3;
  static constexpr u32 kUnmanaged = 0x4, kNoInlining = 0x8, kSynchronized = 0x20, kNoOptimization = 0x40,
                       kPreserveSig = 0x80, kAggressiveInlining = 0x100, kAggressiveOptimization = 0x200,
                       kInternalCall = 0x1000, kAsync = 0x2000;
};

struct ParamFlags {
  static constexpr u32 kIn = 0x1, kOut = 0x2, kOptional = 0x10, kHasDefault = 0x1000, kHasMarshal = 0x2000;
};

struct GenericParamFlags {
  static constexpr u32 kVarianceMask = 0x3, kCovariant = 1, kContravariant = 2;
  static constexpr u32 kReferenceType = 0x4, kNotNullableValueType = 0x8, kDefaultConstructor = 0x10,
                       kAllowByRefLike = 0x20;
};

struct PInvokeFlags {
  static constexpr u32 kNoMangle = 0x1, kSupportsLastError = 0x40;
  static constexpr u32 kCharSetMask = 0x6, kCharSetAnsi = 2, kCharSetUnicode = 4, kCharSetAuto = 6;
  static constexpr u32 kCallingConventionMask = 0x700;
};

struct SemanticsFlags {
  static constexpr u32 kSetter = 0x1, kGetter = 0x2, kOther = 0x4, kAddOn = 0x8, kRemoveOn = 0x10, kFire = 0x20;
};

struct AssemblyFlags {
  static constexpr u32 kPublicKey = 0x1, kRetargetable = 0x100, kContentTypeMask = 0xE00, kWindowsRuntime = 0x200;
};

}  // namespace hearth::metadata
