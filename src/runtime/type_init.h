// Type and module initializers (ECMA-335 I.8.9.5, II.10.5.3), and the record of how each of them ran.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/exception_summary.h"
#include "support/integers.h"

namespace hearth {

class InitGate;
class MethodDesc;
class MethodTable;
class Module;
class Object;

// What made a type initialize, and what the `member` that goes with it points to.
enum class TriggerKind : u32 {
  StaticField,          // the FieldDesc
  StaticMethod,         // the MethodDesc
  Constructor,          // the MethodDesc
  ValueTypeMethod,      // the MethodDesc of an instance method
  InterfaceMethod,      // the MethodDesc of a default method
  EntryPoint,           // the MethodDesc
  ReflectedField,       // the FieldDesc
  Reflection,           // the MethodDesc, or null where an object is made without a constructor
  RunClassConstructor,  // null
  Module,               // null
};

// Returns once the initializer has finished well, or at once when waiting for it would deadlock: it is running on this
// thread, or on one that waits for this one. Throws the type's one TypeInitializationException if it failed. Does
// nothing for an open generic type. The initializer of the type's module comes first.
void runTypeInitializer(MethodTable* type, TriggerKind trigger, const void* member);

// Whether no trigger of the type can have an effect any more: its initializer has finished well, or it has none.
bool isInitialized(MethodTable* type);

// The address of SymbolKind::TypeInitFlag.
const u8* typeInitFlag(MethodTable* type);

// As the two above, for the initializer of a module's global type.
void ensureModuleInitialized(Module* module);
bool isModuleInitialized(Module* module);

enum class InitState : u8 { NotStarted, Running, Succeeded, Failed };

// One use of a type that found it uninitialized.
struct InitAccess {
  TriggerKind trigger = TriggerKind::StaticField;
  const void* member = nullptr;
  MethodDesc* method = nullptr;   // the managed method that made the access, if any
  MethodTable* during = nullptr;  // the type that the thread was initializing, if any
  u32 threadId = 0;
};

// An access that went on while the initializer was still running. If its thread is not the initializer's, a cycle
// between threads was broken there.
struct PartialView {
  InitAccess access;
  u64 count = 0;
};

// As text, since a program can throw the same exception again and so replace its stack.
struct InitFailure {
  std::vector<ExceptionSummary> exceptions;  // what the initializer threw, and then the inner ones
  std::vector<std::string> callers;
};

struct TypeInitReport {
  MethodTable* type = nullptr;
  InitState state = InitState::NotStarted;
  InitAccess cause;
  std::string threadName;
  u64 startNanoseconds = 0;     // on the monotonic clock
  u64 durationNanoseconds = 0;  // nested initializers included
  Object* exception = nullptr;  // the TypeInitializationException, around the first exception
  std::shared_ptr<const InitFailure> failure;
  u64 rethrowCount = 0;
  std::vector<PartialView> partialViews;  // the type's own code aside
};

// Whose initializer a blocked thread waits for.
const MethodTable* typeBehind(const InitGate& gate);

// Every initializer that has started, in that order.
void forEachTypeInitializer(const std::function<void(const TypeInitReport&)>& visit);

// Drops the reports on the types of dead contexts. In the others, what lies in such a context becomes null.
void forgetUnloadedInitializers();

}  // namespace hearth
