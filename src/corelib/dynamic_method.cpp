// System.Reflection.Emit.DynamicMethod. Its IL and the meaning of its tokens come from a managed Resolver, which a
// background compiler may not call. So every answer is remembered: the optimizer asks only what the baseline has asked
// before it. Each dynamic method has a collectible load context to itself, which its resolver stands for.
#include <unordered_map>

#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "gc/finalization.h"
#include "metadata/method_body.h"
#include "runtime/managed_call.h"
#include "runtime/unloading.h"
#include "support/error.h"
#include "types/field_desc.h"
#include "types/load_context.h"
#include "types/method_body.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

constexpr const char* kResolver = "System.Resolver";
constinit CoreLibMethod getCodeInfo{kResolver, "GetCodeInfo"};
constinit CoreLibMethod getLocalsSignature{kResolver, "GetLocalsSignature"};
constinit CoreLibMethod getClause{kResolver, "GetEHInfo"};
constinit CoreLibMethod getRawClauses{kResolver, "GetRawEHInfo"};
constinit CoreLibMethod getStringLiteral{kResolver, "GetStringLiteral"};
constinit CoreLibMethod getToken{kResolver, "ResolveToken"};
constinit CoreLibMethod getSignature{kResolver, "ResolveSignature"};

metadata::Blob bytesOf(Array* array) {
  return array != nullptr ? metadata::Blob(array->elements(), array->length()) : metadata::Blob();
}

[[noreturn]] void raiseBadToken() {
  raise(ErrorKind::BadImageFormat, "A token in a dynamic method does not name what its instruction needs.");
}

// No lock is held while the resolver runs.
template <typename Value>
class Answers {
 public:
  template <typename Ask>
  const Value& get(u32 token, Ask ask) {
    {
      const LockGuard guard(lock_);
      if (const auto known = values_.find(token); known != values_.end()) return known->second;
    }
    if (NoAssemblyLoads::isActive()) throw AssemblyNotLoaded();
    Value value = ask();
    const LockGuard guard(lock_);
    return values_.try_emplace(token, std::move(value)).first->second;
  }

 private:
  Mutex lock_;
  std::unordered_map<u32, Value> values_;
};

class DynamicBody : public BodySource, public TokenScope {
 public:
  DynamicBody(LoadContext& context, Module* module, Object* resolver)
      : context_(context), module_(module), resolver_(context.lowFrequencyHeap().make<Object*>(resolver)) {
    gc::addKeeper(context, resolver_);
    // Its finalizer would only ask the runtime to free the method.
    gc::suppressFinalizer(resolver);
  }

  Object* resolver() const { return *resolver_; }

  MethodBody body(MethodDesc* /*method*/) override {
    return body_.get(0, [this] { return readBody(); });
  }

  TypeHandle resolveType(u32 token) override { return resolveAs<TypeHandle>(token); }
  MethodDesc* resolveMethod(u32 token) override { return resolveAs<MethodDesc*>(token); }
  FieldDesc* resolveField(u32 token) override { return resolveAs<FieldDesc*>(token); }

  ResolvedToken resolveToken(u32 token) override {
    return members_.get(token, [&]() -> ResolvedToken {
      TypeHandle type;
      MethodDesc* method = nullptr;
      FieldDesc* field = nullptr;
      getToken.callVirtual(resolver(), token, &type, &method, &field);
      if (method != nullptr) {
        context_.dependOn(method->loadContext());
        return method;
      }
      if (field != nullptr) type = field->owner();
      if (!type) raiseBadToken();
      use(type);
      return field != nullptr ? ResolvedToken(field) : type;
    });
  }

  std::u16string_view stringLiteral(u32 token) override {
    return literals_.get(token, [&] {
      auto* literal = getStringLiteral.callVirtual<String*>(resolver(), token);
      if (literal == nullptr) raiseBadToken();
      return std::u16string(literal->view());
    });
  }

  const MethodSignature& callSignature(u32 token) override {
    return signatures_.get(token, [&] {
      metadata::SignatureReader reader(bytesOf(getSignature.callVirtual<Array*>(resolver(), token, 0)));
      const MethodSignature signature = module_->readDynamicMethodSignature(reader, heap());
      use(signature.returnType);
      for (const TypeHandle parameter : signature.parameters) use(parameter);
      return signature;
    });
  }

 private:
  Arena& heap() const { return context_.lowFrequencyHeap(); }
  void use(TypeHandle type) const { context_.dependOn(type.loadContext()); }

  template <typename T>
  T resolveAs(u32 token) {
    const ResolvedToken resolved = resolveToken(token);
    if (!std::holds_alternative<T>(resolved)) raiseBadToken();
    return std::get<T>(resolved);
  }

  MethodBody readBody() {
    MethodBody body;
    u32 initLocals = 0;
    u32 clauseCount = 0;
    body.il = heap().copyArray(
        bytesOf(getCodeInfo.callVirtual<Array*>(resolver(), &body.maxStack, &initLocals, &clauseCount)));
    body.initLocals = initLocals != 0;
    body.locals = readLocals();
    body.clauses = readClauses(clauseCount);
    // The load context owns this object, so the pointer shares nothing.
    body.scope = std::shared_ptr<TokenScope>(std::shared_ptr<void>(), this);
    return body;
  }

  std::vector<LocalVariable> readLocals() const {
    metadata::SignatureReader reader(bytesOf(getLocalsSignature.callVirtual<Array*>(resolver())));
    std::vector<LocalVariable> locals(reader.atEnd() ? 0 : reader.readLocalsHeader());
    for (LocalVariable& local : locals) {
      local.isPinned = reader.consume(ElementType::Pinned);
      local.type = module_->readDynamicType(reader);
      use(local.type);
    }
    return locals;
  }

  // A DynamicILInfo has them in the format of an image; an ILGenerator gives them one by one.
  std::vector<ExceptionClause> readClauses(u32 count) const {
    if (count == 0) return {};
    std::vector<metadata::ExceptionClause> encoded;
    if (auto* section = getRawClauses.callVirtual<Array*>(resolver())) {
      metadata::readExceptionSections(bytesOf(section), encoded);
    } else {
      for (u32 index = 0; index < count; ++index) getClause.callVirtual(resolver(), index, &encoded.emplace_back());
    }
    std::vector<ExceptionClause> clauses;
    for (const metadata::ExceptionClause& clause : encoded) {
      clauses.push_back({static_cast<ClauseKind>(clause.kind), clause.tryOffset, clause.tryLength, clause.handlerOffset,
                         clause.handlerLength, clause.classTokenOrFilterOffset, clause.classTokenOrFilterOffset});
    }
    return clauses;
  }

  LoadContext& context_;
  Module* module_;
  Object** resolver_;
  Answers<MethodBody> body_;
  Answers<ResolvedToken> members_;
  Answers<std::u16string> literals_;
  Answers<MethodSignature> signatures_;
};

void getDynamicMethod(QCallModule module, const char* name, const u8* signature, u32 signatureSize,
                      ObjectHandleOnStack resolver, ObjectHandleOnStack result) {
  metadata::SignatureReader reader({signature, signatureSize});
  const gc::PinnedContext context = newMethodContext();
  const MethodSignature loaded = module.handle->readDynamicMethodSignature(reader, context->lowFrequencyHeap());
  auto body = std::make_unique<DynamicBody>(*context, module.handle, resolver.get());
  result.set(methodInfoStub(newDynamicMethod(name, module.handle, loaded, std::move(body), context.get())));
}

Object* getResolver(MethodDesc* method) noexcept {
  const auto* source = dynamic_cast<const DynamicBody*>(method->bodySource());
  return source != nullptr ? source->resolver() : nullptr;
}

}  // namespace

HEARTH_BINDINGS(qcall<getDynamicMethod>("ModuleHandle_GetDynamicMethod"),
                method<getResolver>("System.RuntimeMethodHandle", "GetResolver"))

}  // namespace hearth::corelib
