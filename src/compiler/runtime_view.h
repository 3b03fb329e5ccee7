// The compiler's window on whatever could be otherwise in another process. Each answer that code is built on leaves a
// dependency, so that the code can be checked before it is used again. Dependencies hold booleans and types, and never
// other values of the program.
#pragma once

#include <vector>

#include "support/integers.h"
#include "types/method_body.h"

namespace hearth {

class Module;

struct Dependency {
  enum class Kind : u8 {
    Module,       // the metadata and IL of this Module
    Initialized,  // this MethodTable's initializer has finished
    Boolean,      // this read-only FieldDesc holds `answer != nullptr`
    ObjectType,   // this read-only FieldDesc holds an object whose MethodTable is `answer`
  };

  Kind kind;
  const void* subject;
  const void* answer = nullptr;

  bool operator==(const Dependency&) const = default;
};

class RuntimeView {
 public:
  MethodBody bodyOf(MethodDesc* method);
  TypeHandle resolveType(TokenScope& scope, u32 token);
  MethodDesc* resolveMethod(TokenScope& scope, u32 token);
  FieldDesc* resolveField(TokenScope& scope, u32 token);
  ResolvedToken resolveToken(TokenScope& scope, u32 token);

  // False leaves no dependency: code that checks is always right.
  bool isInitialized(MethodTable* type);

  // For a static of an initialized type that cannot be written again.
  bool readBoolean(FieldDesc* field);
  MethodTable* readObjectType(FieldDesc* field);  // null for a null reference

  [[nodiscard]] const std::vector<Dependency>& dependencies() const { return dependencies_; }

 private:
  void record(const Dependency& dependency);
  void use(Module* module) { record({Dependency::Kind::Module, module}); }

  std::vector<Dependency> dependencies_;
};

}  // namespace hearth
