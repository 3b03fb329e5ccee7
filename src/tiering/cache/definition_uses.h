#pragma once

#include <unordered_map>
#include <vector>

namespace hearth {
class Module;
class ModuleUses;
struct TypeDefinition;
}  // namespace hearth

namespace hearth::cache {

// Only the first method to name a type sees the assemblies that loading it takes, and in another run another method is
// the first. So they are worked out again here, from the bases, the struct fields and the interfaces of the type.
class DefinitionUses {
 public:
  // Adds to its modules those behind its definitions, which are loaded.
  void complete(ModuleUses& uses);

 private:
  const std::vector<Module*>& modulesBehind(const TypeDefinition& definition);

  std::unordered_map<const TypeDefinition*, std::vector<Module*>> known_;
};

}  // namespace hearth::cache
