// What each instruction takes from the evaluation stack and puts back. Its work is done in the other files here.
#include <array>
#include <bit>

#include "compiler/import/arithmetic.h"
#include "compiler/import/arrays.h"
#include "compiler/import/intrinsics.h"
#include "compiler/import/method_importer.h"
#include "compiler/import/objects.h"
#include "compiler/import/statics.h"
#include "runtime/code_support.h"
#include "support/error.h"
#include "types/access.h"
#include "types/core_types.h"
#include "types/dispatch.h"
#include "types/field_desc.h"
#include "types/load_errors.h"
#include "types/members.h"
#include "types/method_desc.h"
#include "types/type_names.h"

namespace hearth {
namespace {

using il::Opcode;
using ir::Op;
using ir::Type;
using ir::Value;

// A larger or variable `localloc` moves the stack pointer.
constexpr i64 kMaxSlotAllocation = 1024;

bool isBetween(Opcode opcode, Opcode first, Opcode last) { return opcode >= first && opcode <= last; }

// The typed forms of ldind and ldelem list their types in this order, and so do stelem's from `stelem.i` on.
Shape loadedShape(Opcode opcode, Opcode first) {
  constexpr std::array kTypes{Type::I8,  Type::U8,  Type::I16, Type::U16, Type::I32, Type::I32,
                              Type::I64, Type::I64, Type::F32, Type::F64, Type::Ptr};
  const Type type = kTypes[static_cast<u16>(opcode) - static_cast<u16>(first)];
  return type == Type::Ptr ? Shape::reference() : Shape::scalar(type);
}

// Counted from the form for `i1`.
Shape storedShape(Opcode opcode, Opcode first) {
  if (opcode == Opcode::StindRef || opcode == Opcode::StelemRef) return Shape::reference();
  if (opcode == Opcode::StindI || opcode == Opcode::StelemI) return Shape::scalar(Type::I64);
  constexpr std::array kTypes{Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64};
  return Shape::scalar(kTypes[static_cast<u16>(opcode) - static_cast<u16>(first)]);
}

bool accessesMemory(Opcode opcode) {
  using enum Opcode;
  return isBetween(opcode, LdindI1, StindR8) || isBetween(opcode, Ldfld, Stobj) || opcode == StindI ||
         opcode == Ldobj || opcode == Cpblk || opcode == Initblk || opcode == Initobj || opcode == Cpobj;
}

bool isCall(Opcode opcode) { return opcode == Opcode::Call || opcode == Opcode::Callvirt || opcode == Opcode::Calli; }

bool isPrefix(Opcode opcode) {
  return isBetween(opcode, Opcode::Unaligned, Opcode::Tail) || opcode == Opcode::Constrained || opcode == Opcode::No ||
         opcode == Opcode::Readonly;
}

bool takesPrefix(Opcode opcode, Opcode prefix) {
  switch (prefix) {
    case Opcode::Volatile:
    case Opcode::Unaligned: return accessesMemory(opcode);
    case Opcode::Tail: return isCall(opcode);
    case Opcode::Constrained: return opcode == Opcode::Callvirt || opcode == Opcode::Call || opcode == Opcode::Ldftn;
    case Opcode::Readonly: return opcode == Opcode::Ldelema || isCall(opcode);
    default: return true;
  }
}

}  // namespace

// dotnet throws when control reaches the access, not when it compiles the method.
template <typename Target>
void MethodImporter::checkAccessTo(Target target) {
  if (!body_.scope->needsAccessChecks() || canAccess(method_, target)) return;
  try {
    checkAccess(method_, target);
  } catch (const Error& error) {
    emitThrow(emitter_, error);
  }
}

TypeHandle MethodImporter::resolveType(const il::Instruction& instruction) {
  const TypeHandle type = emitter_.view.resolveType(*body_.scope, instruction.token());
  if (type.isOpen()) refuseType(typeName(type), type.module(), "code uses it without type arguments");
  checkAccessTo(type);
  return type;
}

MethodDesc* MethodImporter::resolveMethod(const il::Instruction& instruction) {
  MethodDesc* method = emitter_.view.resolveMethod(*body_.scope, instruction.token());
  if (method->isOpen()) il::refuse("code uses an open generic method");
  checkAccessTo(method);
  requireModule(emitter_, method->module());
  return method;
}

CallHints MethodImporter::hintsFor(const il::Instruction& instruction) const {
  if (prefixes_.isTail &&
      (instruction.next >= body_.il.size() || il::decode(body_.il, instruction.next).opcode != Opcode::Ret)) {
    il::refuse("no ret follows a tail call");
  }
  return {.isTail = prefixes_.isTail && mayTailCall_ && emitter_.block()->region == kNone,
          .isReadOnly = prefixes_.isReadOnly,
          .profile = profile_,
          .ilOffset = instruction.offset};
}

Place MethodImporter::withPrefixes(Place place) const {
  if (prefixes_.isVolatile) place.flags |= ir::kVolatile;
  return place;
}

bool MethodImporter::importPrefix(const il::Instruction& instruction) {
  if (!isPrefix(instruction.opcode)) return false;
  il::Instruction prefixed = instruction;
  while (isPrefix(prefixed.opcode)) prefixed = il::decode(body_.il, prefixed.next);
  if (!takesPrefix(prefixed.opcode, instruction.opcode)) il::refuse("a prefix does not fit its instruction");
  prefixes_.isVolatile |= instruction.opcode == Opcode::Volatile;
  prefixes_.isTail |= instruction.opcode == Opcode::Tail;
  prefixes_.isReadOnly |= instruction.opcode == Opcode::Readonly;
  if (instruction.opcode == Opcode::Constrained) prefixes_.constrained = resolveType(instruction);
  return true;
}

void MethodImporter::importInstruction(const il::Instruction& instruction) {
  if (importStackInstruction(instruction) || importFlow(instruction) || importObjectInstruction(instruction) ||
      importIndirection(instruction) || importElementAccess(instruction) || importArithmetic(instruction)) {
    return;
  }
  raise(ErrorKind::InvalidProgram, "Vararg calling convention not supported.");  // only `arglist` is left
}

bool MethodImporter::importStackInstruction(const il::Instruction& instruction) {
  const i64 operand = instruction.operand;
  const u32 variable = layout_.variableOf(instruction);
  if (variable == kNone && isBetween(instruction.opcode, Opcode::Ldarg, Opcode::Stloc)) il::refuse("no such variable");
  switch (instruction.opcode) {
    case Opcode::Nop:
    case Opcode::Break: break;
    case Opcode::Ldarg:
    case Opcode::Ldloc: push(loadVariable(variable)); break;
    case Opcode::Ldarga:
    case Opcode::Ldloca: push(Operand::byRef(variables_[variable].home)); break;
    case Opcode::Starg:
    case Opcode::Stloc: {
      const Operand value = pop();
      ownStack();
      storeVariable(variable, value);
      break;
    }
    case Opcode::Ldnull: push(Operand::reference(emitter_.null())); break;
    case Opcode::LdcI4: push(Operand::number(emitter_.constant(Type::I32, operand))); break;
    case Opcode::LdcI8: push(Operand::number(emitter_.int64(operand))); break;
    case Opcode::LdcR4: push(Operand::number(emitter_.constant(Type::F32, static_cast<u32>(operand)))); break;
    case Opcode::LdcR8: push(Operand::number(emitter_.constant(Type::F64, operand))); break;
    case Opcode::Dup: {
      Operand value = pop();
      // A callee may change the struct that it is given.
      value.isBorrowed = value.kind == Kind::Struct;
      push(value);
      push(value);
      break;
    }
    case Opcode::Pop: {
      const Operand top = popPending();
      if (top.pending == Operand::Pending::Box && top.subject.isByRefLike()) il::refuse("a byref-like value is boxed");
      // A load whose value is dropped is there for its null check.
      const Value dropped = top.value();
      if (dropped != nullptr && dropped->has(ir::kMayFault)) dropped->flags |= ir::kVolatile;
      break;
    }
    case Opcode::Localloc: importLocalAllocation(); break;
    default: return false;
  }
  return true;
}

bool MethodImporter::importFlow(const il::Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (isBetween(opcode, Opcode::Beq, Opcode::BltUn)) {
    const Operand right = pop();
    const Operand left = pop();
    importBranch(instruction, emitComparison(emitter_, opcode, left, right), true);
    return true;
  }
  switch (opcode) {
    case Opcode::Br: goTo(static_cast<u32>(instruction.operand)); break;
    case Opcode::Brfalse:
    case Opcode::Brtrue: {
      const Operand value = popPending();
      Value condition = value.kind == Kind::Reference ? emitIsNotNull(emitter_, value) : emitIsTrue(emitter_, value);
      importBranch(instruction, condition, opcode == Opcode::Brtrue);
      break;
    }
    case Opcode::Switch: importSwitch(instruction); break;
    case Opcode::Ret: importReturn(); break;
    case Opcode::Call:
    case Opcode::Callvirt:
    case Opcode::Newobj:
    case Opcode::Jmp: importCall(instruction); break;
    case Opcode::Calli: importIndirectCall(instruction); break;
    case Opcode::Throw: emitter_.callAndEndPath(routines::kThrow, {emitter_.scalarAs(Type::Ptr, pop())}); break;
    case Opcode::Rethrow: importRethrow(instruction.offset); break;
    case Opcode::Leave: importLeave(instruction); break;
    case Opcode::Endfinally: importEndFinally(instruction.offset); break;
    case Opcode::Endfilter: importEndFilter(instruction.offset); break;
    default: return false;
  }
  return true;
}

void MethodImporter::importCall(const il::Instruction& instruction) {
  MethodDesc* method = resolveMethod(instruction);
  const size_t count = method->parameterCount() + (method->isStatic() ? 0 : 1);
  if (instruction.opcode == Opcode::Jmp) {
    if (count != layout_.argumentCount || !stack_.empty()) il::refuse("jmp to another signature, or with a stack");
    for (u32 index = 0; index < count; index++) push(loadVariable(index));
    std::vector<Operand> arguments = popArguments(count);
    push(emitCall(emitter_, method, arguments, {.isTail = mayTailCall_}));
    importReturn();
    return;
  }
  if (instruction.opcode == Opcode::Newobj) {
    std::vector<Operand> arguments = popArguments(method->parameterCount(), 1);
    push(emitConstruction(emitter_, method, arguments));
    return;
  }
  std::vector<Operand> arguments = popArguments(count);
  const CallHints hints = hintsFor(instruction);
  if (prefixes_.constrained) {
    push(emitConstrainedCall(emitter_, prefixes_.constrained, method, arguments, hints));
  } else if (instruction.opcode == Opcode::Callvirt) {
    push(emitVirtualCall(emitter_, method, arguments, hints));
  } else {
    push(emitCall(emitter_, resolveNonVirtual(method), arguments, hints));
  }
}

void MethodImporter::importIndirectCall(const il::Instruction& instruction) {
  const MethodSignature& signature = body_.scope->callSignature(instruction.token());
  const Operand pointer = pop();
  std::vector<Operand> arguments =
      popArguments(signature.parameters.size() + (signature.hasThis && !signature.explicitThis ? 1 : 0));
  push(emitIndirectCall(emitter_, signature, pointer, arguments, hintsFor(instruction)));
}

bool MethodImporter::importArithmetic(const il::Instruction& instruction) {
  using enum Opcode;
  const Opcode opcode = instruction.opcode;
  if (isBetween(opcode, Add, ShrUn) || isBetween(opcode, AddOvf, SubOvfUn)) {
    const Operand right = pop();
    const Operand left = pop();
    push(emitBinary(emitter_, opcode, left, right));
  } else if (isBetween(opcode, Ceq, CltUn)) {
    const Operand right = pop();
    const Operand left = popPending();
    if (left.pending == Operand::Pending::Box && right.isNull()) {
      // `value == null` for a type argument, which needs no box.
      const Operand isNotNull = Operand::number(emitIsNotNull(emitter_, left));
      push(Operand::number(emitComparison(emitter_, opcode, isNotNull, emitter_.boolean(false))));
    } else {
      push(Operand::number(emitComparison(emitter_, opcode, materialize(emitter_, left), right)));
    }
  } else if (opcode == Neg || opcode == Not || opcode == Ckfinite) {
    push(emitUnary(emitter_, opcode, pop()));
  } else if (opcode == ConvRUn) {
    const bool isSingle =
        instruction.next < layout_.blocks[current_].end && il::decode(body_.il, instruction.next).opcode == ConvR4;
    push(emitUnsignedToFloat(emitter_, pop(), isSingle ? Type::F32 : Type::F64));
  } else if (isConversion(opcode)) {
    push(emitConversion(emitter_, opcode, pop()));
  } else {
    return false;
  }
  return true;
}

bool MethodImporter::importIndirection(const il::Instruction& instruction) {
  using enum Opcode;
  const Opcode opcode = instruction.opcode;
  auto popPlace = [&] { return withPrefixes(emitter_.pointee(pop())); };
  if (isBetween(opcode, LdindI1, LdindRef) || opcode == Ldobj) {
    const Shape shape = opcode == Ldobj ? Shape::of(resolveType(instruction)) : loadedShape(opcode, LdindI1);
    push(emitter_.loadValue(shape, popPlace()));
  } else if (isBetween(opcode, StindRef, StindR8) || opcode == StindI || opcode == Stobj || opcode == Cpobj) {
    const bool hasToken = opcode == Stobj || opcode == Cpobj;
    const Shape shape = hasToken ? Shape::of(resolveType(instruction)) : storedShape(opcode, StindI1);
    const Operand value = opcode == Cpobj ? emitter_.loadValue(shape, popPlace()) : pop();
    const Place place = popPlace();
    ownStack();
    emitter_.storeValue(shape, place, value);
  } else if (opcode == Initobj) {
    const Shape shape = Shape::of(resolveType(instruction));
    const Place place = popPlace();
    ownStack();
    if (shape.kind != Kind::Void) emitter_.zeroValue(shape, place);
  } else if (opcode == Cpblk || opcode == Initblk) {
    const std::vector<Operand> operands = popArguments(3);
    (opcode == Cpblk ? emitCopyBlock : emitFillBlock)(emitter_, materialize(emitter_, operands[0]),
                                                      materialize(emitter_, operands[1]), operands[2]);
  } else {
    return false;
  }
  return true;
}

bool MethodImporter::importElementAccess(const il::Instruction& instruction) {
  using enum Opcode;
  const Opcode opcode = instruction.opcode;
  if (!isBetween(opcode, Ldelema, Stelem)) return false;
  const bool stores = isBetween(opcode, StelemI, StelemRef) || opcode == Stelem;
  Shape element;
  if (opcode == Ldelema || opcode == Ldelem || opcode == Stelem) {
    element = Shape::of(resolveType(instruction));
  } else {
    element = stores ? storedShape(opcode, StelemI1) : loadedShape(opcode, LdelemI1);
  }
  const Operand value = stores ? pop() : Operand();
  const Operand index = pop();
  const ArrayAccess access{pop(), {&index, 1}, element};
  if (stores) {
    ownStack();
    emitStoreElement(emitter_, access, value);
  } else if (opcode == Ldelema) {
    push(emitElementAddress(emitter_, access, prefixes_.isReadOnly));
  } else {
    push(emitLoadElement(emitter_, access));
  }
  return true;
}

bool MethodImporter::importObjectInstruction(const il::Instruction& instruction) {
  if (isBetween(instruction.opcode, Opcode::Ldfld, Opcode::Stsfld)) {
    importFieldAccess(instruction);
    return true;
  }
  switch (instruction.opcode) {
    case Opcode::Ldstr: push(emitString(emitter_, body_.scope->stringLiteral(instruction.token()))); break;
    case Opcode::Box: push(emitBox(emitter_, resolveType(instruction), pop())); break;
    case Opcode::Unbox: push(emitUnbox(emitter_, pop(), resolveType(instruction))); break;
    case Opcode::UnboxAny: push(emitUnboxAny(emitter_, popPending(), resolveType(instruction))); break;
    case Opcode::Isinst: push(emitIsInstance(emitter_, popPending(), resolveType(instruction))); break;
    case Opcode::Castclass: push(emitCast(emitter_, popPending(), resolveType(instruction))); break;
    case Opcode::Newarr: push(emitNewArray(emitter_, resolveType(instruction), pop())); break;
    case Opcode::Ldlen:
      push(Operand::number(emitter_.convert(Op::ZeroExtend, Type::I64, emitLength(emitter_, pop()))));
      break;
    case Opcode::Sizeof:
      push(Operand::number(emitter_.constant(Type::I32, resolveType(instruction).valueSize())));
      break;
    case Opcode::Ldtoken: importToken(instruction); break;
    case Opcode::Ldftn: {
      MethodDesc* method = resolveMethod(instruction);
      MethodDesc* implementation = prefixes_.constrained ? resolveConstrained(prefixes_.constrained, method) : nullptr;
      if (implementation == nullptr && method->isAbstract()) raise(ErrorKind::BadImageFormat, "Bad IL format.");
      push(emitFunctionPointer(emitter_, implementation != nullptr ? implementation : method));
      break;
    }
    case Opcode::Ldvirtftn: push(emitVirtualFunctionPointer(emitter_, resolveMethod(instruction), pop())); break;
    case Opcode::Mkrefany:
    case Opcode::Refanyval:
    case Opcode::Refanytype: importTypedReference(instruction); break;
    default: return false;
  }
  return true;
}

void MethodImporter::importToken(const il::Instruction& instruction) {
  const ResolvedToken token = emitter_.view.resolveToken(*body_.scope, instruction.token());
  const auto* type = std::get_if<TypeHandle>(&token);
  if (type != nullptr && !type->isTypeDesc()) requireModule(emitter_, type->module());
  const auto* method = std::get_if<MethodDesc*>(&token);
  if (method != nullptr && il::decode(body_.il, instruction.next).opcode == Opcode::ConvI) {
    // How a stub gets the address of a MethodDesc.
    push(Operand::number(emitter_.convert(Op::Bitcast, Type::I64, emitter_.methodSymbol(*method))));
    return;
  }
  push(emitToken(emitter_, token));
}

void MethodImporter::importFieldAccess(const il::Instruction& instruction) {
  using enum Opcode;
  const Opcode opcode = instruction.opcode;
  FieldDesc* field = emitter_.view.resolveField(*body_.scope, instruction.token());
  if (field->owner()->isOpen()) il::refuse("code uses a field of an open generic type");
  checkAccessTo(field);
  const bool stores = opcode == Stfld || opcode == Stsfld;
  const bool takesAddress = opcode == Ldflda || opcode == Ldsflda;
  Operand value = stores ? pop() : Operand();
  const Operand owner = opcode <= Stfld ? pop() : Operand();
  if (stores || field->isStatic()) ownStack();

  Place place;
  if (field->isStatic()) {
    if (!stores && !takesAddress) {
      push(emitLoadStatic(emitter_, field, withPrefixes({}).flags));
      return;
    }
    value = emitter_.owned(value);
    place = emitStaticPlace(emitter_, field);
  } else if (owner.kind == Kind::Void) {
    il::refuse("an instance field is used as a static one");
  } else if (!field->owner()->isValueType() || owner.kind == Kind::Reference) {
    place = emitter_.fieldsOf(owner).plus(field->offset());
  } else {
    const bool isValue = owner.kind != Kind::ByRef && owner.kind != Kind::Int64;
    place = (isValue ? emitter_.inMemory(owner) : emitter_.pointee(owner)).plus(field->offset());
    if (field->owner()->isByRefLike()) place.area = Place::Area::Frame;
  }

  if (takesAddress) {
    emitter_.checkNotNull(place);
    // CoreLib takes the address of a byte field to reach all that lies behind it.
    const bool isStruct = place.area != Place::Area::Fields || shapeWithoutLoading(field).isAggregate();
    push(isStruct ? Operand::byRef(place) : advanced(emitter_, Operand::byRef(place), emitter_.int64(0)));
  } else if (stores) {
    emitter_.storeValue(shapeWithoutLoading(field), withPrefixes(place), value);
  } else {
    push(emitter_.loadValue(shapeOfField(emitter_, field), withPrefixes(place)));
  }
}

void MethodImporter::importLocalAllocation() {
  const Operand size = pop();
  if (!size.isInteger() || !stack_.empty()) il::refuse("localloc needs an integer, and nothing else on the stack");
  Value bytes = emitConversion(emitter_, Opcode::ConvU, size).value();
  const bool isFixed =
      bytes->isConst() && bytes->imm > 0 && bytes->imm <= kMaxSlotAllocation && layout_.blocks[current_].loop == kNone;
  Value memory = isFixed ? emitter_.frameSlot(static_cast<u32>(bytes->imm), 16).base
                         : emitter_.emit(Op::StackAlloc, Type::Ptr, {bytes});
  if (body_.initLocals) emitter_.emit(Op::Fill, Type::Void, {memory, emitter_.int32(0), bytes});
  mayTailCall_ = false;
  memory = emitter_.select(emitter_.compare(ir::Condition::Ne, bytes, emitter_.int64(0)), memory, emitter_.null());
  push(Operand::number(emitter_.convert(Op::Bitcast, Type::I64, memory)));
}

void MethodImporter::importTypedReference(const il::Instruction& instruction) {
  MethodTable* typedReference = coreType(CoreType::TypedReference);
  const Shape shape = Shape::of(typedReference);
  const u32 typeOffset = requireField(typedReference, "_type")->offset();
  auto typeBits = [&] {
    return Operand::number(emitter_.convert(Op::Bitcast, Type::I64, emitter_.typeSymbol(resolveType(instruction))));
  };
  if (instruction.opcode == Opcode::Mkrefany) {
    const Place place = emitter_.temporary(shape);
    emitter_.storeValue(Shape::scalar(Type::Ptr), place.plus(requireField(typedReference, "_value")->offset()), pop());
    emitter_.storeValue(Shape::scalar(Type::I64), place.plus(typeOffset), typeBits());
    push(Operand::aggregate(shape, place, false));
    return;
  }
  const Operand reference = emitter_.coerce(shape, pop());
  if (instruction.opcode == Opcode::Refanyval) {
    std::array arguments{typeBits(), reference};
    push(emitCall(emitter_, requireMethod(typedReference, "GetRefAny"), arguments));
    return;
  }
  Operand bits = emitter_.loadValue(Shape::scalar(Type::I64), reference.place.plus(typeOffset));
  push(emitCall(emitter_, requireMethod(coreType(CoreType::RuntimeTypeHandle), "FromIntPtr"), {&bits, 1}));
}

}  // namespace hearth
