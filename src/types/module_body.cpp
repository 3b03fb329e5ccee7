#include "types/module_body.h"

#include <forward_list>

#include "support/error.h"
#include "types/assembly.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/type_names.h"

namespace hearth {
namespace {

using metadata::SignatureReader;
using metadata::Table;

// A module's tokens, read in the generic context of one method.
class ModuleScope final : public TokenScope {
 public:
  explicit ModuleScope(MethodDesc* method)
      : method_(method), module_(method->module()), context_(method->genericContext()) {}

  TypeHandle resolveType(u32 token) override { return module_->resolveType(token, context_); }
  MethodDesc* resolveMethod(u32 token) override { return module_->resolveMethod(token, context_); }
  FieldDesc* resolveField(u32 token) override { return module_->resolveField(token, context_); }

  ResolvedToken resolveToken(u32 token) override {
    const Table table = metadata::tableOf(token);
    if (table == Table::TypeDef || table == Table::TypeRef || table == Table::TypeSpec) return resolveType(token);
    if (module_->isFieldToken(token)) return resolveField(token);
    return resolveMethod(token);
  }

  std::u16string_view stringLiteral(u32 token) override { return module_->metadata().userString(token); }

  const MethodSignature& callSignature(u32 token) override {
    SignatureReader reader(module_->metadata().standAloneSig(token).signature());
    Arena& heap = method_->loadContext().lowFrequencyHeap();
    return signatures_.emplace_front(module_->readMethodSignature(reader, context_, heap));
  }

  bool needsAccessChecks() override { return !module_->assembly()->isFramework(); }

 private:
  MethodDesc* method_;
  Module* module_;
  GenericContext context_;
  std::forward_list<MethodSignature> signatures_;
};

std::vector<LocalVariable> readLocals(MethodDesc* method, metadata::Token signature) {
  SignatureReader reader(method->module()->metadata().standAloneSig(signature).signature());
  std::vector<LocalVariable> locals(reader.readLocalsHeader());
  for (LocalVariable& local : locals) {
    reader.skipModifiers();
    local.isPinned = reader.consume(ElementType::Pinned);
    local.type = method->module()->readType(reader, method->genericContext());
  }
  return locals;
}

}  // namespace

metadata::MethodBody readRawBody(const MethodDesc* method) {
  if (!method->hasBody()) raise(ErrorKind::BadImageFormat, "Method '{}' has no body.", methodName(method));
  const Module* module = method->module();
  return module->methodBody(module->metadata().methodDef(method->token()).rva());
}

MethodBody readModuleBody(MethodDesc* method) {
  const metadata::MethodBody raw = readRawBody(method);
  MethodBody body;
  body.il = raw.il;
  body.maxStack = raw.maxStack;
  body.initLocals = raw.initLocals;
  if (raw.localsSignature != 0) body.locals = readLocals(method, raw.localsSignature);
  body.clauses.reserve(raw.clauses.size());
  for (const metadata::ExceptionClause& clause : raw.clauses) {
    const auto kind = static_cast<ClauseKind>(clause.kind);
    body.clauses.push_back({kind, clause.tryOffset, clause.tryLength, clause.handlerOffset, clause.handlerLength,
                            kind == ClauseKind::Catch ? clause.classTokenOrFilterOffset : 0,
                            kind == ClauseKind::Filter ? clause.classTokenOrFilterOffset : 0});
  }
  body.scope = std::make_shared<ModuleScope>(method);
  return body;
}

}  // namespace hearth
