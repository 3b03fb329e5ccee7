// Every call that the installed CoreLib can make into its runtime is bound, or is listed here with the reason.
#include <gmock/gmock.h>

#include <set>

#include "corelib/bindings.h"
#include "fixtures/runtime.h"
#include "runtime/code_provider.h"
#include "support/error.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/type_names.h"

namespace hearth::corelib {
namespace {

constexpr std::initializer_list<const char*> kUnreachable = {
    // Exceptions are dispatched, and their errors raised, in C++.
    "AppendExceptionStackFrame",
    "CallFilterFunclet",
    "EHEnumInitFromStackFrameIterator",
    "EHEnumNext",
    "SfiInit",
    "SfiNext",
    "ExceptionNative_ThrowAmbiguousResolutionException",
    "ExceptionNative_ThrowClassAccessException",
    "ExceptionNative_ThrowEntryPointNotFoundException",
    "ExceptionNative_ThrowFieldAccessException",
    "ExceptionNative_ThrowMethodAccessException",
    // Helpers of the code that CoreCLR compiles.
    "Delegate_AdjustTarget",
    "Delegate_InitializeVirtualCallStub",
    "GenericHandleWorker",
    "GetThreadStaticsByIndex",
    "GetThreadStaticsByMethodTable",
    "InitClassHelper",
    "ResolveVirtualFunctionPointer",
    "RuntimeHelpers::GetTailCallArgBuffer",
    "RuntimeHelpers::GetTailCallInfo",
    "TailCallHelp_AllocTailCallArgBufferInternal",
    "String_StrCns",
    // Helpers of CoreCLR's marshalling stubs.
    "MngdFixedArrayMarshaler_ClearNativeContents",
    "MngdFixedArrayMarshaler_ConvertContentsToManaged",
    "MngdFixedArrayMarshaler_ConvertContentsToNative",
    "MngdFixedArrayMarshaler_ConvertSpaceToManaged",
    "MngdNativeArrayMarshaler_ClearNativeContents",
    "MngdNativeArrayMarshaler_ConvertContentsToManaged",
    "MngdNativeArrayMarshaler_ConvertContentsToNative",
    "MngdNativeArrayMarshaler_ConvertSpaceToManaged",
    "MngdNativeArrayMarshaler_ConvertSpaceToNative",
    "StubHelpers::CalcVaListSize",
    "StubHelpers::ClearLastError",
    "StubHelpers::GetDelegateTarget",
    "StubHelpers::LogPinnedArgument",
    "StubHelpers::SetLastError",
    "StubHelpers::TryGetStringTrailByte",
    "StubHelpers_CreateCustomMarshaler",
    "StubHelpers_MarshalToManagedVaList",
    "StubHelpers_MarshalToUnmanagedVaList",
    "StubHelpers_MulticastDebuggerTraceHelper",
    "StubHelpers_ProfilerBeginTransitionCallback",
    "StubHelpers_ProfilerEndTransitionCallback",
    "StubHelpers_SetStringTrailByte",
    "StubHelpers_ThrowInteropParamException",
    "StubHelpers_ValidateByref",
    "StubHelpers_ValidateObject",
    // The importer calls String.Ctor in their place.
    "String::.ctor",
    // Its fast path never declines.
    "AssemblyHandle_GetManifestModuleSlow",
    // Only CoreCLR's binder calls ParseAsAssemblySpec.
    "AssemblyName_InitializeAssemblySpec",
    // IsTracingEnabled is false.
    "AssemblyNative_TraceAssemblyLoadFromResolveHandlerInvoked",
    "AssemblyNative_TraceAssemblyResolveHandlerInvoked",
    "AssemblyNative_TraceResolvingHandlerInvoked",
    "AssemblyNative_TraceSatelliteSubdirectoryPathProbed",
    // The collector frees contexts and dynamic methods, without CoreLib's scouts.
    "LoaderAllocator_Destroy",
    "RuntimeMethodHandle_Destroy",
    // Unsupported: fields that hot reload adds, and runtime async. See docs/compatibility.md.
    "RuntimeFieldHandle_GetEnCFieldAddr",
    "MethodTable::GetLoaderAllocatorHandle",
};

// The entry point of a QCall, or "Type::Method" for an FCall. Empty for other methods.
std::string callName(MethodDesc* method) {
  if (method->kind() == MethodKind::InternalCall) return fmt::format("{}::{}", method->owner()->name(), method->name());
  if (method->kind() != MethodKind::PInvoke) return {};
  const metadata::Metadata& tables = method->module()->metadata();
  const metadata::ImplMapRow import = tables.implMapOf(method->token()).value();
  return std::string(tables.nameOf(import.library()) == "QCall" ? import.importName() : "");
}

TEST(Contract, EveryCallIsBoundOrUnreachable) {
  startRuntime();
  Module* coreLib = LoadContext::coreLib();
  std::set<std::string> unbound;
  u32 calls = 0;
  for (const metadata::Token token : coreLib->metadata().allRows(metadata::Table::MethodDef)) {
    MethodDesc* method = coreLib->resolveMethod(token);
    const std::string name = callName(method);
    if (name.empty()) continue;
    ++calls;
    try {
      EXPECT_TRUE(bindings().find(method)) << name;
    } catch (const Error& error) {
      EXPECT_THAT(error.message(), testing::HasSubstr("is not implemented"));
      unbound.insert(name);
    }
  }
  EXPECT_GT(calls, 500U);
  for (const char* name : kUnreachable) EXPECT_EQ(unbound.erase(name), 1U) << name << " is bound, or does not exist";
  for (const std::string& name : unbound) ADD_FAILURE() << name << " is not bound";
}

}  // namespace
}  // namespace hearth::corelib
