#include "compiler/import/calls.h"

#include "compiler/il/instruction.h"
#include "compiler/import/arrays.h"
#include "compiler/import/call_sequence.h"
#include "compiler/import/inliner.h"
#include "compiler/import/intrinsics.h"
#include "compiler/import/join.h"
#include "compiler/import/objects.h"
#include "compiler/stubs/delegates.h"
#include "runtime/boundary.h"
#include "runtime/code_support.h"
#include "runtime/entry_points.h"
#include "support/error.h"
#include "support/text.h"
#include "types/core_types.h"
#include "types/dispatch.h"
#include "types/field_desc.h"
#include "types/load_context.h"
#include "types/members.h"
#include "types/method_desc.h"
#include "types/type_names.h"

namespace hearth {
namespace {

using ir::Condition;
using ir::Op;
using ir::Type;
using ir::Value;

constexpr size_t kMaxGuesses = 4;
constexpr double kMinGuessShare = 0.08;
constexpr double kGuessSize = 4;  // in the bytes of IL that `Emitter::spendable` counts
constexpr double kWeightScale = 1000;

void conform(Emitter& emitter, const CallShapes& shapes, std::span<Operand> arguments) {
  for (size_t index = 0; index < arguments.size(); index++) {
    arguments[index] = emitter.coerce(shapes.parameters[index], materialize(emitter, arguments[index]));
  }
}

Operand dataOfBox(Emitter& emitter, const Operand& box) {
  if (box.pending == Operand::Pending::Box) {
    // Nobody else has this box, so a copy in the frame serves as well.
    const Shape shape = Shape::of(box.subject);
    const Place copy = emitter.temporary(shape);
    emitter.storeValue(shape, copy, *box.payload);
    return Operand::byRef(copy);
  }
  Place data = emitter.fieldsOf(box);
  data.check = Place::NullCheck::Done;
  return Operand::byRef(data);
}

// The object is not null.
Operand callImplementation(Emitter& emitter, MethodDesc* implementation, std::span<const Operand> arguments,
                           const CallHints& hints) {
  std::vector<Operand> own(arguments.begin(), arguments.end());
  if (implementation->owner()->isValueType()) own[0] = dataOfBox(emitter, own[0]);
  return emitCall(emitter, implementation, own, {.isTail = hints.isTail});
}

// Speculation must not load an assembly, nor fail where the program would not.
MethodDesc* resolveQuietly(MethodTable* exact, MethodDesc* declared) {
  try {
    const NoAssemblyLoads noLoads;
    MethodDesc* implementation = tryResolveVirtual(exact, declared);
    if (implementation == nullptr || implementation->isAbstract()) return nullptr;
    implementation->signature();
    return implementation;
  } catch (const std::exception&) {
    return nullptr;
  }
}

// One likely value of what a call dispatches on, and the method that it leads to.
struct Guess {
  Symbol key;
  MethodDesc* method = nullptr;
  TypeHandle receiver;
};

// Baseline code records `key`. Optimized code tests it against the values that were usual, and calls their methods
// directly. `guessFor` may decline a value by giving no method.
Operand dispatchOn(Emitter& emitter, Value key, const Shape& result, std::span<const Operand> arguments,
                   const CallHints& hints, const std::function<Guess(const void*)>& guessFor,
                   const std::function<Operand()>& generalCall) {
  if (hints.profile != nullptr && !emitter.isOptimizing()) {
    Value record = emitter.symbol({SymbolKind::Profile, hints.profile->addTargets(hints.ilOffset)});
    emitter.call(HEARTH_ROUTINE(TargetProfile::record), Type::Void, {record, key});
  }
  const bool mayGuess = hints.profile != nullptr && emitter.favorsSpeed();
  const TargetProfile* targets = mayGuess ? hints.profile->targetsAt(hints.ilOffset) : nullptr;
  if (targets == nullptr) return generalCall();

  Join join(emitter);
  const double frequency = emitter.frequency;
  const double spendable = emitter.spendable();
  double rest = 1;
  size_t guesses = 0;
  for (const auto [value, share] : targets->shares()) {
    if (guesses == kMaxGuesses || share < kMinGuessShare || share * spendable < kGuessSize) break;
    const Guess guess = guessFor(value);
    if (guess.method == nullptr) continue;
    guesses++;
    if (guess.receiver) emitter.view.use(guess.receiver);
    rest = std::max(rest - share, 0.0);
    ir::Block* right = emitter.newBlock();
    ir::Block* wrong = rest * kWeightScale < 1 ? emitter.newColdBlock() : emitter.newBlock();
    emitter.branch(emitter.compare(Condition::Eq, key, emitter.symbol(guess.key)), right, wrong,
                   static_cast<u32>(share * kWeightScale), static_cast<u32>(rest * kWeightScale));
    emitter.setBlock(right);
    emitter.frequency = frequency * share;
    std::vector<Operand> known(arguments.begin(), arguments.end());
    known[0] = Operand::reference(known[0].value(), guess.receiver, guess.key.kind == SymbolKind::Type);
    join.add(emitter, callImplementation(emitter, guess.method, known, hints));
    emitter.setBlock(wrong);
  }
  emitter.frequency = frequency;
  join.add(emitter, generalCall());
  return join.finish(emitter, result);
}

Operand emitDispatch(Emitter& emitter, MethodDesc* method, std::span<Operand> arguments, const CallHints& hints) {
  CallShapes shapes = CallShapes::of(method);
  shapes.parameters[0] = Shape::reference();
  conform(emitter, shapes, arguments);
  Value type = emitMethodTableOf(emitter, arguments[0]);
  auto guessFor = [&](const void* key) {
    MethodTable* receiver = TypeHandle::fromPointer(key).asMethodTable();
    return Guess{{SymbolKind::Type, key}, resolveQuietly(receiver, method), receiver};
  };
  return dispatchOn(emitter, type, shapes.result, arguments, hints, guessFor, [&] {
    Value target = nullptr;
    if (method->usesDispatchCache()) {
      Value key = emitter.methodSymbol(method);
      target = emitCacheLookup(emitter, type, key, [&] {
        return emitter.call(routines::kDispatchTarget, Type::Ptr, {arguments[0].value(), key});
      });
    } else {
      target = emitter.load(Type::Ptr, {type, MethodTable::slotOffset(method->slot())});
    }
    return emitCallSequence(emitter, {.target = target, .isTail = hints.isTail}, shapes, arguments);
  });
}

Place delegateField(Emitter& emitter, const Operand& delegate, std::string_view name) {
  return emitter.fieldsOf(delegate).plus(requireField(coreType(CoreType::Delegate), name)->offset());
}

Operand emitDelegateInvoke(Emitter& emitter, MethodDesc* invoke, std::span<Operand> arguments, const CallHints& hints) {
  const CallShapes shapes = CallShapes::of(invoke);
  Value code = emitter.loadScalar(Type::Ptr, delegateField(emitter, arguments[0], "_methodPtr"));
  arguments[0] = emitter.loadValue(Shape::reference(), delegateField(emitter, arguments[0], "_target"));
  auto guessFor = [&](const void* entry) {
    MethodDesc* target = methodAt(entry);
    const bool isClosedInstance = target != nullptr && !target->isStatic() && target->kind() != MethodKind::Dynamic &&
                                  target->parameterCount() == invoke->parameterCount();
    return Guess{{SymbolKind::MethodEntry, target}, isClosedInstance ? target->withoutUnboxing() : nullptr, {}};
  };
  return dispatchOn(emitter, code, shapes.result, arguments, hints, guessFor, [&] {
    return emitCallSequence(emitter, {.op = Op::CallAddress, .target = code, .isTail = hints.isTail}, shapes,
                            arguments);
  });
}

// With the method known, that is usually a few stores.
void emitDelegateConstructor(Emitter& emitter, MethodTable* type, std::span<const Operand> arguments) {
  const Operand& delegate = arguments[0];
  Value target = emitter.scalar(arguments[1]);
  auto constructSlowly = [&] {
    emitter.call(HEARTH_ROUTINE(constructDelegate), Type::Void,
                 {delegate.value(), target, emitter.scalarAs(Type::Ptr, arguments[2])});
  };
  MethodDesc* method = arguments[2].function;
  const DelegateLayout layout =
      method != nullptr && emitter.favorsSpeed() ? delegateLayout(type, method) : DelegateLayout();
  if (layout.code == nullptr) {
    constructSlowly();
    return;
  }
  if (layout.needsTarget) {
    emitter.unless(emitter.compare(Condition::Ne, target, emitter.null()), [&] {
      constructSlowly();
      emitter.endPath();
    });
  }
  auto storeEntry = [&](std::string_view field, MethodDesc* entered) {
    emitter.storeScalar(Type::Ptr, delegateField(emitter, delegate, field),
                        emitter.symbol({SymbolKind::MethodEntry, entered}));
  };
  emitter.storeValue(Shape::reference(), delegateField(emitter, delegate, "_target"),
                     layout.auxiliary != nullptr ? delegate : arguments[1]);
  storeEntry("_methodPtr", layout.code);
  if (layout.auxiliary != nullptr) storeEntry("_methodPtrAux", layout.auxiliary);
}

// CoreLib makes strings in static methods that mirror the constructors.
Operand constructString(Emitter& emitter, MethodDesc* constructor, std::span<Operand> arguments) {
  MethodDesc* factory = requireMethod(constructor->owner(), "Ctor", constructor->signature().parameters);
  return emitCall(emitter, factory, arguments.subspan(1));
}

}  // namespace

void emitThrow(Emitter& emitter, const Error& error) {
  Value message = error.message().empty() ? emitter.null() : emitString(emitter, toUtf16(error.message())).value();
  emitter.callAndEndPath(routines::kThrowError, {emitter.int32(static_cast<i32>(error.kind())), message});
}

std::optional<Operand> expandBuiltIn(Emitter& emitter, MethodDesc* method, std::span<Operand> arguments,
                                     const CallHints& hints) {
  switch (method->kind()) {
    case MethodKind::ArrayAccessor:
      if (method->arrayAccessor() == ArrayAccessor::Constructor) il::refuse("an array constructor needs newobj");
      return emitArrayAccessor(emitter, method, arguments, hints.isReadOnly);
    case MethodKind::Unboxing: return callImplementation(emitter, method->wrapped(), arguments, hints);
    case MethodKind::Runtime:
      if (method->name() == "Invoke") return emitDelegateInvoke(emitter, method, arguments, hints);
      if (!method->isConstructor()) return std::nullopt;
      emitDelegateConstructor(emitter, method->owner(), arguments);
      return Operand();
    default: return expandIntrinsic(emitter, method, arguments);
  }
}

Operand emitCall(Emitter& emitter, MethodDesc* method, std::span<Operand> arguments, const CallHints& hints) {
  // What is known of a virtual method is known of its override, which this call passes by.
  if (auto folded = method->isOverridable() ? std::nullopt : foldKnownArguments(emitter, method, arguments))
    return *folded;
  const CallShapes shapes = CallShapes::of(method);
  conform(emitter, shapes, arguments);
  if (auto expanded = expandBuiltIn(emitter, method, arguments, hints)) return *expanded;
  if (method->isAbstract()) raise(ErrorKind::BadImageFormat, "Bad IL format.");

  // A method that looks for its caller must find it on the stack.
  Callee callee{.target = emitter.symbol({SymbolKind::Callee, method}),
                .isTail = hints.isTail && !method->requiresSecurityObject()};
  const InlineAttempt attempt = tryInline(emitter, method, arguments, callee.isTail);
  if (attempt.result) return *attempt.result;
  callee.neverReturns = attempt.neverReturns;
  return emitCallSequence(emitter, callee, shapes, arguments);
}

Operand emitVirtualCall(Emitter& emitter, MethodDesc* method, std::span<Operand> arguments, const CallHints& hints) {
  if (method->isStatic()) raise(ErrorKind::MissingMethod, "Method not found: '{}'.", methodName(method));
  if (auto folded = foldKnownArguments(emitter, method, arguments)) return *folded;
  Operand& self = arguments[0];
  const bool isPlainBox = self.pending == Operand::Pending::Box && self.subject == self.type;
  if (!isPlainBox) self = materialize(emitter, self);

  MethodDesc* implementation = nullptr;
  if (!method->isOverridable()) {
    implementation = method;
  } else if (MethodTable* exact = self.exactType()) {
    implementation = resolveQuietly(exact, method);
  }
  if (implementation == nullptr) return emitDispatch(emitter, method, arguments, hints);
  if (!isPlainBox) emitter.checkNotNull(self);
  if (implementation == method && (self.kind != Kind::Reference || !method->owner()->isValueType())) {
    return emitCall(emitter, method, arguments, hints);
  }
  CallHints direct = hints;
  direct.isTail = hints.isTail && !isPlainBox;
  return callImplementation(emitter, implementation, arguments, direct);
}

Operand emitConstrainedCall(Emitter& emitter, TypeHandle type, MethodDesc* method, std::span<Operand> arguments,
                            const CallHints& hints) {
  const MethodTable* table = type.asMethodTable();
  // An enum hashes as its underlying type does, which needs no box.
  const bool hashesEnum =
      table != nullptr && table->isEnum() && method->name() == "GetHashCode" && method->owner()->isCoreLib();
  MethodDesc* implementation = nullptr;
  try {
    implementation = hashesEnum ? requireMethod(primitiveType(type.elementType()), "GetHashCode", 0)
                                : resolveConstrained(type, method);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::AmbiguousImplementation && error.kind() != ErrorKind::EntryPointNotFound) throw;
    emitThrow(emitter, error);
    return emitter.zeroOf(Shape::of(method->signature().returnType));
  }
  if (implementation != nullptr) return emitCall(emitter, implementation, arguments, hints);
  if (method->isStatic()) return emitCall(emitter, method, arguments, hints);
  arguments[0] = emitBox(emitter, type, emitter.loadValue(Shape::of(type), emitter.pointee(arguments[0])));
  return emitVirtualCall(emitter, method, arguments, hints);
}

Operand emitIndirectCall(Emitter& emitter, const MethodSignature& signature, const Operand& pointer,
                         std::span<Operand> arguments, const CallHints& hints) {
  const CallShapes shapes = CallShapes::of(signature, Shape::scalar(Type::Ptr));
  conform(emitter, shapes, arguments);
  Callee callee{.op = Op::CallAddress, .target = emitter.scalarAs(Type::Ptr, pointer), .isTail = hints.isTail};
  emitter.check(Op::NullCheck, {callee.target}, routines::kThrowNullReference);
  if (signature.isUnmanaged()) {
    callee.leavesManagedCode = !signature.suppressesGcTransition;
    callee.isTail = false;
  }
  return emitCallSequence(emitter, callee, shapes, arguments);
}

Operand emitConstruction(Emitter& emitter, MethodDesc* constructor, std::span<Operand> arguments) {
  MethodTable* type = constructor->owner();
  if (constructor->isStatic()) il::refuse("newobj names a static method");
  if (type->isArray()) return emitArrayAccessor(emitter, constructor, arguments.subspan(1), false);
  if (type->isString()) return constructString(emitter, constructor, arguments);
  if (type->isAbstract()) raise(ErrorKind::InvalidOperation, "Instances of abstract classes cannot be created.");

  if (!type->isValueType()) {
    const Operand object = arguments[0] = emitNewObject(emitter, type);
    emitCall(emitter, constructor, arguments);
    return object;
  }
  const Shape shape = Shape::of(type);
  const Place place = emitter.temporary(shape);
  emitter.zeroValue(shape, place);
  arguments[0] = Operand::byRef(place);
  emitCall(emitter, constructor, arguments);
  return shape.kind == Kind::Struct ? Operand::aggregate(shape, place, false) : emitter.loadValue(shape, place);
}

Operand emitFunctionPointer(Emitter& emitter, MethodDesc* method) {
  Operand pointer =
      Operand::number(emitter.convert(Op::Bitcast, Type::I64, emitter.symbol({SymbolKind::MethodEntry, method})));
  pointer.function = method;
  return pointer;
}

Operand emitVirtualFunctionPointer(Emitter& emitter, MethodDesc* method, const Operand& object) {
  emitter.checkNotNull(object);
  Value entry = emitter.call(routines::kVirtualEntryPoint, Type::Ptr,
                             {emitter.scalarAs(Type::Ptr, object), emitter.methodSymbol(method)});
  return Operand::number(emitter.convert(Op::Bitcast, Type::I64, entry));
}

}  // namespace hearth
