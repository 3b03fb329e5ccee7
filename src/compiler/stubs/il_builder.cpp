#include "compiler/stubs/il_builder.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include "support/error.h"
#include "types/method_desc.h"

namespace hearth::stubs {

using il::Opcode;
using metadata::makeToken;
using metadata::rowOf;
using metadata::Table;

// Owns the IL and what its tokens stand for.
class IlBuilder::Scope : public TokenScope {
 public:
  struct CallSite {
    std::vector<TypeHandle> parameters;
    MethodSignature signature;
  };

  TypeHandle resolveType(u32 token) override { return std::get<TypeHandle>(resolveToken(token)); }
  MethodDesc* resolveMethod(u32 token) override { return std::get<MethodDesc*>(resolveToken(token)); }
  FieldDesc* resolveField(u32 token) override { return std::get<FieldDesc*>(resolveToken(token)); }
  ResolvedToken resolveToken(u32 token) override { return entities[rowOf(token) - 1]; }
  std::u16string_view stringLiteral(u32 /*token*/) override { fatal("stubs have no string literals"); }
  const MethodSignature& callSignature(u32 token) override { return callSites[rowOf(token) - 1].signature; }

  std::vector<u8> il;
  std::vector<ResolvedToken> entities;
  std::deque<CallSite> callSites;
};

IlBuilder::IlBuilder() : scope_(std::make_shared<Scope>()) {}

template <typename T>
IlBuilder& IlBuilder::append(T value) {
  const auto* bytes = reinterpret_cast<const u8*>(&value);
  scope_->il.insert(scope_->il.end(), bytes, bytes + sizeof(T));
  return *this;
}

u32 IlBuilder::offset() const { return scope_->il.size(); }

// Stubs build no deep expressions: the widest call, with a few values above and below it, bounds the stack.
void IlBuilder::reserveStack(size_t argumentCount) {
  body_.maxStack = std::max<u32>(body_.maxStack, argumentCount + 8);
}

IlBuilder& IlBuilder::emit(Opcode opcode) {
  const auto encoding = static_cast<u16>(opcode);
  if (encoding > 0xFF) append(il::kTwoByteEscape);
  return append(static_cast<u8>(encoding));
}

IlBuilder& IlBuilder::emitIndexed(Opcode opcode, u32 index) { return emit(opcode).append(static_cast<u16>(index)); }

IlBuilder& IlBuilder::emitToken(Opcode opcode, Table table, ResolvedToken entity) {
  scope_->entities.push_back(entity);
  return emit(opcode).append(makeToken(table, scope_->entities.size()));
}

IlBuilder& IlBuilder::emit(Opcode opcode, TypeHandle type) { return emitToken(opcode, Table::TypeSpec, type); }

IlBuilder& IlBuilder::emit(Opcode opcode, FieldDesc* field) { return emitToken(opcode, Table::Field, field); }

IlBuilder& IlBuilder::emit(Opcode opcode, MethodDesc* method) {
  reserveStack(method->parameterCount());
  return emitToken(opcode, Table::MethodDef, method);
}

IlBuilder& IlBuilder::emit(Opcode opcode, Label target) {
  emit(opcode);
  branches_.push_back({offset(), target});
  return append(i32{0});
}

IlBuilder& IlBuilder::callIndirect(const MethodSignature& signature) {
  reserveStack(signature.parameters.size());
  Scope::CallSite& site = scope_->callSites.emplace_back();
  site.parameters.assign(signature.parameters.begin(), signature.parameters.end());
  site.signature = signature;
  site.signature.parameters = site.parameters;
  return emit(Opcode::Calli).append(makeToken(Table::StandAloneSig, scope_->callSites.size()));
}

IlBuilder& IlBuilder::loadInt(i32 value) { return emit(Opcode::LdcI4).append(value); }

IlBuilder& IlBuilder::loadArguments(u32 first, size_t count) {
  for (u32 index = 0; index < count; ++index) loadArgument(first + index);
  return *this;
}

IlBuilder::Local IlBuilder::newLocal(TypeHandle type, bool isPinned) {
  body_.locals.push_back({type, isPinned});
  return static_cast<Local>(body_.locals.size() - 1);
}

IlBuilder::Label IlBuilder::newLabel() {
  labelOffsets_.push_back(0);
  return static_cast<Label>(labelOffsets_.size() - 1);
}

IlBuilder& IlBuilder::bind(Label label) {
  labelOffsets_[static_cast<u32>(label)] = offset();
  return *this;
}

void IlBuilder::beginTry() { body_.clauses.push_back({.kind = ClauseKind::Finally, .tryOffset = offset()}); }

void IlBuilder::beginFinally() {
  afterFinally_ = newLabel();
  emit(Opcode::Leave, afterFinally_);
  ExceptionClause& clause = body_.clauses.back();
  clause.tryLength = offset() - clause.tryOffset;
  clause.handlerOffset = offset();
}

void IlBuilder::endFinally() {
  emit(Opcode::Endfinally).bind(afterFinally_);
  ExceptionClause& clause = body_.clauses.back();
  clause.handlerLength = offset() - clause.handlerOffset;
}

MethodBody IlBuilder::finish() && {
  for (const Branch& branch : branches_) {
    const u32 distance = labelOffsets_[static_cast<u32>(branch.target)] - (branch.operandOffset + 4);
    std::memcpy(&scope_->il[branch.operandOffset], &distance, sizeof distance);
  }
  body_.il = scope_->il;
  body_.initLocals = true;
  body_.scope = std::move(scope_);
  return std::move(body_);
}

}  // namespace hearth::stubs
