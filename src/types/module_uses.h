#pragma once

#include <array>
#include <utility>
#include <vector>

#include "types/type_handle.h"

namespace hearth {

class MethodDesc;
struct TypeDefinition;

// The modules that some piece of work needed, whether it loaded them or found them loaded. CoreLib is left out.
class ModuleUses {
 public:
  // While one exists, `uses` gains the modules that its thread's type references lead to, and lead through.
  class Scope {
   public:
    explicit Scope(ModuleUses& uses) : outer_(std::exchange(current_, &uses)) {}
    ~Scope() { current_ = outer_; }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    ModuleUses* outer_;
  };

  static ModuleUses* current() { return current_; }

  void add(Module* module);
  // With its type arguments.
  void add(TypeHandle type);
  // With its owner and its type arguments.
  void add(const MethodDesc* method);

  const std::vector<Module*>& modules() const { return modules_; }
  // Of the types that were added.
  const std::vector<const TypeDefinition*>& definitions() const { return definitions_; }
  // False if a type was too large to walk: recursion can double the size of a type argument with each call.
  bool isComplete() const { return isComplete_; }

 private:
  void add(TypeHandle type, u32& steps);

  static inline constinit thread_local ModuleUses* current_ = nullptr;

  std::vector<Module*> modules_;
  std::vector<const TypeDefinition*> definitions_;
  std::array<TypeHandle, 16> recent_;
  bool isComplete_ = true;
};

}  // namespace hearth
