#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <optional>
#include <string_view>

#include "fixtures/framework.h"
#include "support/error.h"
#include "types/core_types.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/type_loader.h"

namespace hearth {

// Assembles IL with `ilasm`, and loads it into a new context. The text may refer to [mscorlib], and to itself as
// [SAMPLE], which hides a cycle from the assembler.
Module* assemble(std::string_view il, bool isCollectible = false);

// An instantiation of a type of CoreLib.
inline MethodTable* generic(std::string_view fullName, std::initializer_list<TypeHandle> arguments) {
  return instantiate(coreType(fullName), {arguments.begin(), arguments.size()});
}

template <typename Action>
std::optional<ErrorKind> errorOf(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.kind();
  }
  return std::nullopt;
}

class TypeTest : public testing::Test {
 protected:
  TypeTest() { loadFramework(); }

  static MethodTable* object() { return coreType(CoreType::Object); }
  static MethodTable* string() { return coreType(CoreType::String); }
  static MethodTable* byte() { return coreType(CoreType::Byte); }
  static MethodTable* int32() { return coreType(CoreType::Int32); }
  static MethodTable* listOf(TypeHandle element) { return generic("System.Collections.Generic.List`1", {element}); }
  static MethodTable* sequenceOf(TypeHandle element) { return instantiate(coreType(CoreType::IEnumerable), element); }

  void define(std::string_view il) { module_ = assemble(il); }
  MethodTable* type(std::string_view name) const { return module_->findType("", name); }
  MethodDesc* method(std::string_view owner, std::string_view name) const { return requireMethod(type(owner), name); }
  std::optional<ErrorKind> loadError(std::string_view name) const {
    return errorOf([&] { type(name); });
  }

 private:
  Module* module_ = nullptr;
};

}  // namespace hearth
