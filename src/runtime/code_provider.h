// What the runtime needs from the layers above it to run a method.
#pragma once

#include "runtime/symbol.h"
#include "support/integers.h"

namespace hearth {

class MethodDesc;
struct CallTarget;

class CodeProvider {
 public:
  virtual ~CodeProvider() = default;

  // Compiles or binds the method, stores its `code`, and returns that. Throws if the method cannot run.
  virtual const void* prepare(MethodDesc* method) = 0;

  // The method behind a target that the provider has made to stand in for one. Null for any other target.
  virtual MethodDesc* methodBehind(CallTarget* /*target*/) { return nullptr; }

  // The code of a `CodeKind::Filter`.
  virtual const void* filterCode(MethodDesc* method, u32 clause) = 0;
};

// The C++ that stands for methods of CoreLib: QCalls, FCalls, and IL that is replaced.
class NativeBindings {
 public:
  virtual ~NativeBindings() = default;

  // Whether `find` would answer or throw. It loads nothing.
  virtual bool covers(MethodDesc* method) = 0;

  // Empty for an ordinary method. Throws, naming the call, for a QCall or FCall that is unbound or does not match.
  virtual Routine find(MethodDesc* method) = 0;
};

// Set once by the host, before any managed code runs.
inline CodeProvider* codeProvider = nullptr;
inline NativeBindings* nativeBindings = nullptr;

}  // namespace hearth
