// An assembly is loaded into the inspector's own process, which then captures itself. No code is compiled or run.
#include <algorithm>

#include "diagnostics/capture/capture.h"
#include "diagnostics/failure.h"
#include "diagnostics/target.h"
#include "diagnostics/type_search.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/load_context.h"
#include "types/method_table.h"
#include "types/type_loader.h"
#include "types/type_names.h"

namespace hearth::diagnostics {
namespace {

using metadata::Table;

class AssemblyTarget : public Target {
 public:
  AssemblyTarget(const std::string& path, std::vector<std::string> others) : paths_(std::move(others)) {
    paths_.insert(paths_.begin(), path);
    Module* module = LoadContext::defaultContext().loadFromPath(path)->module();
    // So that dumpclass sees the instantiations that the assembly mentions.
    for (const metadata::Token token : module->metadata().allRows(Table::TypeSpec)) {
      try {
        module->resolveType(token);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is open or broken, and nobody has asked for it
      }
    }
  }

  void write(const Request& request, int descriptor) override { captureTypes(request, descriptor); }

  Address findType(std::string_view text) override {
    if (parseAddress(text)) fail("the types of an assembly have no lasting address; give a name");
    const std::optional<TypeSpelling> spelling = TypeSpelling::parse(text);
    if (!spelling) fail("'{}' is not a well-formed type name", text);
    try {
      return TypeHandle(load(*spelling)).bits();
    } catch (const Error& error) {
      fail("{} does not load: {}", text, error.message());
    }
  }

 private:
  MethodTable* load(const TypeSpelling& spelling) {
    MethodTable* type = loadDefinition(spelling);
    const auto isParameter = [](const TypeSpelling& argument, TypeHandle parameter) {
      return argument.name == typeName(parameter);
    };
    if (!spelling.arguments.empty() && !std::ranges::equal(spelling.arguments, type->instantiation(), isParameter)) {
      std::vector<TypeHandle> arguments;
      for (const TypeSpelling& argument : spelling.arguments) arguments.emplace_back(load(argument));
      type = instantiate(type, arguments);
    }
    for (const u32 rank : spelling.ranks) type = rank == 1 ? arrayOf(type) : mdArrayOf(type, rank);
    return type;
  }

  MethodTable* loadDefinition(const TypeSpelling& wanted) {
    std::vector<std::string> known;
    for (const std::string& path : paths_) {
      Module* module = nullptr;
      try {
        module = LoadContext::defaultContext().loadFromPath(path)->module();
      } catch (const Error&) {
        continue;  // a native library, or anything else that lies beside the assembly
      }
      for (const metadata::Token token : module->metadata().allRows(Table::TypeDef)) {
        const auto spelling = TypeSpelling::parse(known.emplace_back(definitionName(module, token)));
        if (spelling && spelling->name == wanted.name && spelling->arity == wanted.arity) {
          return module->resolveType(token).asMethodTable();
        }
      }
    }
    failUnknownType(wanted.arity == 0 ? wanted.name : fmt::format("{}`{}", wanted.name, wanted.arity), known,
                    "neither the assembly nor its dependencies have a type named");
  }

  std::vector<std::string> paths_;
};

}  // namespace

std::unique_ptr<Target> openAssembly(const std::string& path, std::vector<std::string> others) {
  try {
    return std::make_unique<AssemblyTarget>(path, std::move(others));
  } catch (const Error& error) {
    fail("{}: {}", path, error.message());
  }
}

}  // namespace hearth::diagnostics
