#include "types/core_types.h"

#include "types/load_context.h"
#include "types/load_errors.h"
#include "types/method_table.h"
#include "types/module.h"

namespace hearth {
namespace {

constexpr metadata::TypeName kCoreTypeNames[] = {
#define HEARTH_CORE_TYPE(constant, nameSpace, name) {nameSpace, name},
    HEARTH_CORE_TYPES(HEARTH_CORE_TYPE)
#undef HEARTH_CORE_TYPE
};

}  // namespace

constinit std::atomic<MethodTable*> detail::loadedCoreTypes[static_cast<size_t>(CoreType::Count)] = {};

MethodTable* detail::loadCoreType(CoreType which) {
  const auto [nameSpace, name] = kCoreTypeNames[static_cast<size_t>(which)];
  MethodTable* type = LoadContext::coreLib()->findType(nameSpace, name);
  if (type == nullptr) refuseType(name, LoadContext::coreLib());
  loadedCoreTypes[static_cast<size_t>(which)].store(type, std::memory_order_release);
  return type;
}

MethodTable* primitiveType(ElementType type) {
  // From Void to R8, both enumerations have the same order.
  static_assert(static_cast<int>(CoreType::Double) - static_cast<int>(CoreType::Void) ==
                static_cast<int>(ElementType::R8) - static_cast<int>(ElementType::Void));
  if (type >= ElementType::Void && type <= ElementType::R8) {
    const int distance = static_cast<int>(type) - static_cast<int>(ElementType::Void);
    return coreType(static_cast<CoreType>(static_cast<int>(CoreType::Void) + distance));
  }
  switch (type) {
    case ElementType::I: return coreType(CoreType::IntPtr);
    case ElementType::U: return coreType(CoreType::UIntPtr);
    case ElementType::String: return coreType(CoreType::String);
    case ElementType::Object: return coreType(CoreType::Object);
    case ElementType::TypedByRef: return coreType(CoreType::TypedReference);
    default: return nullptr;
  }
}

bool isCoreType(TypeHandle type, CoreType which) {
  const auto [nameSpace, name] = kCoreTypeNames[static_cast<size_t>(which)];
  return !type.isTypeDesc() && type.asMethodTable()->definition().isCoreLibType(nameSpace, name);
}

MethodTable* coreType(std::string_view fullName) {
  MethodTable* type = nullptr;
  if (const size_t plus = fullName.rfind('+'); plus != std::string_view::npos) {
    type = Module::findNestedType(coreType(fullName.substr(0, plus)), fullName.substr(plus + 1));
  } else if (const size_t dot = fullName.rfind('.'); dot != std::string_view::npos) {
    type = LoadContext::coreLib()->findType(fullName.substr(0, dot), fullName.substr(dot + 1));
  } else {
    type = LoadContext::coreLib()->findType({}, fullName);
  }
  if (type == nullptr) refuseType(fullName, LoadContext::coreLib());
  return type;
}

MethodDesc* coreMethod(std::string_view typeFullName, std::string_view name, int parameterCount) {
  return requireMethod(coreType(typeFullName), name, parameterCount);
}

FieldDesc* coreField(std::string_view typeFullName, std::string_view name) {
  return requireField(coreType(typeFullName), name);
}

}  // namespace hearth
