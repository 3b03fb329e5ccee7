// The calls behind assemblies, members and attributes, made as CoreLib makes them.
#include <gmock/gmock.h>

#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "fixtures/runtime.h"
#include "runtime/allocation.h"
#include "runtime/code_provider.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "types/assembly.h"
#include "types/field_desc.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/object.h"
#include "types/type_loader.h"
#include "types/type_names.h"

namespace hearth::corelib {
namespace {

using testing::ElementsAre;

class MemberReflection : public testing::Test {
 protected:
  MemberReflection() { startRuntime(); }

  template <typename Result = void, typename... Arguments>
  static Result callQCall(std::string_view entryPoint, Arguments... arguments) {
    Module* module = LoadContext::coreLib();
    const metadata::Metadata& tables = module->metadata();
    const metadata::TokenList methods = tables.allRows(metadata::Table::MethodDef);
    const metadata::Token token = *std::ranges::find_if(methods, [&](metadata::Token method) {
      const auto import = tables.implMapOf(method);
      return import && import->importName() == entryPoint;
    });
    const void* code = bindings().find(module->resolveMethod(token)).address;
    return reinterpret_cast<Result (*)(Arguments...)>(const_cast<void*>(code))(arguments...);
  }

  static QCallAssembly coreLib() { return {nullptr, LoadContext::coreLib()->assembly()}; }
  static MethodTable* int32() { return coreType(CoreType::Int32); }
  static MethodTable* listOf(TypeHandle element) {
    return instantiate(coreType("System.Collections.Generic.List`1"), element);
  }

  Object** const result = &resultLocal_;

 private:
  // The fixture lies in the C heap, but these tests allocate too little to start a collection.
  Object* resultLocal_ = nullptr;
};

TEST_F(MemberReflection, BindingsReplaceNoWrapper) {
  for (const char* className :
       {"System.RuntimeFieldHandle", "System.ModuleHandle", "System.Signature", "System.RuntimeMethodHandle",
        "System.Reflection.MetadataImport", "System.Reflection.RuntimeAssembly", "System.Reflection.Assembly",
        "System.Reflection.RuntimeModule", "System.Reflection.CustomAttribute",
        "System.Runtime.Loader.AssemblyLoadContext"}) {
    MethodTable* type = coreType(className);
    for (u32 index = 0; index < type->methodCount(); ++index) {
      MethodDesc* method = type->method(index);
      if (bindings().covers(method)) EXPECT_NE(method->kind(), MethodKind::Il) << methodName(method);
    }
  }
}

TEST_F(MemberReflection, FindsTheTextsOfExceptions) {
  u32 size = 0;
  const auto* bytes =
      callQCall<const u8*>("AssemblyNative_GetResource", coreLib(), u"System.Private.CoreLib.Strings.resources", &size);
  EXPECT_EQ(metadata::BlobReader({bytes, size}).read<u32>(), 0xBEEFCACE);
  EXPECT_EQ(callQCall<const u8*>("AssemblyNative_GetResource", coreLib(), u"absent", &size), nullptr);
}

TEST_F(MemberReflection, FindsANestedTypeInAnyCase) {
  const char16_t* nested[] = {u"specialFOLDER"};
  callQCall("AssemblyNative_GetTypeCoreIgnoreCase", coreLib(), u"system.environment", +nested, 1, result);
  EXPECT_EQ(typeName(typeOfTypeObject(*result)), "System.Environment+SpecialFolder");
}

TEST_F(MemberReflection, ListsChildrenInAnArrayWhenTheyDoNotFit) {
  const metadata::Metadata& tables = LoadContext::coreLib()->metadata();
  const metadata::TokenList fields = tables.fieldsOf(coreType("System.DayOfWeek")->token());
  u32 count = 2;
  metadata::Token few[2] = {};
  callQCall("MetadataImport_Enum", &tables, 0x04000000, tables.ownerOf(fields[0]), &count, +few, result);
  EXPECT_EQ(count, 8U);
  EXPECT_EQ(tables.nameOf(static_cast<Array*>(*result)->elements<metadata::Token>()[7]), "Saturday");
}

TEST_F(MemberReflection, GivesASignatureItsExactTypes) {
  Object* signature = newObject(coreType("System.Signature"));
  callQCall("Signature_Init", &signature, nullptr, 0, nullptr,
            requireMethod(listOf(coreType(CoreType::String)), "Insert"));
  EXPECT_THAT(typeHandlesOf(NamedField<Array*>("_arguments").get(signature)),
              ElementsAre(int32(), coreType(CoreType::String)));
  EXPECT_TRUE(typeOfTypeObject(NamedField<Object*>("_returnTypeORfieldType").get(signature)).isVoid());
  EXPECT_EQ(NamedField<u8>("_managedCallingConventionAndArgIteratorFlags").get(signature), 0x21);
}

TEST_F(MemberReflection, MovesAGenericMethodToItsExactOwnerAndArguments) {
  MethodDesc* open = requireMethod(coreType("System.Collections.Generic.List`1"), "ConvertAll");
  const TypeHandle argument = coreType(CoreType::String);
  Object* arguments = typeArray({&argument, 1});
  EXPECT_EQ(callQCall<MethodDesc*>("RuntimeMethodHandle_GetStubIfNeededSlow", open,
                                   QCallTypeHandle{nullptr, listOf(int32())}, &arguments),
            instantiate(requireMethod(listOf(int32()), "ConvertAll"), argument));
}

TEST_F(MemberReflection, WritesAndReadsANullableField) {
  MethodTable* boxType = instantiate(coreType("System.Runtime.CompilerServices.StrongBox`1"),
                                     instantiate(coreType(CoreType::Nullable), int32()));
  FieldDesc* field = requireField(boxType, "Value");
  Object* instance = newObject(boxType);
  const i32 number = 42;
  Object* value = box(int32(), &number);
  Bool32 isInitialized = false;
  callQCall("RuntimeFieldHandle_SetValue", field, &instance, &value, QCallTypeHandle{}, QCallTypeHandle{},
            &isInitialized);
  EXPECT_TRUE(isInitialized);
  callQCall("RuntimeFieldHandle_GetValue", field, &instance, QCallTypeHandle{}, QCallTypeHandle{}, &isInitialized,
            result);
  EXPECT_EQ((*result)->methodTable(), int32());
  EXPECT_EQ((*result)->at<i32>(0), 42);
}

TEST_F(MemberReflection, DecodesANamedArgument) {
  // P = new object[] { "x", (short)7 }
  const std::vector<u8> blob{0x54, 0x1D, 0x51, 1, 'P', 2, 0, 0, 0, 0x0E, 1, 'x', 0x06, 7, 0};
  const u8* cursor = blob.data();
  String* name = nullptr;
  Object* type = nullptr;
  Bool32 isProperty = false;
  callQCall("CustomAttribute_CreatePropertyOrFieldData", QCallModule{nullptr, LoadContext::coreLib()}, &cursor,
            blob.data() + blob.size(), &name, &isProperty, &type, result);
  EXPECT_EQ(cursor, blob.data() + blob.size());
  EXPECT_TRUE(isProperty);
  EXPECT_EQ(toUtf8(name), "P");
  EXPECT_EQ(typeName(typeOfTypeObject(type)), "System.Object[]");
  Object** elements = static_cast<Array*>(*result)->elements<Object*>();
  EXPECT_EQ(toUtf8(static_cast<String*>(elements[0])), "x");
  EXPECT_EQ(elements[1]->methodTable(), coreType(CoreType::Int16));
  EXPECT_EQ(elements[1]->at<i16>(0), 7);
}

}  // namespace
}  // namespace hearth::corelib
