#include "types/dispatch.h"

#include "types/type_names.h"
#include "types/type_testing.h"

namespace hearth {
namespace {

class Dispatch : public TypeTest {
 protected:
  static std::string target(MethodTable* exact, MethodDesc* declared) {
    return shortMethodName(resolveVirtual(exact, declared));
  }
};

TEST_F(Dispatch, ASlotFillsWithTheUnboxingFormForAValueType) {
  MethodTable* guid = coreType("System.Guid");
  const u32 slot = requireMethod(object(), "GetHashCode")->slot();
  ASSERT_TRUE(isPlaceholder(guid->vtable()[slot]));
  EXPECT_EQ(slotOfPlaceholder(guid->vtable()[slot]), slot);
  MethodDesc* filled = fillSlot(guid, slot);
  EXPECT_EQ(guid->vtable()[slot], filled);
  EXPECT_EQ(filled->kind(), MethodKind::Unboxing);
  EXPECT_EQ(filled->wrapped(), requireMethod(guid, "GetHashCode"));
}

TEST_F(Dispatch, AnExplicitOverrideFollowsItsBodyIntoSubclasses) {
  define(R"(
    .class A { .method public newslot virtual instance void Name() { ret } }
    .class B extends A { .method public newslot virtual instance void Renamed() { .override A::Name ret } }
    .class C extends B { .method public virtual instance void Renamed() { ret } }
    .class D extends C { .method public newslot virtual instance void Name() { ret } }
    .class E extends C { .method public virtual instance void Name() { ret } }
  )");
  EXPECT_EQ(target(type("B"), method("A", "Name")), "B::Renamed");
  EXPECT_EQ(target(type("D"), method("A", "Name")), "C::Renamed");
  EXPECT_EQ(target(type("E"), method("A", "Name")), "E::Name");
  EXPECT_EQ(resolveVirtual(string(), method("A", "Name")), nullptr);
}

TEST_F(Dispatch, OnlyAClassThatListsAnInterfaceImplementsItAgain) {
  define(R"(
    .class interface abstract ISink`1<T> { .method public newslot abstract virtual instance void Put(!T item) {} }
    .class Root implements class ISink`1<int32> { .method public newslot virtual instance void Put(int32 item) { ret } }
    .class Hides extends Root { .method public newslot virtual instance void Put(int32 item) { ret } }
    .class Middle`1<U> extends Root implements class ISink`1<!U> {
      .method public newslot virtual instance void Put(!U item) { ret }
    }
  )");
  MethodDesc* put = requireMethod(instantiate(type("ISink`1"), int32()), "Put");
  EXPECT_EQ(target(type("Hides"), put), "Root::Put");
  EXPECT_EQ(target(instantiate(type("Middle`1"), int32()), put), "Middle`1::Put");
  EXPECT_EQ(target(instantiate(type("Middle`1"), string()), put), "Root::Put");
}

TEST_F(Dispatch, TheMostSpecificDefaultWins) {
  define(R"(
    .class interface abstract I { .method public newslot virtual instance void M() { ret } }
    .class interface abstract Left implements I { .method private final virtual instance void L() { .override I::M ret } }
    .class interface abstract Right implements I { .method private final virtual instance void R() { .override I::M ret } }
    .class interface abstract Again implements Left { .method private final abstract virtual instance void A() { .override I::M } }
    .class Plain implements I {}
    .class Specific extends Plain implements Left {}
    .class Diamond implements Left, Right {}
    .class Reabstracted implements Again {}
  )");
  MethodDesc* declared = method("I", "M");
  EXPECT_EQ(target(type("Plain"), declared), "I::M");
  EXPECT_EQ(target(type("Specific"), declared), "Left::L");
  EXPECT_EQ(errorOf([&] { target(type("Diamond"), declared); }), ErrorKind::AmbiguousImplementation);
  EXPECT_EQ(errorOf([&] { target(type("Reabstracted"), declared); }), ErrorKind::EntryPointNotFound);
  EXPECT_EQ(tryResolveVirtual(type("Diamond"), declared), nullptr);
}

TEST_F(Dispatch, AnExplicitOverrideInAGenericTypeBelongsToTheInstantiation) {
  define(R"(
    .class interface abstract I { .method public newslot abstract virtual instance void M() {} }
    .class interface abstract J`1<T> implements I { .method private final virtual instance void N() { .override I::M ret } }
    .class C`1<T> implements class J`1<!T> {}
  )");
  EXPECT_EQ(resolveVirtual(instantiate(type("C`1"), byte()), method("I", "M"))->owner(),
            instantiate(type("J`1"), byte()));
  MethodTable* vector = generic("System.Runtime.Intrinsics.Vector128`1", {byte()});
  MethodDesc* load = requireMethod(generic("System.Runtime.Intrinsics.ISimdVector`2", {vector, byte()}), "Load");
  EXPECT_EQ(resolveConstrained(vector, load)->owner(), vector);
}

TEST_F(Dispatch, GenericVirtualsKeepTheirArguments) {
  define(R"(
    .class A { .method public newslot virtual instance void M<T>(!!T item) { ret } }
    .class B extends A { .method public virtual instance void M<T>(!!T item) { ret } }
  )");
  EXPECT_EQ(dispatchTarget(type("B"), instantiate(method("A", "M"), byte())), instantiate(method("B", "M"), byte()));
}

TEST_F(Dispatch, VariantAndArrayInterfacesAreCached) {
  MethodDesc* declared = requireMethod(sequenceOf(object()), "GetEnumerator");
  MethodDesc* onList = dispatchTarget(listOf(string()), declared);
  EXPECT_EQ(onList->owner(), listOf(string()));
  EXPECT_EQ(listOf(string())->dispatchCache()->find(declared)->value, onList);
  EXPECT_EQ(methodName(dispatchTarget(arrayOf(string()), declared)),
            "System.SZArrayHelper.GetEnumerator[System.Object]()");
  EXPECT_EQ(dispatchTarget(listOf(int32()), declared), nullptr);
}

TEST_F(Dispatch, ConstrainedCallsFindTheValueTypesOwnMethod) {
  MethodDesc* zero = requireMethod(generic("System.Numerics.INumberBase`1", {int32()}), "get_Zero");
  EXPECT_EQ(resolveConstrained(int32(), zero)->owner(), int32());
  MethodDesc* toString = requireMethod(object(), "ToString");
  EXPECT_EQ(resolveConstrained(int32(), toString), requireMethod(int32(), "ToString", 0));
  EXPECT_EQ(resolveConstrained(coreType("System.DayOfWeek"), toString), nullptr);
  EXPECT_EQ(resolveConstrained(string(), toString), nullptr);
}

}  // namespace
}  // namespace hearth
