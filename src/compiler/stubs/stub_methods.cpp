#include "compiler/stubs/stub_methods.h"

#include <string>

#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "support/text.h"
#include "types/load_context.h"
#include "types/module.h"

namespace hearth::stubs {
namespace {

class StubSource : public BodySource {
 public:
  explicit StubSource(std::function<void(IlBuilder&, MethodDesc*)> generate) : generate_(std::move(generate)) {}

  MethodBody body(MethodDesc* stub) override {
    IlBuilder il;
    generate_(il, stub);
    return std::move(il).finish();
  }

 private:
  std::function<void(IlBuilder&, MethodDesc*)> generate_;
};

template <typename Record>
Record& recordIn(std::atomic<void*>& slot, LoadContext& context) {
  return *static_cast<Record*>(makeOnce(slot, [&] { return context.lowFrequencyHeap().make<Record>(); }));
}

}  // namespace

MethodStubs& stubsOf(MethodDesc* method) { return recordIn<MethodStubs>(method->stubBody, method->loadContext()); }

TypeStubs& stubsOf(MethodTable* type) { return recordIn<TypeStubs>(type->auxiliary().stubs, type->loadContext()); }

MethodDesc* newStub(std::string_view kind, Module* module, const MethodSignature& signature,
                    std::function<void(IlBuilder&, MethodDesc*)> generate, LoadContext* home) {
  return newDynamicMethod(std::string("IL_STUB_").append(kind), module, signature,
                          std::make_unique<StubSource>(std::move(generate)), home);
}

std::vector<TypeHandle> parametersAfter(TypeHandle first, const MethodSignature& signature) {
  std::vector<TypeHandle> parameters{first};
  parameters.insert(parameters.end(), signature.parameters.begin(), signature.parameters.end());
  return parameters;
}

TypeHandle typeFromName(std::string_view name, Module* module, MethodDesc* accessor) {
  static constinit CoreLibMethod resolve{"System.Reflection.TypeNameResolver", "GetTypeHelper",
                                         "Char*,RuntimeAssembly,Boolean,Boolean,IntPtr"};
  if (NoAssemblyLoads::isActive()) throw AssemblyNotLoaded();
  return typeOfTypeObject(
      resolve.call<Object*>(toUtf16(name).c_str(), assemblyObject(module->assembly()), true, false, accessor));
}

MethodDesc* detail::newRoutineMethod(const Routine& routine, CoreType result,
                                     std::initializer_list<CoreType> parameters) {
  std::vector<TypeHandle> types;
  for (const CoreType parameter : parameters) types.emplace_back(coreType(parameter));
  MethodDesc* method = newDynamicMethod(routine.name, LoadContext::coreLib(), {coreType(result), types}, nullptr);
  method->code = routine.address;
  return method;
}

}  // namespace hearth::stubs
