// The compiler's window on whatever could be otherwise in another process. For code that is to be cached, it lists the
// modules that were read and the state that was relied on, so that both can be checked before the code is used again.
// Assumptions hold booleans and types, and never other values of the program.
#pragma once

#include <vector>

#include "support/integers.h"
#include "types/method_body.h"
#include "types/module_uses.h"

namespace hearth {

// How far code may rely on type initializers that have run, and on the read-only statics that they have set.
enum class Reliance : u8 {
  Full,      // it will run in this process only
  WhereHot,  // another process can use it once the same has happened there, which its hot paths bring about
  None,      // another process can use it from the first call on
};

struct Assumption {
  enum class Kind : u8 {
    Initialized,  // this MethodTable's initializer has finished
    Boolean,      // this read-only FieldDesc holds `answer != nullptr`
    ObjectType,   // this read-only FieldDesc holds an object whose MethodTable is `answer`
  };

  Kind kind;
  const void* subject;
  const void* answer = nullptr;

  bool operator==(const Assumption&) const = default;

  // Whether this process agrees. One about a field may be asked only if the field's owner is initialized.
  [[nodiscard]] bool holds() const;
};

class RuntimeView {
 public:
  explicit RuntimeView(Reliance reliance = Reliance::Full) : reliance_(reliance) {}

  MethodBody bodyOf(MethodDesc* method);
  TypeHandle resolveType(TokenScope& scope, u32 token);
  MethodDesc* resolveMethod(TokenScope& scope, u32 token);
  FieldDesc* resolveField(TokenScope& scope, u32 token);
  ResolvedToken resolveToken(TokenScope& scope, u32 token);

  // For a type or method that no token led to, such as one from a profile.
  template <typename Entity>
  void use(Entity entity) {
    if (isRecording()) uses_.add(entity);
  }

  // False assumes nothing: code that checks is always right. `frequency` is that of the asking code, for each call.
  bool isInitialized(MethodTable* type, double frequency);
  bool isModuleInitialized(Module* module, bool isOptimizing);

  // For a static of an initialized type that cannot be written again.
  bool readBoolean(FieldDesc* field);
  MethodTable* readObjectType(FieldDesc* field);  // null for a null reference

  [[nodiscard]] bool isRecording() const { return reliance_ != Reliance::Full; }
  [[nodiscard]] ModuleUses& uses() { return uses_; }
  // A field's owner comes before the field.
  [[nodiscard]] const std::vector<Assumption>& assumptions() const { return assumptions_; }

 private:
  [[nodiscard]] bool isAssumed(const Assumption& assumption) const;
  void assume(const Assumption& assumption);

  Reliance reliance_;
  ModuleUses uses_;
  std::vector<Assumption> assumptions_;
};

}  // namespace hearth
