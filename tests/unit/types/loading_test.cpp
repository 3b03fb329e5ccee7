#include <algorithm>
#include <thread>
#include <vector>

#include "types/access.h"
#include "types/assembly.h"
#include "types/field_desc.h"
#include "types/load_context.h"
#include "types/method_body.h"
#include "types/type_names.h"
#include "types/type_testing.h"

namespace hearth {
namespace {

using Loading = TypeTest;

TEST_F(Loading, FacadesForwardToCoreLib) {
  EXPECT_EQ(frameworkType("mscorlib", "System", "Int32"), int32());
  EXPECT_EQ(frameworkType("system.runtime", "System", "String"), string());
  EXPECT_EQ(frameworkType("System.Runtime", "System", "NoSuchType"), nullptr);
  EXPECT_EQ(errorOf([] { frameworkType("Absent", "A", "B"); }), ErrorKind::FileNotFound);
}

TEST_F(Loading, ARefusedAssemblyLoadIsNotRemembered) {
  const auto load = [] { return frameworkType("System.Formats.Tar", "System.Formats.Tar", "TarEntry"); };
  {
    const NoAssemblyLoads scope;
    EXPECT_THROW(load(), AssemblyNotLoaded);
  }
  EXPECT_EQ(load()->name(), "TarEntry");
}

TEST_F(Loading, TypesMayMentionThemselves) {
  define(R"(
    .class Base`1<T> {}
    .class Derived extends class Base`1<class [SAMPLE]Derived> {}
    .class Growing`1<T> { .field class Growing`1<class Base`1<!T>> next }
    .class sealed Wrapper`1<T> extends [mscorlib]System.ValueType { .field !T[] items }
    .class sealed Node extends [mscorlib]System.ValueType {
      .field int32 number
      .field valuetype Wrapper`1<valuetype [mscorlib]System.Nullable`1<valuetype Node>> children
    }
  )");
  EXPECT_EQ(type("Derived")->parent()->instantiation()[0], type("Derived"));
  EXPECT_EQ(typeName(instantiate(type("Growing`1"), int32())->fields()[0].type()), "Growing`1[Base`1[System.Int32]]");
  EXPECT_EQ(type("Node")->valueSize(), 16U);
}

TEST_F(Loading, InvalidTypesAreRefusedEveryTime) {
  define(R"(
    .class interface abstract IRun { .method public abstract virtual instance void Run() {} }
    .class abstract Root {
      .method public newslot abstract virtual instance void Open() {}
      .method public newslot virtual final instance void Closed() { ret }
    }
    .class ExtendsSealed extends [mscorlib]System.String {}
    .class ExtendsInterface extends IRun {}
    .class ImplementsClass implements Root {}
    .class LacksInterfaceMethod implements IRun {}
    .class LacksAbstractMethod extends Root {}
    .class abstract OverridesFinal extends Root { .method public virtual instance void Closed() { ret } }
    .class NarrowsAccess extends Root { .method private virtual instance void Open() { ret } }
    .class OverridesUnrelated { .method public virtual instance void Run() { .override IRun::Run ret } }
    .class Egg extends [SAMPLE]Hen {}
    .class Hen extends Egg {}
    .class Box`1<T> {}
    .class Expands`1<T> extends class Box`1<class [SAMPLE]Expands`1<class Box`1<!T>>> {}
    .class sealed ContainsItself extends [mscorlib]System.ValueType { .field valuetype ContainsItself inner }
    .class explicit sealed Overlaps extends [mscorlib]System.ValueType { .field [0] object a .field [4] int32 b }
    .class explicit sealed Misaligned extends [mscorlib]System.ValueType { .field [4] object a }
    .class HoldsByRef { .field int32& target }
    .class BadInitializer { .method static specialname rtspecialname int32 .cctor() { ldc.i4.0 ret } }
    .class MentionsInvalid extends class Box`1<class LacksInterfaceMethod> {}
  )");
  for (const char* name :
       {"ExtendsSealed", "ExtendsInterface", "ImplementsClass", "LacksInterfaceMethod", "LacksAbstractMethod",
        "OverridesFinal", "NarrowsAccess", "OverridesUnrelated", "Egg", "Expands`1", "ContainsItself", "Overlaps",
        "Misaligned", "HoldsByRef", "BadInitializer", "MentionsInvalid"}) {
    EXPECT_EQ(loadError(name), ErrorKind::TypeLoad) << name;
    EXPECT_EQ(loadError(name), ErrorKind::TypeLoad) << name;
  }
  EXPECT_EQ(loadError("Root"), std::nullopt);
}

TEST_F(Loading, ConstraintsAndElementTypesAreChecked) {
  MethodTable* span = instantiate(coreType(CoreType::Span), byte());
  EXPECT_EQ(errorOf([] { instantiate(coreType(CoreType::Nullable), string()); }), ErrorKind::TypeLoad);
  EXPECT_EQ(errorOf([] { generic("System.Numerics.INumber`1", {string()}); }), ErrorKind::TypeLoad);
  EXPECT_EQ(errorOf([] { generic("System.Numerics.INumber`1", {int32()}); }), std::nullopt);
  EXPECT_EQ(errorOf([&] { listOf(span); }), ErrorKind::TypeLoad);
  EXPECT_EQ(errorOf([&] { sequenceOf(span); }), std::nullopt);
  EXPECT_EQ(errorOf([] { listOf(pointerTo(byte())); }), ErrorKind::TypeLoad);
  EXPECT_EQ(errorOf([&] { arrayOf(span); }), ErrorKind::TypeLoad);
  EXPECT_EQ(errorOf([] { byrefTo(byrefTo(byte())); }), ErrorKind::TypeLoad);
}

TEST_F(Loading, RacingThreadsAgreeOnEveryType) {
  constexpr int kThreads = 4;
  std::vector<TypeHandle> results[kThreads];
  std::vector<std::thread> threads;
  for (auto& result : results) {
    threads.emplace_back([&result] {
      TypeHandle type = coreType(CoreType::Int16);
      for (int i = 0; i < 200; ++i) {
        type = generic("System.ValueTuple`2", {type, listOf(type)});
        result.push_back(type.asMethodTable()->interfaces().front());
        result.push_back(arrayOf(type));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const auto& result : results) EXPECT_TRUE(result == results[0]);
}

TEST_F(Loading, AnInstantiationLivesWithItsShortestLivedPart) {
  Module* plugin = assemble(".class Item {}", true);
  const MethodTable* list = listOf(arrayOf(plugin->findType("", "Item")));
  EXPECT_EQ(&list->loadContext(), &plugin->loadContext());
  EXPECT_TRUE(list->isCollectible());
  EXPECT_TRUE(list->eeClass().context->isDefault());
}

TEST_F(Loading, BodiesResolveTokensInTheirGenericContext) {
  define(R"(
    .class Base`1<T> { .method public instance void Take(!T item) { ret } }
    .class Derived`1<U> extends class Base`1<!U[]> {
      .method public instance void Run() {
        .locals init (!U& first)
        call instance void class Derived`1<!U>::Take(!0[])
        call instance void class Derived`1<!U>::Take(!0)
        ret
      }
    }
  )");
  for (MethodTable* argument : {byte(), string()}) {
    MethodTable* derived = instantiate(type("Derived`1"), argument);
    const MethodBody body = requireMethod(derived, "Run")->body();
    ASSERT_EQ(body.locals.size(), 1U);
    EXPECT_EQ(body.locals[0].type, byrefTo(argument));
    EXPECT_FALSE(body.locals[0].isPinned);
    const auto callee = [&](size_t offset) {
      return body.scope->resolveMethod(metadata::loadUnaligned<u32>(&body.il[offset]));
    };
    EXPECT_EQ(callee(1)->owner(), derived->parent());
    EXPECT_EQ(callee(1)->signature().parameters[0], arrayOf(argument));
    EXPECT_EQ(errorOf([&] { callee(6); }), ErrorKind::MissingMethod);
  }
}

TEST_F(Loading, AFixedStatementHasAPinnedLocal) {
  const MethodBody body = requireMethod(string(), "GetNonRandomizedHashCode", 0)->body();
  const auto pinned = std::ranges::find_if(body.locals, &LocalVariable::isPinned);
  ASSERT_NE(pinned, body.locals.end());
  EXPECT_EQ(pinned->type, byrefTo(coreType(CoreType::Char)));
}

TEST_F(Loading, ArraysHaveAccessorsAndConstructors) {
  MethodTable* matrix = mdArrayOf(string(), 2);
  EXPECT_EQ(requireMethod(matrix, "Set")->signature().parameters[2], string());
  EXPECT_EQ(requireMethod(matrix, "Address")->signature().returnType, byrefTo(string()));
  EXPECT_EQ(requireMethod(matrix, ".ctor", 4)->arrayAccessor(), ArrayAccessor::Constructor);
  EXPECT_NE(findMethod(arrayOf(arrayOf(byte())), ".ctor", 2), nullptr);
  EXPECT_EQ(findMethod(arrayOf(byte()), ".ctor", 2), nullptr);
}

TEST_F(Loading, AccessFollowsNestingFamilyAndAssembly) {
  define(R"(
    .class Vault {
      .method private static void Secret() { ret }
      .method family static void Heirloom() { ret }
      .class nested private Inner { .method static void Run() { ret } }
    }
    .class Heir extends Vault { .method static void Run() { ret } }
    .class Stranger { .method static void Run() { ret } }
  )");
  MethodTable* inner = Module::findNestedType(type("Vault"), "Inner");
  EXPECT_TRUE(canAccess(requireMethod(inner, "Run"), method("Vault", "Secret")));
  EXPECT_FALSE(canAccess(method("Heir", "Run"), method("Vault", "Secret")));
  EXPECT_TRUE(canAccess(method("Heir", "Run"), method("Vault", "Heirloom")));
  EXPECT_FALSE(canAccess(method("Stranger", "Run"), method("Vault", "Heirloom")));
  EXPECT_FALSE(canAccess(method("Stranger", "Run"), listOf(inner)));
  EXPECT_FALSE(canAccess(method("Stranger", "Run"), coreType(CoreType::RuntimeType)));
}

TEST_F(Loading, NamesAreThoseOfDotnet) {
  MethodTable* keys =
      generic("System.Collections.Generic.Dictionary`2+KeyCollection", {int32(), mdArrayOf(string(), 2)});
  EXPECT_EQ(typeName(keys), "System.Collections.Generic.Dictionary`2+KeyCollection[System.Int32,System.String[,]]");
  EXPECT_EQ(typeName(byrefTo(mdArrayOf(keys, 1)), {.withNamespace = false}), "KeyCollection[*]&");
  EXPECT_EQ(typeName(listOf(byte())->genericDefinition()), "System.Collections.Generic.List`1[T]");
  EXPECT_EQ(
      typeName(listOf(byte()), {.qualifyArguments = true}),
      "System.Collections.Generic.List`1[[System.Byte, System.Private.CoreLib, Version=10.0.0.0, Culture=neutral, "
      "PublicKeyToken=7cec85d7bea7798e]]");
  EXPECT_EQ(methodName(requireMethod(listOf(string()), "Insert")),
            "System.Collections.Generic.List`1[System.String].Insert(Int32, System.String)");
}

}  // namespace
}  // namespace hearth
