// Makes the managed objects for the runtime's errors.
#include "runtime/exceptions.h"

#include <new>
#include <utility>

#include "gc/collector.h"
#include "gc/handles.h"
#include "gc/roots.h"
#include "metadata/attribute_reader.h"
#include "runtime/allocation.h"
#include "runtime/managed_call.h"
#include "runtime/method_pattern.h"
#include "runtime/reflection_objects.h"
#include "runtime/stack_walk.h"
#include "runtime/strings.h"
#include "support/error.h"
#include "types/core_types.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/object.h"

namespace hearth {
namespace {

constexpr std::string_view kCompilerServices = "System.Runtime.CompilerServices";
constexpr u32 kOutOfMemoryHResult = 0x8007000E;

constinit NamedField<u32> hresultField("_HResult");
constinit Object* preallocatedOutOfMemory = nullptr;

MethodTable* exceptionClass(ErrorKind kind) {
  const auto [nameSpace, name] = exceptionClassName(kind);
  return coreType(fmt::format("{}.{}", nameSpace, name));
}

// The constructor that takes only a string does not suit: for the argument exceptions, that string is no message.
MethodDesc* constructorOf(ErrorKind kind, bool takesMessage) {
#define HEARTH_ERROR_KIND(kind, nameSpace) {},
  static constinit std::atomic<MethodDesc*> constructors[][2] = {HEARTH_ERROR_KINDS(HEARTH_ERROR_KIND)};
#undef HEARTH_ERROR_KIND
  std::atomic<MethodDesc*>& known = constructors[static_cast<u8>(kind)][takesMessage ? 1 : 0];
  MethodDesc* constructor = known.load(std::memory_order_acquire);
  if (constructor == nullptr) {
    constructor = findByPattern(exceptionClass(kind), ".ctor", takesMessage ? "String,Exception" : "");
    HEARTH_CHECK(constructor != nullptr);
    known.store(constructor, std::memory_order_release);
  }
  return constructor;
}

// The field for `Error::subject`, or null.
const char* subjectFieldOf(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::Argument:
    case ErrorKind::ArgumentNull:
    case ErrorKind::ArgumentOutOfRange: return "_paramName";
    case ErrorKind::BadImageFormat: return "_fileName";
    case ErrorKind::FileLoad:
    case ErrorKind::FileNotFound: return "<FileName>k__BackingField";
    case ErrorKind::DllNotFound:
    case ErrorKind::EntryPointNotFound:
    case ErrorKind::TypeAccess:
    case ErrorKind::TypeLoad: return "_className";
    default: return nullptr;
  }
}

// Making an exception runs managed code, which can fail in turn. This stops that from going on for ever.
class Conversion {
 public:
  explicit Conversion(const Error& error) : error_(error), outer_(std::exchange(innermost, this)) {}
  ~Conversion() { innermost = outer_; }
  Conversion(const Conversion&) = delete;
  Conversion& operator=(const Conversion&) = delete;

  Object* run() const {
    u32 depth = 0;
    for (const Conversion* outer = outer_; outer != nullptr; outer = outer->outer_) ++depth;
    if (depth > 0 && error_.kind() == ErrorKind::OutOfMemory && preallocatedOutOfMemory != nullptr) {
      return preallocatedOutOfMemory;
    }
    if (depth == kMaxDepth) giveUp();
    try {
      return createException(error_);
    } catch (...) {
      return currentExceptionObject();
    }
  }

 private:
  static constexpr u32 kMaxDepth = 6;
  static inline constinit thread_local const Conversion* innermost = nullptr;

  [[noreturn]] void giveUp() const {
    std::string errors;
    for (const Conversion* step = this; step != nullptr; step = step->outer_) {
      errors.insert(0, fmt::format("{}: {}\n", exceptionClassName(step->error_.kind()).name, step->error_.message()));
    }
    fatal("cannot create an exception, because each attempt raises another:\n{}{}", errors,
          formatStack(captureStack()));
  }

  const Error& error_;
  const Conversion* outer_;
};

bool asksForWrappers(const Module* module) {
  const metadata::Metadata& metadata = module->metadata();
  const metadata::Token attribute =
      metadata.findAttribute(metadata::kAssemblyToken, kCompilerServices, "RuntimeCompatibilityAttribute");
  if (attribute == 0) return false;
  auto reader = metadata::AttributeReader::afterProlog(metadata.customAttribute(attribute).value());
  return reader.seekNamedArgument("WrapNonExceptionThrows") && reader.read<u8>() != 0;
}

}  // namespace

ManagedException::ManagedException(Object* exception, Trace trace)
    : handle_(gc::newHandle(gc::HandleKind::Strong, exception), gc::freeHandle), trace_(trace) {}

Object* ManagedException::object() const { return *static_cast<gc::Handle>(handle_.get()); }

void raiseManaged(Object* exception) {
  throw ManagedException(asException(exception), ManagedException::Trace::Restart);
}

Object* createException(ErrorKind kind, String* message) {
  MethodDesc* constructor = constructorOf(kind, message != nullptr);
  Object* exception = newObject(constructor->owner());
  if (message != nullptr) {
    callManaged(constructor, exception, message, nullptr);
  } else {
    callManaged(constructor, exception);
  }
  return exception;
}

Object* createException(const Error& error) {
  Object* exception = createException(error.kind(), error.message().empty() ? nullptr : newString(error.message()));
  if (error.hresult() != 0) hresultField.set(exception, error.hresult());
  if (const char* field = subjectFieldOf(error.kind()); field != nullptr && !error.subject().empty()) {
    NamedField<String*>(field).set(exception, newString(error.subject()));
  }
  return exception;
}

Object* asException(Object* thrown) {
  if (thrown == nullptr) return createException(ErrorKind::NullReference);
  if (thrown->methodTable()->isSubclassOf(coreType(CoreType::Exception))) return thrown;
  static constinit CoreLibMethod wrap{"System.Runtime.CompilerServices.RuntimeWrappedException", ".ctor", "Object"};
  Object* wrapper = newObject(wrap.get()->owner());
  wrap.call(wrapper, thrown);
  return wrapper;
}

Object* asSeenBy(const MethodDesc* method, Object* exception) {
  const MethodTable* type = exception->methodTable();
  if (!type->hasName(kCompilerServices, "RuntimeWrappedException") || !type->isCoreLib()) return exception;
  static constinit NamedField<Object*> wrapped("_wrappedException");
  return asksForWrappers(method->module()) ? exception : wrapped.get(exception);
}

detail::Caught detail::catchAtBoundary() noexcept {
  try {
    throw;
  } catch (const ManagedException& exception) {
    return {exception.object(), exception.trace() == ManagedException::Trace::Continue};
  } catch (const Error& error) {
    return {Conversion(error).run()};
  } catch (const std::bad_alloc&) {
    return {Conversion(Error(ErrorKind::OutOfMemory)).run()};
  } catch (const std::exception& exception) {
    hearth::fatal("unexpected C++ exception: {}\n{}", exception.what(), formatStack(captureStack()));
  }
}

Object* currentExceptionObject() noexcept { return detail::catchAtBoundary().exception; }

// It has its message from the start, since looking one up takes memory.
void preallocateExceptions() {
  gc::addRoots(&preallocatedOutOfMemory);
  preallocatedOutOfMemory = newObject(exceptionClass(ErrorKind::OutOfMemory));
  hresultField.set(preallocatedOutOfMemory, kOutOfMemoryHResult);
  NamedField<String*>("_message").set(preallocatedOutOfMemory, newString(gc::kExhaustionMessage));
}

bool isPreallocated(const Object* exception) noexcept { return exception == preallocatedOutOfMemory; }

}  // namespace hearth
