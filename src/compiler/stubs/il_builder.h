#pragma once

#include <memory>
#include <vector>

#include "compiler/il/opcodes.h"
#include "types/method_body.h"

namespace hearth::stubs {

// Assembles the body of a stub. Operands are loaded types and members, for which it makes up tokens. Locals are zeroed.
class IlBuilder {
 public:
  enum class Label : u32 {};
  enum class Local : u16 {};

  IlBuilder();

  IlBuilder& emit(il::Opcode opcode);
  IlBuilder& emit(il::Opcode opcode, TypeHandle type);
  IlBuilder& emit(il::Opcode opcode, MethodDesc* method);
  IlBuilder& emit(il::Opcode opcode, FieldDesc* field);
  IlBuilder& emit(il::Opcode opcode, Label target);  // the long form of a branch
  IlBuilder& call(MethodDesc* method) { return emit(il::Opcode::Call, method); }
  IlBuilder& callIndirect(const MethodSignature& signature);

  IlBuilder& loadInt(i32 value);
  IlBuilder& loadZeroPointer() { return loadInt(0).emit(il::Opcode::ConvI); }
  // The address of the MethodDesc, as a native integer.
  IlBuilder& loadHandle(MethodDesc* method) { return emit(il::Opcode::Ldtoken, method).emit(il::Opcode::ConvI); }

  // Arguments count from `this`.
  IlBuilder& loadArgument(u32 index) { return emitIndexed(il::Opcode::Ldarg, index); }
  IlBuilder& loadArgumentAddress(u32 index) { return emitIndexed(il::Opcode::Ldarga, index); }
  IlBuilder& loadArguments(u32 first, size_t count);

  Local newLocal(TypeHandle type, bool isPinned = false);
  IlBuilder& load(Local local) { return emitIndexed(il::Opcode::Ldloc, static_cast<u32>(local)); }
  IlBuilder& loadAddress(Local local) { return emitIndexed(il::Opcode::Ldloca, static_cast<u32>(local)); }
  IlBuilder& store(Local local) { return emitIndexed(il::Opcode::Stloc, static_cast<u32>(local)); }

  Label newLabel();
  IlBuilder& bind(Label label);

  // One try block with a finally at a time. The stack is empty at each of the three.
  void beginTry();
  void beginFinally();
  void endFinally();

  MethodBody finish() &&;

 private:
  class Scope;

  struct Branch {
    u32 operandOffset;
    Label target;
  };

  template <typename T>
  IlBuilder& append(T value);
  IlBuilder& emitIndexed(il::Opcode opcode, u32 index);
  IlBuilder& emitToken(il::Opcode opcode, metadata::Table table, ResolvedToken entity);
  void reserveStack(size_t argumentCount);
  u32 offset() const;

  std::shared_ptr<Scope> scope_;
  MethodBody body_;
  std::vector<u32> labelOffsets_;
  std::vector<Branch> branches_;
  Label afterFinally_{};
};

}  // namespace hearth::stubs
