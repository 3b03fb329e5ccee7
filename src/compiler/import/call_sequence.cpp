#include "compiler/import/call_sequence.h"

#include <algorithm>

#include "compiler/il/instruction.h"
#include "compiler/import/objects.h"
#include "compiler/vector_builder.h"
#include "metadata/signature.h"
#include "runtime/code_support.h"
#include "runtime/code_thread_state.h"
#include "support/error.h"
#include "types/method_desc.h"
#include "types/module.h"

namespace hearth {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;
using Role = Word::Role;

Value toStackWord(Emitter& emitter, Value value) {
  if (value->type == Type::F32) value = emitter.convert(Op::Bitcast, Type::I32, value);
  if (value->type == Type::F64) return emitter.convert(Op::Bitcast, Type::I64, value);
  return value->type == Type::I32 ? emitter.convert(Op::SignExtend, Type::I64, value) : value;
}

Value fromStackWord(Emitter& emitter, Type type, Value word) {
  if (ir::sizeOf(type) < sizeof(u64)) word = emitter.convert(Op::Truncate, Type::I32, word);
  return ir::isFloat(type) ? emitter.convert(Op::Bitcast, type, word) : word;
}

// The value of a Whole or Piece word.
Value readWord(Emitter& emitter, const Word& word, Operand& operand) {
  if (word.role == Role::Whole) return emitter.scalar(operand);
  if (operand.kind == Kind::Vector)
    operand = Operand::aggregate(Shape::of(operand.type), emitter.inMemory(operand), false);
  // Only a temporary may be read past its end.
  if (word.size < ir::sizeOf(word.memory)) operand = emitter.owned(operand);
  return emitter.loadScalar(word.memory, operand.place.plus(word.offset));
}

Operand ownedAt(Emitter& emitter, const Shape& shape, const Place& place) {
  return shape.kind == Kind::Vector ? emitter.loadValue(shape, place) : Operand::aggregate(shape, place, false);
}

// Puts a value together from its Whole or Piece words. Nobody is trusted to have widened a small integer.
class Reassembly {
 public:
  void add(Emitter& emitter, const Shape& shape, const Word& word, Value value) {
    if (word.role == Role::Whole) {
      whole_ = ir::isSmallInteger(word.memory) ? emitter.narrow(word.memory, value) : value;
    } else if (word.role == Role::Address) {
      place_ = {.base = value, .area = Place::Area::Frame};
    } else if (shape.kind == Kind::Vector) {
      // Not through memory, where the load of the vector would wait for the stores of its words.
      vectorWords_[word.offset / sizeof(u64)] = value;
    } else {
      if (place_.base == nullptr) place_ = emitter.temporary(shape);
      emitter.storeScalar(word.memory, place_.plus(word.offset), value);
    }
  }

  Operand finish(Emitter& emitter, const Shape& shape) const {
    if (vectorWords_[0] != nullptr) {
      const VectorBuilder words(emitter, shape.memory, ir::Lane::I64);
      return Emitter::operandOf(shape, words.build(std::span(vectorWords_).first(words.count())));
    }
    return whole_ != nullptr ? Emitter::operandOf(shape, whole_) : ownedAt(emitter, shape, place_);
  }

 private:
  Value whole_ = nullptr;
  std::array<Value, 4> vectorWords_{};
  Place place_;
};

bool hasResultBuffer(const CallLayout& layout) {
  return std::ranges::find(layout.arguments, Role::ResultBuffer, &Word::role) != layout.arguments.end();
}

bool canReuseFrame(const Emitter& emitter, const CallLayout& layout, const CallShapes& shapes) {
  auto passesFrameAddress = [&](const Word& word) {
    return word.role == Role::Address && shapes.parameters[word.argument].type.isByRefLike();
  };
  return layout.stackWords <= CodeThreadState::TailCall::kMaxWords &&
         hasResultBuffer(layout) == (emitter.resultBuffer != nullptr) &&
         std::ranges::equal(layout.results, emitter.resultWords, {}, &Word::memory, &Word::memory) &&
         std::ranges::none_of(layout.arguments, passesFrameAddress);
}

// A tail call cannot point into this frame, so its large structs go in boxes.
Value addressOfCopy(Emitter& emitter, const Shape& shape, const Operand& operand, bool isTail) {
  if (!isTail) return emitter.addressOf(emitter.inMemory(emitter.owned(operand)));
  const Place data = emitter.fieldsOf(emitNewObject(emitter, shape.type.asMethodTable()));
  emitter.storeValue(shape, data, operand);
  return emitter.addressOf(data);
}

// Leaves the stack words for the trampoline, which becomes the callee.
void divertThroughTrampoline(Emitter& emitter, Callee& callee, std::vector<Value>& values, u32 stackWords) {
  auto& state = codeThreadState.tailCall;
  const size_t first = values.size() - stackWords;
  for (u32 index = 0; index < stackWords; index++) {
    Value word = values[first + index];
    emitter.store(word->type, {emitter.threadLocal(&state.words[index])}, word);
  }
  values.resize(first);
  const bool isMethod = callee.op == Op::CallMethod;
  Value code = isMethod ? emitter.load(Type::Ptr, {callee.target}) : callee.target;
  emitter.store(Type::I64, {emitter.threadLocal(&state.wordCount)}, emitter.int64(stackWords));
  emitter.store(Type::Ptr, {emitter.threadLocal(&state.code)}, code);
  emitter.store(Type::Ptr, {emitter.threadLocal(&state.target)}, isMethod ? callee.target : emitter.null());
  values[0] = emitter.symbol(Symbol::of(routines::kTailCallTrampoline));
  callee.op = Op::CallAddress;
}

std::vector<Value> emitMachineCall(Emitter& emitter, const Callee& callee, const CallLayout& layout,
                                   std::span<const Value> operands) {
  Value record = nullptr;
  if (callee.leavesManagedCode) {
    record = emitter.frameSlot(routines::kTransitionRecordSize, sizeof(void*)).base;
    emitter.call(routines::kEnterNative, Type::Void, {record});
  }
  Value call = emitter.emit(callee.op, layout.results.empty() ? Type::Void : layout.results[0].passedAs(), operands);
  if (callee.isTail) call->flags |= ir::kTail;
  std::vector<Value> results;
  if (!layout.results.empty()) results.push_back(call);
  if (layout.results.size() > 1) {
    call->memory = layout.results[1].passedAs();
    results.push_back(emitter.emit(Op::SecondResult, call->memory, {call}));
  }
  if (callee.neverReturns && !callee.isTail && results.size() < 2) call->flags |= ir::kNoReturn;
  if (record != nullptr) emitter.call(routines::kLeaveNative, Type::Void, {record});
  return results;
}

[[noreturn]] void refuseVarArg() { raise(ErrorKind::InvalidProgram, "Vararg calling convention not supported."); }

void addParameter(CallShapes& shapes, const Shape& shape) {
  if (shape.kind == Kind::Void) il::refuse("a parameter of type void");
  shapes.parameters.push_back(shape);
}

CallShapes readShapes(MethodDesc* method, const Shape& self) {
  metadata::SignatureReader reader(method->signatureBlob());
  const metadata::MethodSignatureHeader header = reader.readMethodHeader();
  if (header.kind() == metadata::SignatureKind::VarArg) refuseVarArg();
  CallShapes shapes;
  shapes.result = Shape::of(method->module()->readType(reader, method->genericContext()));
  shapes.parameters.reserve(header.parameterCount + 1);
  if (header.hasThis() && !header.hasExplicitThis()) shapes.parameters.push_back(self);
  for (u32 index = 0; index < header.parameterCount; index++)
    addParameter(shapes, readShapeWithoutLoading(reader, method));
  return shapes;
}

}  // namespace

CallShapes CallShapes::of(const MethodSignature& signature, const Shape& self) {
  if (signature.convention == CallingConvention::VarArg) refuseVarArg();
  CallShapes shapes;
  shapes.parameters.reserve(signature.parameters.size() + 1);
  if (signature.hasThis && !signature.explicitThis) shapes.parameters.push_back(self);
  for (const TypeHandle type : signature.parameters) addParameter(shapes, Shape::of(type));
  shapes.result = Shape::of(signature.returnType);
  if (signature.isUnmanaged()) shapes.convention = Convention::Native;
  return shapes;
}

CallShapes CallShapes::of(MethodDesc* method) {
  // The `this` of an SZArrayHelper is really an array.
  const bool isUntyped = method->kind() == MethodKind::Unboxing ||
                         (method->owner()->isCoreLib() && method->owner()->name() == "SZArrayHelper");
  const Shape self = isUntyped ? Shape::reference() : Shape::self(method->owner());
  CallShapes shapes = method->isSignatureLoaded() ? of(method->signature(), self) : readShapes(method, self);
  const bool isCallback = method->kind() == MethodKind::Dynamic
                              ? method->signature().isUnmanaged()
                              : method->isStatic() && method->isUnmanagedCallersOnly();
  shapes.convention = isCallback ? Convention::Native : Convention::Managed;
  return shapes;
}

CallShapes CallShapes::within(MethodDesc* method) {
  method->signature();
  return of(method);
}

Operand emitCallSequence(Emitter& emitter, const Callee& wanted, const CallShapes& shapes,
                         std::span<const Operand> arguments) {
  const CallLayout layout = layOutCall(shapes.parameters, shapes.result, shapes.convention);
  Callee callee = wanted;
  callee.isTail = callee.isTail && canReuseFrame(emitter, layout, shapes);

  std::vector<Operand> sources(arguments.begin(), arguments.end());
  std::vector<Value> values{callee.target};
  values.reserve(layout.arguments.size() + 1);
  Place buffer;
  for (const Word& word : layout.arguments) {
    Value value = nullptr;
    if (word.role == Role::Padding) {
      value = emitter.int64(0);
    } else if (word.role == Role::ResultBuffer) {
      if (!callee.isTail) buffer = emitter.temporary(shapes.result);
      value = callee.isTail ? emitter.resultBuffer : buffer.base;
    } else if (word.role == Role::Address) {
      value = addressOfCopy(emitter, shapes.parameters[word.argument], sources[word.argument], callee.isTail);
    } else {
      value = readWord(emitter, word, sources[word.argument]);
    }
    values.push_back(word.isOnStack ? toStackWord(emitter, value) : value);
  }
  if (callee.isTail && layout.stackWords != 0) divertThroughTrampoline(emitter, callee, values, layout.stackWords);

  const std::vector<Value> results = emitMachineCall(emitter, callee, layout, values);
  if (callee.isTail) emitter.ret(results);
  if (callee.isTail || callee.neverReturns) {
    emitter.endPath();
    return emitter.zeroOf(shapes.result);
  }
  if (buffer.base != nullptr) return ownedAt(emitter, shapes.result, buffer);
  if (results.empty()) return {};
  Reassembly result;
  for (size_t index = 0; index < results.size(); index++) {
    result.add(emitter, shapes.result, layout.results[index], results[index]);
  }
  return result.finish(emitter, shapes.result);
}

std::vector<Operand> emitReceiveArguments(Emitter& emitter, const CallShapes& shapes) {
  const CallLayout layout = layOutCall(shapes.parameters, shapes.result, shapes.convention);
  emitter.resultWords = layout.results;
  for (const Word& word : layout.results) emitter.function().results.push_back(word.passedAs());

  std::vector<Value> values;
  values.reserve(layout.arguments.size());
  for (const Word& word : layout.arguments) values.push_back(emitter.parameter(word.passedAs()));

  std::vector<Reassembly> assemblies(shapes.parameters.size());
  for (size_t index = 0; index < values.size(); index++) {
    const Word& word = layout.arguments[index];
    Value value = values[index];
    if (word.role == Role::Padding) continue;
    if (word.role == Role::ResultBuffer || word.role == Role::Address) value->flags |= ir::kNonNull;
    if (word.role == Role::ResultBuffer) {
      emitter.resultBuffer = value;
      continue;
    }
    if (word.isOnStack) value = fromStackWord(emitter, word.memory, value);
    assemblies[word.argument].add(emitter, shapes.parameters[word.argument], word, value);
  }

  std::vector<Operand> arguments;
  arguments.reserve(assemblies.size());
  for (size_t index = 0; index < assemblies.size(); index++) {
    arguments.push_back(assemblies[index].finish(emitter, shapes.parameters[index]));
  }
  return arguments;
}

std::vector<Value> emitResultWords(Emitter& emitter, const Shape& shape, const Operand& result) {
  if (emitter.resultBuffer != nullptr) {
    emitter.storeValue(shape, {.base = emitter.resultBuffer, .area = Place::Area::Frame}, result);
  }
  Operand source = result;
  std::vector<Value> words;
  words.reserve(emitter.resultWords.size());
  for (const Word& word : emitter.resultWords) {
    words.push_back(word.role == Role::ResultBuffer ? emitter.resultBuffer : readWord(emitter, word, source));
  }
  return words;
}

}  // namespace hearth
