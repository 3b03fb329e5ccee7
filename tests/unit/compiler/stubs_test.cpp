#include "compiler/stubs/stubs.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "compiler/stubs/delegates.h"
#include "compiler/stubs/il_builder.h"
#include "compiler/stubs/interop/conversion.h"
#include "compiler/stubs/interop/native_library.h"
#include "compiler/stubs/interop/native_signature.h"
#include "fixtures/runtime.h"
#include "runtime/allocation.h"
#include "runtime/entry_points.h"
#include "runtime/strings.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/core_types.h"
#include "types/field_desc.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

using il::Opcode;
using interop::NativeKind;
using testing::ElementsAre;

class Stubs : public testing::Test {
 protected:
  void SetUp() override { startRuntime(); }

  static Delegate* newFunc(std::initializer_list<TypeHandle> types) {
    MethodTable* generic = coreType("System.Func`" + std::to_string(types.size()));
    return static_cast<Delegate*>(newObject(instantiate(generic, Instantiation(types.begin(), types.size()))));
  }
};

TEST_F(Stubs, TheBuilderPatchesBranchesAndRecordsHandlers) {
  stubs::IlBuilder il;
  const stubs::IlBuilder::Label start = il.newLabel();
  il.bind(start).beginTry();
  il.emit(Opcode::Nop);
  il.beginFinally();
  il.endFinally();
  il.emit(Opcode::Br, start);
  const MethodBody body = std::move(il).finish();
  EXPECT_THAT(body.il, ElementsAre(0x00, 0xDD, 1, 0, 0, 0, 0xDC, 0x38, 0xF4, 0xFF, 0xFF, 0xFF));
  ASSERT_EQ(body.clauses.size(), 1U);
  EXPECT_EQ(body.clauses[0].tryLength, 6U);
  EXPECT_EQ(body.clauses[0].handlerLength, 1U);
}

TEST_F(Stubs, EveryPInvokeOfCoreLibHasABodyWithoutHandlers) {
  Module* coreLib = LoadContext::coreLib();
  const metadata::Metadata& metadata = coreLib->metadata();
  int count = 0;
  for (const metadata::Token token : metadata.allRows(metadata::Table::MethodDef)) {
    const auto import = metadata.implMapOf(token);
    if (!import) continue;
    const MethodBody* body = stubBody(coreLib->resolveMethod(token));
    ASSERT_EQ(body == nullptr, metadata.moduleRef(import->library()).name() == "QCall") << import->importName();
    if (body == nullptr) continue;
    EXPECT_TRUE(body->clauses.empty());
    ++count;
  }
  EXPECT_GT(count, 100);
  EXPECT_EQ(stubBody(coreMethod("System.Object", "ToString")), nullptr);
}

TEST_F(Stubs, APInvokeFindsItsFunctionBesideItsAssembly) {
  MethodDesc* method = coreMethod("Interop+Sys", "GetPid");
  EXPECT_EQ(reinterpret_cast<int (*)()>(const_cast<void*>(interop::resolvePInvoke(method)))(), getpid());
}

TEST_F(Stubs, LibraryNamesGainAPrefixAndASuffix) {
  Assembly* coreLib = LoadContext::coreLib()->assembly();
  EXPECT_EQ(interop::loadLibraryByName("System.Native", coreLib, std::nullopt, true),
            interop::loadLibraryByName("libSystem.Native.so", coreLib, std::nullopt, true));
  EXPECT_EQ(interop::loadLibraryByName("absent", coreLib, std::nullopt, false), nullptr);
  EXPECT_THAT([&] { interop::loadLibraryByName("absent", coreLib, std::nullopt, true); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("libabsent.so")));
}

TEST_F(Stubs, TheDelegateClassMatchesCoreLib) {
  Delegate* delegate = newFunc({coreType(CoreType::Int32)});
  auto addressOf = [&](const char* name) -> void* {
    return delegate->data() + requireField(delegate->methodTable(), name)->offset();
  };
  EXPECT_EQ(addressOf("_target"), &delegate->target);
  EXPECT_EQ(addressOf("_methodPtr"), &delegate->code);
  EXPECT_EQ(addressOf("_methodPtrAux"), &delegate->auxiliaryCode);
  EXPECT_EQ(addressOf("_invocationList"), &delegate->invocationList);
  EXPECT_EQ(addressOf("_invocationCount"), &delegate->invocationCount);
}

TEST_F(Stubs, TheCountOfParametersDecidesBetweenOpenAndClosed) {
  MethodDesc* isEmpty = coreMethod("System.String", "IsNullOrEmpty");
  Delegate* open = newFunc({coreType(CoreType::String), coreType(CoreType::Boolean)});
  constructDelegate(open, nullptr, entryPointOf(isEmpty));
  EXPECT_EQ(open->target, open);
  EXPECT_EQ(open->auxiliaryCode, entryPointOf(isEmpty));
  EXPECT_EQ(methodOfDelegate(open), isEmpty);

  Object* text = newString(u"text");
  Delegate* closed = newFunc({coreType(CoreType::Boolean)});
  constructDelegate(closed, text, entryPointOf(isEmpty));
  EXPECT_EQ(closed->target, text);
  EXPECT_EQ(closed->code, entryPointOf(isEmpty));
  EXPECT_EQ(closed->auxiliaryCode, nullptr);
}

TEST_F(Stubs, ADelegateClosedOverABoxUnboxesIt) {
  MethodDesc* ofInt = coreMethod("System.Int32", "GetHashCode");
  Delegate* delegate = newFunc({coreType(CoreType::Int32)});
  bindClosedDelegate(delegate, newObject(coreType(CoreType::Int32)), coreMethod("System.Object", "GetHashCode"));
  EXPECT_EQ(delegate->code, entryPointOf(ofInt->unboxingForm()));
  EXPECT_EQ(methodOfDelegate(delegate), ofInt);
  EXPECT_THROW(constructDelegate(delegate, nullptr, entryPointOf(ofInt)), Error);
}

TEST_F(Stubs, AStructWithABoolAndAStringIsConvertedBothWays) {
  const TypeHandle fields[] = {coreType(CoreType::Boolean), coreType(CoreType::String)};
  MethodTable* pair = instantiate(coreType("System.Collections.Generic.KeyValuePair`2"), fields);
  const interop::NativeType& layout = *interop::nativeLayoutOf(pair);
  ASSERT_EQ(layout.kind, NativeKind::Struct);
  ASSERT_EQ(layout.size, 16U);
  EXPECT_EQ(interop::carrierOf(layout).valueSize(), 16U);

  struct {
    i32 flag;
    const char* text;
  } native{256, "naïve"}, copy{};
  Object* managed = newObject(pair);
  interop::toManaged(layout, managed->data(), reinterpret_cast<u8*>(&native));
  EXPECT_EQ(managed->at<String*>(requireField(pair, "value")->offset())->view(), u"naïve");

  interop::toNative(layout, managed->data(), reinterpret_cast<u8*>(&copy));
  EXPECT_EQ(copy.flag, 1);
  EXPECT_STREQ(copy.text, "naïve");
  interop::release(layout, reinterpret_cast<u8*>(&copy));
  EXPECT_EQ(copy.text, nullptr);
}

TEST_F(Stubs, ParametersHaveTheirDefaultNativeForms) {
  auto describe = [](TypeHandle type, bool isWide = false) {
    return interop::describeParameter(type, LoadContext::coreLib(), {}, isWide);
  };
  EXPECT_EQ(describe(coreType(CoreType::Boolean))->size, 4U);
  EXPECT_EQ(describe(coreType(CoreType::Char))->kind, NativeKind::AnsiChar);
  EXPECT_TRUE(describe(coreType(CoreType::Char), true)->isBlittable());
  EXPECT_TRUE(describe(coreType("System.Guid"))->isBlittable());
  EXPECT_TRUE(describe(arrayOf(coreType(CoreType::Double)))->element->isBlittable());
  EXPECT_EQ(describe(coreType("Microsoft.Win32.SafeHandles.SafeFileHandle"))->kind, NativeKind::SafeHandle);
  EXPECT_THROW(describe(coreType(CoreType::Object)), Error);
}

}  // namespace
}  // namespace hearth
