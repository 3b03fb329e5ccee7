#include "compiler/importer.h"

#include <cmath>

#include "compiler/import/method_importer.h"
#include "compiler/import/statics.h"
#include "support/error.h"
#include "types/method_desc.h"
#include "types/type_names.h"

namespace hearth {
namespace {

// A method that calls elsewhere become in place needs code too, for delegates and reflection.
bool importAsBuiltIn(Emitter& emitter, MethodDesc* method, const CallShapes& shapes, std::vector<Operand> arguments) {
  const FrameScope scope(emitter, method);
  const std::optional<Operand> result = expandBuiltIn(emitter, method, arguments, {.isTail = true});
  if (!result) return false;
  const Operand coerced = shapes.result.kind == Kind::Void ? Operand() : emitter.coerce(shapes.result, *result);
  emitter.ret(emitResultWords(emitter, shapes.result, coerced));
  return true;
}

MethodProfile* importInto(Emitter& emitter, const ImportRequest& request) {
  MethodDesc* method = request.method;
  const CallShapes shapes = CallShapes::of(method);
  std::vector<Operand> arguments;
  if (request.kind == CodeKind::Method) {
    arguments = emitReceiveArguments(emitter, shapes);
    if (importAsBuiltIn(emitter, method, shapes, arguments)) return nullptr;
  }

  const MethodBody body = emitter.view.bodyOf(method);
  if (body.scope == nullptr) {
    raise(ErrorKind::BadImageFormat, "The method '{}' has no implementation.", methodName(method));
  }
  const il::Layout layout(body, static_cast<u32>(shapes.parameters.size()));
  MethodImporter importer(emitter, method, layout);
  switch (request.kind) {
    case CodeKind::Method: importer.importMethod(arguments); break;
    case CodeKind::LoopEntry: importer.importLoop(request.part); break;
    case CodeKind::Filter: importer.importFilter(request.part); break;
  }
  return importer.countedProfile();
}

Imported importWith(const ImportRequest& request, double thrift) {
  Imported imported{.function = nullptr, .view = RuntimeView(request.reliance)};
  const ModuleUses::Scope scope(imported.view.uses());
  imported.function = std::make_unique<ir::Function>();
  imported.function->method = request.method;
  imported.function->kind = request.kind;
  Emitter emitter(*imported.function, request, imported.view);
  emitter.appetite /= thrift;
  imported.profile = importInto(emitter, request);
  emitter.finish();
  return imported;
}

}  // namespace

// Importing is cheap beside optimizing. So a function that grew too much is imported again with less appetite, which
// drops the calls that matter least rather than those that come last.
Imported importMethod(const ImportRequest& request) {
  constexpr double kThriftStep = 3;
  constexpr int kMaxRetries = 4;
  constexpr u32 kValuesPerIlByte = 2;
  Imported imported = importWith(request, 1);
  if (request.tier == Tier::Baseline) return imported;
  const u32 limit = request.inliningBudget + (kValuesPerIlByte * request.method->ilSize());
  for (int retry = 1; retry <= kMaxRetries && imported.function->valueCount > limit; retry++) {
    imported = importWith(request, std::pow(kThriftStep, retry));
  }
  return imported;
}

}  // namespace hearth
