// The System V convention for x86-64.
#include <algorithm>
#include <bit>

#include "compiler/abi.h"
#include "types/method_table.h"

namespace hearth {
namespace {

using ir::Type;
using Role = Word::Role;

constexpr u32 kIntegerRegisters = 6;
constexpr u32 kFloatRegisters = 8;
constexpr u32 kWordSize = 8;
constexpr u32 kMaxRegisterStruct = 16;

Type integerOfSize(u32 size) {
  constexpr Type kByLog2[] = {Type::U8, Type::U16, Type::I32, Type::I64};
  return kByLog2[std::bit_width(size - 1)];
}

Word pieceAt(const Shape& shape, u32 argument, u32 offset) {
  const u32 size = std::min(kWordSize, shape.size - offset);
  return {Role::Piece, integerOfSize(size), static_cast<u8>(size), false, argument, offset};
}

// A piece that is a single field keeps that field's type, which spares the optimizer shifts and casts.
Word classifyPiece(const Shape& shape, const Leaves& leaves, u32 argument, u32 offset) {
  Word word = pieceAt(shape, argument, offset);
  u32 count = 0;
  bool allFloats = true;
  Leaf last;
  for (const Leaf& leaf : leaves.all()) {
    if (leaf.offset >= offset + kWordSize || leaf.offset + ir::sizeOf(leaf.memory) <= offset) continue;
    count++;
    allFloats &= ir::isFloat(leaf.memory);
    last = leaf;
  }
  if (count == 1 && leaves.areComplete() && last.offset == offset && !ir::isVector(last.memory)) {
    word.memory = last.memory;
    word.size = static_cast<u8>(ir::sizeOf(last.memory));
  } else if (count != 0 && allFloats) {
    word.memory = word.size <= sizeof(float) ? Type::F32 : Type::F64;
  } else if (last.memory == Type::Ptr) {
    word.memory = Type::Ptr;
  }
  return word;
}

bool hasMisalignedField(const Shape& shape) {
  const Leaves leaves(shape.type.asMethodTable());
  return std::ranges::any_of(leaves.all(), [](const Leaf& leaf) { return leaf.offset % ir::sizeOf(leaf.memory) != 0; });
}

bool fitsRegisters(const Shape& shape, Convention convention) {
  if (!shape.isAggregate()) return true;
  if (shape.size > kMaxRegisterStruct) return false;
  if (convention == Convention::Managed) return true;
  // C has nothing like automatic layout, so marshalling uses it to ask for memory.
  return shape.type.asMethodTable()->layoutKind() != LayoutKind::Auto && !hasMisalignedField(shape);
}

void appendWords(std::vector<Word>& words, const Shape& shape, u32 argument) {
  if (!shape.isAggregate()) {
    words.push_back({Role::Whole, shape.memory, static_cast<u8>(shape.size), false, argument, 0});
    return;
  }
  const Leaves leaves(shape.type.asMethodTable());
  for (u32 offset = 0; offset < shape.size; offset += kWordSize) {
    words.push_back(classifyPiece(shape, leaves, argument, offset));
  }
}

class RegisterAssigner {
 public:
  explicit RegisterAssigner(std::vector<Word>& words) : words_(words) {}

  void addPointer(Role role, u32 argument) {
    words_.push_back({role, Type::Ptr, kWordSize, false, argument, 0});
    assignFrom(words_.size() - 1, true, kWordSize);
  }

  // The words from `first` on are one argument: either all of them get registers, or none.
  void assignFrom(size_t first, bool mayUseRegisters, u32 alignment) {
    const std::span<Word> added = std::span(words_).subspan(first);
    const auto floats = std::ranges::count_if(added, [](const Word& word) { return ir::isFloat(word.memory); });
    const auto integers = std::ssize(added) - floats;
    if (mayUseRegisters && integers_ + integers <= kIntegerRegisters && floats_ + floats <= kFloatRegisters) {
      integers_ += integers;
      floats_ += floats;
      return;
    }
    if (alignment > kWordSize && stack_.size() % 2 != 0) stack_.push_back({.role = Role::Padding});
    stack_.insert(stack_.end(), added.begin(), added.end());
    words_.resize(first);
  }

  u32 appendStackWords() {
    if (!stack_.empty()) words_.resize(words_.size() + kIntegerRegisters - integers_, {.role = Role::Padding});
    for (Word word : stack_) {
      word.isOnStack = true;
      words_.push_back(word);
    }
    return static_cast<u32>(stack_.size());
  }

 private:
  std::vector<Word>& words_;
  std::vector<Word> stack_;
  i64 integers_ = 0;
  i64 floats_ = 0;
};

}  // namespace

CallLayout layOutCall(std::span<const Shape> parameters, const Shape& result, Convention convention) {
  CallLayout layout;
  layout.arguments.reserve(parameters.size() + 2);
  RegisterAssigner assigner(layout.arguments);

  const bool needsBuffer = !fitsRegisters(result, convention);
  if (needsBuffer && convention == Convention::Native) {
    assigner.addPointer(Role::ResultBuffer, 0);
    layout.results.push_back({.role = Role::ResultBuffer, .memory = Type::Ptr});
  } else if (!needsBuffer && result.kind != Kind::Void) {
    appendWords(layout.results, result, 0);
  }

  for (u32 index = 0; index < parameters.size(); index++) {
    const Shape& shape = parameters[index];
    const size_t first = layout.arguments.size();
    if (fitsRegisters(shape, convention)) {
      appendWords(layout.arguments, shape, index);
      assigner.assignFrom(first, true, shape.alignment);
    } else if (convention == Convention::Managed) {
      assigner.addPointer(Role::Address, index);
    } else {
      for (u32 offset = 0; offset < shape.size; offset += kWordSize) {
        layout.arguments.push_back(pieceAt(shape, index, offset));
      }
      assigner.assignFrom(first, false, shape.alignment);
    }
  }

  if (needsBuffer && convention == Convention::Managed) assigner.addPointer(Role::ResultBuffer, 0);
  layout.stackWords = assigner.appendStackWords();
  return layout;
}

}  // namespace hearth
