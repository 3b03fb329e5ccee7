#include "types/module_uses.h"

#include <algorithm>

#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/type_desc.h"

namespace hearth {
namespace {

constexpr u32 kMaxSteps = 500;

}  // namespace

void ModuleUses::add(Module* module) {
  if (module != LoadContext::coreLib() && std::ranges::find(modules_, module) == modules_.end()) {
    modules_.reserve(recent_.size());
    modules_.push_back(module);
  }
}

void ModuleUses::add(TypeHandle type) {
  // A method names the same few types again and again.
  if (std::exchange(recent_[(type.bits() >> 6) % recent_.size()], type) == type) return;
  u32 steps = 0;
  add(type, steps);
}

void ModuleUses::add(const MethodDesc* method) {
  add(method->owner());
  for (const TypeHandle argument : method->instantiation()) add(argument);
}

void ModuleUses::add(TypeHandle type, u32& steps) {
  if (++steps > kMaxSteps) {
    isComplete_ = false;
  } else if (const MethodTable* table = type.asMethodTable(); table != nullptr && !table->isArray()) {
    const TypeDefinition* definition = &table->definition();
    if (definition->module != LoadContext::coreLib() &&
        std::ranges::find(definitions_, definition) == definitions_.end()) {
      definitions_.reserve(recent_.size());
      definitions_.push_back(definition);
      add(definition->module);
    }
    for (const TypeHandle argument : table->instantiation()) add(argument, steps);
  } else if (const TypeHandle element = type.element()) {
    add(element, steps);
  } else if (type.isFunctionPointer()) {
    const MethodSignature& signature = type.asTypeDesc()->signature();
    add(signature.returnType, steps);
    for (const TypeHandle parameter : signature.parameters) add(parameter, steps);
  } else {
    add(type.module());
  }
}

}  // namespace hearth
