// IL with all that is needed to read it, whether it comes from a module, a stub generator or a DynamicMethod.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "types/method_signature.h"
#include "types/type_handle.h"

namespace hearth {

class FieldDesc;
class MethodDesc;

using ResolvedToken = std::variant<TypeHandle, MethodDesc*, FieldDesc*>;

// Gives meaning to the tokens in a body. Nothing returns null: a failure raises the error that the program should see.
class TokenScope {
 public:
  virtual ~TokenScope() = default;

  virtual TypeHandle resolveType(u32 token) = 0;
  virtual MethodDesc* resolveMethod(u32 token) = 0;
  virtual FieldDesc* resolveField(u32 token) = 0;
  virtual ResolvedToken resolveToken(u32 token) = 0;            // for `ldtoken`
  virtual std::u16string_view stringLiteral(u32 token) = 0;     // valid as long as the scope
  virtual const MethodSignature& callSignature(u32 token) = 0;  // for `calli`; valid as long as the scope

  // Whether the compiler should apply `canAccess` to what the body names.
  virtual bool needsAccessChecks() { return false; }
};

struct LocalVariable {
  TypeHandle type;
  bool isPinned = false;
};

enum class ClauseKind : u8 { Catch = 0, Filter = 1, Finally = 2, Fault = 4 };

struct ExceptionClause {
  ClauseKind kind = ClauseKind::Catch;
  u32 tryOffset = 0;
  u32 tryLength = 0;
  u32 handlerOffset = 0;
  u32 handlerLength = 0;
  u32 catchToken = 0;    // Catch: resolve it in the body's scope
  u32 filterOffset = 0;  // Filter
};

struct MethodBody {
  std::span<const u8> il;  // owned by the image, the scope or the body source
  u32 maxStack = 8;
  bool initLocals = false;
  std::vector<LocalVariable> locals;
  std::vector<ExceptionClause> clauses;
  std::shared_ptr<TokenScope> scope;
};

// Supplies the body of a dynamic method each time that it is compiled or inlined.
class BodySource {
 public:
  virtual ~BodySource() = default;
  virtual MethodBody body(MethodDesc* method) = 0;
};

}  // namespace hearth
