#include "runtime/method_pattern.h"

#include <algorithm>

#include "support/error.h"
#include "types/assembly.h"
#include "types/load_context.h"
#include "types/method_desc.h"

namespace hearth {
namespace {

std::string patternOf(TypeHandle type) {
  if (type.isByRef()) return patternOf(type.element()) + "&";
  if (type.isPointer()) return patternOf(type.element()) + "*";
  if (type.isArray()) return patternOf(type.element()) + "[]";
  if (type.isFunctionPointer()) return "fn";
  if (type.isGenericParameter()) return "T";
  return std::string(type.asMethodTable()->name());
}

// The folder of a shared framework is named after its version.
std::string_view frameworkFolder() {
  const std::string_view path = LoadContext::coreLib()->assembly()->path();
  return path.substr(0, path.rfind('/'));
}

}  // namespace

std::string parameterPatternOf(MethodDesc* method) {
  std::string pattern;
  for (const TypeHandle parameter : method->typicalDefinition()->signature().parameters) {
    if (!pattern.empty()) pattern += ',';
    pattern += patternOf(parameter);
  }
  return pattern;
}

bool matchesPattern(MethodDesc* method, const char* pattern) {
  if (pattern == nullptr) return true;
  // Counting first spares most overloads the loading of their types.
  const std::string_view text = pattern;
  const size_t count = text.empty() ? 0 : std::ranges::count(text, ',') + 1;
  return count == method->parameterCount() && text == parameterPatternOf(method);
}

MethodDesc* findByPattern(MethodTable* type, std::string_view name, const char* pattern) {
  const metadata::Metadata& metadata = type->module()->metadata();
  for (const metadata::Token token : metadata.methodsOf(type->token())) {
    if (metadata.methodDef(token).name() != name) continue;
    MethodDesc* method = type->methodByToken(token);
    if (matchesPattern(method, pattern)) return method;
  }
  return nullptr;
}

void raiseFrameworkMismatch(const std::string& problem) {
  const std::string_view folder = frameworkFolder();
  raise(ErrorKind::MissingMethod, "Hearth does not match the framework {} in {}: {}.",
        folder.substr(folder.rfind('/') + 1), folder, problem);
}

}  // namespace hearth
