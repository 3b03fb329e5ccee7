// The instruction set of ECMA-335 partition III.
#pragma once

#include "support/integers.h"

namespace hearth::il {

enum class OperandKind : u8 { Undefined, None, U8, I8, U16, I32, I64, Token, ShortTarget, Target, Switch };

// X(name, encoding, operand)
// clang-format off
#define HEARTH_IL_OPCODES(X)                                                                                           \
  X(Nop, 0x00, None) X(Break, 0x01, None) X(Ldarg0, 0x02, None) X(Ldarg1, 0x03, None) X(Ldarg2, 0x04, None)            \
  X(Ldarg3, 0x05, None) X(Ldloc0, 0x06, None) X(Ldloc1, 0x07, None) X(Ldloc2, 0x08, None) X(Ldloc3, 0x09, None)        \
  X(Stloc0, 0x0A, None) X(Stloc1, 0x0B, None) X(Stloc2, 0x0C, None) X(Stloc3, 0x0D, None) X(LdargS, 0x0E, U8)          \
  X(LdargaS, 0x0F, U8) X(StargS, 0x10, U8) X(LdlocS, 0x11, U8) X(LdlocaS, 0x12, U8) X(StlocS, 0x13, U8)                \
  X(Ldnull, 0x14, None) X(LdcI4M1, 0x15, None) X(LdcI40, 0x16, None) X(LdcI41, 0x17, None) X(LdcI42, 0x18, None)       \
  X(LdcI43, 0x19, None) X(LdcI44, 0x1A, None) X(LdcI45, 0x1B, None) X(LdcI46, 0x1C, None) X(LdcI47, 0x1D, None)        \
  X(LdcI48, 0x1E, None) X(LdcI4S, 0x1F, I8) X(LdcI4, 0x20, I32) X(LdcI8, 0x21, I64) X(LdcR4, 0x22, I32)                \
  X(LdcR8, 0x23, I64) X(Dup, 0x25, None) X(Pop, 0x26, None) X(Jmp, 0x27, Token) X(Call, 0x28, Token)                   \
  X(Calli, 0x29, Token) X(Ret, 0x2A, None) X(BrS, 0x2B, ShortTarget) X(BrfalseS, 0x2C, ShortTarget)                    \
  X(BrtrueS, 0x2D, ShortTarget) X(BeqS, 0x2E, ShortTarget) X(BgeS, 0x2F, ShortTarget) X(BgtS, 0x30, ShortTarget)       \
  X(BleS, 0x31, ShortTarget) X(BltS, 0x32, ShortTarget) X(BneUnS, 0x33, ShortTarget) X(BgeUnS, 0x34, ShortTarget)      \
  X(BgtUnS, 0x35, ShortTarget) X(BleUnS, 0x36, ShortTarget) X(BltUnS, 0x37, ShortTarget) X(Br, 0x38, Target)           \
  X(Brfalse, 0x39, Target) X(Brtrue, 0x3A, Target) X(Beq, 0x3B, Target) X(Bge, 0x3C, Target) X(Bgt, 0x3D, Target)      \
  X(Ble, 0x3E, Target) X(Blt, 0x3F, Target) X(BneUn, 0x40, Target) X(BgeUn, 0x41, Target) X(BgtUn, 0x42, Target)       \
  X(BleUn, 0x43, Target) X(BltUn, 0x44, Target) X(Switch, 0x45, Switch) X(LdindI1, 0x46, None) X(LdindU1, 0x47, None)  \
  X(LdindI2, 0x48, None) X(LdindU2, 0x49, None) X(LdindI4, 0x4A, None) X(LdindU4, 0x4B, None) X(LdindI8, 0x4C, None)   \
  X(LdindI, 0x4D, None) X(LdindR4, 0x4E, None) X(LdindR8, 0x4F, None) X(LdindRef, 0x50, None) X(StindRef, 0x51, None)  \
  X(StindI1, 0x52, None) X(StindI2, 0x53, None) X(StindI4, 0x54, None) X(StindI8, 0x55, None) X(StindR4, 0x56, None)   \
  X(StindR8, 0x57, None) X(Add, 0x58, None) X(Sub, 0x59, None) X(Mul, 0x5A, None) X(Div, 0x5B, None)                   \
  X(DivUn, 0x5C, None) X(Rem, 0x5D, None) X(RemUn, 0x5E, None) X(And, 0x5F, None) X(Or, 0x60, None)                    \
  X(Xor, 0x61, None) X(Shl, 0x62, None) X(Shr, 0x63, None) X(ShrUn, 0x64, None) X(Neg, 0x65, None) X(Not, 0x66, None)  \
  X(ConvI1, 0x67, None) X(ConvI2, 0x68, None) X(ConvI4, 0x69, None) X(ConvI8, 0x6A, None) X(ConvR4, 0x6B, None)        \
  X(ConvR8, 0x6C, None) X(ConvU4, 0x6D, None) X(ConvU8, 0x6E, None) X(Callvirt, 0x6F, Token) X(Cpobj, 0x70, Token)     \
  X(Ldobj, 0x71, Token) X(Ldstr, 0x72, Token) X(Newobj, 0x73, Token) X(Castclass, 0x74, Token) X(Isinst, 0x75, Token)  \
  X(ConvRUn, 0x76, None) X(Unbox, 0x79, Token) X(Throw, 0x7A, None) X(Ldfld, 0x7B, Token) X(Ldflda, 0x7C, Token)       \
  X(Stfld, 0x7D, Token) X(Ldsfld, 0x7E, Token) X(Ldsflda, 0x7F, Token) X(Stsfld, 0x80, Token) X(Stobj, 0x81, Token)    \
  X(ConvOvfI1Un, 0x82, None) X(ConvOvfI2Un, 0x83, None) X(ConvOvfI4Un, 0x84, None) X(ConvOvfI8Un, 0x85, None)          \
  X(ConvOvfU1Un, 0x86, None) X(ConvOvfU2Un, 0x87, None) X(ConvOvfU4Un, 0x88, None) X(ConvOvfU8Un, 0x89, None)          \
  X(ConvOvfIUn, 0x8A, None) X(ConvOvfUUn, 0x8B, None) X(Box, 0x8C, Token) X(Newarr, 0x8D, Token) X(Ldlen, 0x8E, None)  \
  X(Ldelema, 0x8F, Token) X(LdelemI1, 0x90, None) X(LdelemU1, 0x91, None) X(LdelemI2, 0x92, None)                      \
  X(LdelemU2, 0x93, None) X(LdelemI4, 0x94, None) X(LdelemU4, 0x95, None) X(LdelemI8, 0x96, None)                      \
  X(LdelemI, 0x97, None) X(LdelemR4, 0x98, None) X(LdelemR8, 0x99, None) X(LdelemRef, 0x9A, None)                      \
  X(StelemI, 0x9B, None) X(StelemI1, 0x9C, None) X(StelemI2, 0x9D, None) X(StelemI4, 0x9E, None)                       \
  X(StelemI8, 0x9F, None) X(StelemR4, 0xA0, None) X(StelemR8, 0xA1, None) X(StelemRef, 0xA2, None)                     \
  X(Ldelem, 0xA3, Token) X(Stelem, 0xA4, Token) X(UnboxAny, 0xA5, Token) X(ConvOvfI1, 0xB3, None)                      \
  X(ConvOvfU1, 0xB4, None) X(ConvOvfI2, 0xB5, None) X(ConvOvfU2, 0xB6, None) X(ConvOvfI4, 0xB7, None)                  \
  X(ConvOvfU4, 0xB8, None) X(ConvOvfI8, 0xB9, None) X(ConvOvfU8, 0xBA, None) X(Refanyval, 0xC2, Token)                 \
  X(Ckfinite, 0xC3, None) X(Mkrefany, 0xC6, Token) X(Ldtoken, 0xD0, Token) X(ConvU2, 0xD1, None)                       \
  X(ConvU1, 0xD2, None) X(ConvI, 0xD3, None) X(ConvOvfI, 0xD4, None) X(ConvOvfU, 0xD5, None) X(AddOvf, 0xD6, None)     \
  X(AddOvfUn, 0xD7, None) X(MulOvf, 0xD8, None) X(MulOvfUn, 0xD9, None) X(SubOvf, 0xDA, None) X(SubOvfUn, 0xDB, None)  \
  X(Endfinally, 0xDC, None) X(Leave, 0xDD, Target) X(LeaveS, 0xDE, ShortTarget) X(StindI, 0xDF, None)                  \
  X(ConvU, 0xE0, None) X(Arglist, 0xFE00, None) X(Ceq, 0xFE01, None) X(Cgt, 0xFE02, None) X(CgtUn, 0xFE03, None)       \
  X(Clt, 0xFE04, None) X(CltUn, 0xFE05, None) X(Ldftn, 0xFE06, Token) X(Ldvirtftn, 0xFE07, Token)                      \
  X(Ldarg, 0xFE09, U16) X(Ldarga, 0xFE0A, U16) X(Starg, 0xFE0B, U16) X(Ldloc, 0xFE0C, U16) X(Ldloca, 0xFE0D, U16)      \
  X(Stloc, 0xFE0E, U16) X(Localloc, 0xFE0F, None) X(Endfilter, 0xFE11, None) X(Unaligned, 0xFE12, U8)                  \
  X(Volatile, 0xFE13, None) X(Tail, 0xFE14, None) X(Initobj, 0xFE15, Token) X(Constrained, 0xFE16, Token)              \
  X(Cpblk, 0xFE17, None) X(Initblk, 0xFE18, None) X(No, 0xFE19, U8) X(Rethrow, 0xFE1A, None) X(Sizeof, 0xFE1C, Token)  \
  X(Refanytype, 0xFE1D, None) X(Readonly, 0xFE1E, None)
// clang-format on

constexpr u8 kTwoByteEscape = 0xFE;

enum class Opcode : u16 {
#define HEARTH_IL_ENUMERATOR(name, encoding, operand) name = (encoding),
  HEARTH_IL_OPCODES(HEARTH_IL_ENUMERATOR)
#undef HEARTH_IL_ENUMERATOR
};

constexpr OperandKind operandKindOf(Opcode opcode) {
  switch (opcode) {
#define HEARTH_IL_OPERAND_KIND(name, encoding, operand) \
  case Opcode::name: return OperandKind::operand;
    HEARTH_IL_OPCODES(HEARTH_IL_OPERAND_KIND)  // NOLINT(bugprone-branch-clone): a table
#undef HEARTH_IL_OPERAND_KIND
  }
  return OperandKind::Undefined;
}

}  // namespace hearth::il
