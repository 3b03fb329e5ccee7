#include "tiering/cache/definition_uses.h"

#include "types/assembly.h"
#include "types/ee_class.h"
#include "types/load_context.h"
#include "types/module_uses.h"
#include "types/signature_decoder.h"

namespace hearth::cache {
namespace {

using metadata::Token;

// It repeats only look-ups that the loader has made.
void addParts(const TypeDefinition& definition, ModuleUses& uses) {
  const ModuleUses::Scope scope(uses);
  const metadata::Metadata& metadata = definition.metadata();
  SignatureDecoder decoder(definition.module, {definition.parameters, {}});
  if (definition.base != nullptr) uses.add(decoder.typeOf(definition.baseToken));
  for (const Token token : definition.fields) {
    const metadata::FieldRow field = metadata.field(token);
    if ((field.flags() & metadata::FieldFlags::kStatic) != 0) continue;
    metadata::SignatureReader reader(field.signature());
    reader.readFieldHeader();
    reader.skipModifiers();
    metadata::SignatureReader head = reader;
    head.consume(ElementType::GenericInst);
    if (head.peekElementType() == ElementType::ValueType) uses.add(decoder.readType(reader));
  }
  if (definition.module->assembly()->isFramework()) return;
  for (const Token row : metadata.interfaceImplsOf(definition.token)) {
    uses.add(decoder.typeOf(metadata.interfaceImpl(row).interfaceType()));
  }
}

}  // namespace

void DefinitionUses::complete(ModuleUses& uses) {
  for (const TypeDefinition* definition : uses.definitions()) {
    for (Module* module : modulesBehind(*definition)) uses.add(module);
  }
}

// A type that mentions itself finds its own list, as far as that has got.
const std::vector<Module*>& DefinitionUses::modulesBehind(const TypeDefinition& definition) {
  static const auto* const none = new std::vector<Module*>();
  if (definition.module->image() == nullptr || definition.module->loadContext().isCollectible()) return *none;
  const auto [position, isNew] = known_.try_emplace(&definition);
  std::vector<Module*>& modules = position->second;
  if (!isNew) return modules;
  ModuleUses uses;
  try {
    const NoAssemblyLoads noLoads;
    addParts(definition, uses);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a type that was only named, and never loaded
  }
  modules = uses.modules();
  complete(uses);
  return modules = uses.modules();
}

}  // namespace hearth::cache
