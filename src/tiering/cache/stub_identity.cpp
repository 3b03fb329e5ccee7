#include "tiering/cache/stub_identity.h"

#include "compiler/stubs/delegates.h"
#include "compiler/stubs/stub_methods.h"

namespace hearth::cache {

std::optional<StubIdentity> StubIdentity::of(MethodDesc* stub) {
  const Instantiation parameters = stub->signature().parameters;
  MethodTable* type = parameters.empty() ? nullptr : parameters[0].asMethodTable();
  if (type == nullptr || !type->isDelegate()) return std::nullopt;
  if (stubs::stubsOf(type).openCall == stub) return StubIdentity{Kind::OpenCall, type};
  if (stubs::stubsOf(type).multicast == stub) return StubIdentity{Kind::Multicast, type};
  return std::nullopt;
}

MethodDesc* StubIdentity::make() const {
  return kind == Kind::OpenCall ? openCallStub(delegateType) : multicastStub(delegateType);
}

}  // namespace hearth::cache
