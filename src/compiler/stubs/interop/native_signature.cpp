#include "compiler/stubs/interop/native_signature.h"

#include "compiler/stubs/stub_methods.h"
#include "metadata/attribute_reader.h"
#include "support/error.h"
#include "types/load_context.h"
#include "types/module.h"

namespace hearth::interop {
namespace {

using metadata::ParamFlags;
using metadata::PInvokeFlags;

// What [DllImport] or [UnmanagedFunctionPointer] says.
struct Settings {
  bool isWide = false;
  bool setsLastError = false;
  bool returnsHResult = false;
};

Settings settingsOf(MethodDesc* method) {
  const metadata::Metadata& metadata = method->module()->metadata();
  if (method->kind() == MethodKind::PInvoke) {
    const std::optional<metadata::ImplMapRow> import = metadata.implMapOf(method->token());
    if (!import) metadata::raiseBadImage("a P/Invoke names no library");
    return {(import->flags() & PInvokeFlags::kCharSetMask) == PInvokeFlags::kCharSetUnicode,
            (import->flags() & PInvokeFlags::kSupportsLastError) != 0,
            (method->implAttributes() & metadata::MethodImplFlags::kPreserveSig) == 0};
  }
  const metadata::Token attribute = metadata.findAttribute(method->owner()->token(), "System.Runtime.InteropServices",
                                                           "UnmanagedFunctionPointerAttribute");
  if (attribute == 0) return {};
  auto named = metadata::AttributeReader::afterProlog(metadata.customAttribute(attribute).value());
  named.skip(sizeof(i32));  // the calling convention, of which this platform has one
  constexpr i32 kUnicodeCharSet = 3;
  auto charSet = named;
  return {charSet.seekNamedArgument("CharSet") && charSet.read<i32>() == kUnicodeCharSet,
          named.seekNamedArgument("SetLastError") && named.readByte() != 0, false};
}

bool isMarshallingDisabled(Module* module) {
  return module->isCoreLib() ||
         module->metadata().hasAttribute(metadata::kAssemblyToken, "System.Runtime.CompilerServices",
                                         "DisableRuntimeMarshallingAttribute");
}

[[noreturn]] void refuse(const char* reason) { raise(ErrorKind::MarshalDirective, "{}", reason); }

void checkUse(const NativeParameter& parameter, bool isResult) {
  const NativeKind kind = parameter.type->kind;
  const bool isReceived = isResult || (parameter.isByRef && parameter.isOut);
  if (isResult && (parameter.isByRef || kind == NativeKind::ArrayPointer))
    refuse("Invalid managed/unmanaged type combination.");
  if (isReceived && (kind == NativeKind::HandleRef || kind == NativeKind::ArrayWithOffset))
    refuse("A HandleRef or an ArrayWithOffset can only be passed by value.");
  if (!parameter.isByRef && parameter.type->alignment > sizeof(u64) &&
      parameter.type->managed.asMethodTable()->isCoreLib())
    refuse("A vector or a 128-bit integer cannot be passed by value.");
  if (isReceived && (kind == NativeKind::SafeHandle || kind == NativeKind::CriticalHandle) &&
      parameter.type->managed.asMethodTable()->isAbstract()) {
    refuse("A handle that native code returns cannot be of an abstract class.");
  }
}

NativeParameter describePosition(MethodDesc* method, u32 position, bool isWide, bool isDisabled) {
  const MethodSignature& signature = method->signature();
  const TypeHandle type = position == 0 ? signature.returnType : signature.parameters[position - 1];
  if (type.isVoid() || type.isPointer() || type.isFunctionPointer()) return {};
  if (isDisabled) {
    if (type.isByRef() || type.valueHoldsReferencesOrByRefs())
      refuse("Cannot marshal managed types when the runtime marshalling system is disabled.");
    return {};
  }

  const metadata::Metadata& metadata = method->module()->metadata();
  const metadata::Token row = metadata.findParam(method->token(), position);
  NativeParameter parameter;
  parameter.isByRef = type.isByRef();
  parameter.type = describeParameter(type.isByRef() ? type.element() : type, method->module(),
                                     row == 0 ? metadata::Blob() : metadata.marshalOf(row), isWide);
  const u32 direction = row == 0 ? 0 : metadata.param(row).flags() & (ParamFlags::kIn | ParamFlags::kOut);
  parameter.isIn = direction != ParamFlags::kOut;
  parameter.isOut = direction == 0 ? parameter.isByRef || parameter.type->kind == NativeKind::StringBuilder
                                   : direction != ParamFlags::kIn;
  if (parameter.type->countParameter >= signature.parameters.size())
    refuse("Array size control parameter index is out of range.");
  checkUse(parameter, position == 0);
  return parameter;
}

const NativeSignature* describe(MethodDesc* method) {
  const Settings settings = settingsOf(method);
  const bool isDisabled = isMarshallingDisabled(method->module());
  if (isDisabled && (settings.setsLastError || settings.returnsHResult)) {
    refuse("SetLastError and PreserveSig = false are not supported when runtime marshalling is disabled.");
  }
  Arena& heap = method->loadContext().lowFrequencyHeap();
  const std::span<NativeParameter> positions = heap.makeArray<NativeParameter>(method->parameterCount() + 1);
  for (u32 position = 0; position < positions.size(); ++position) {
    try {
      positions[position] = describePosition(method, position, settings.isWide, isDisabled);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::MarshalDirective) throw;
      const std::string where = position == 0 ? "return value" : "parameter #" + std::to_string(position);
      raise(error.kind(), "Cannot marshal '{}': {}", where, error.message());
    }
  }
  return heap.make<NativeSignature>(NativeSignature{positions, settings.setsLastError, settings.returnsHResult});
}

}  // namespace

const NativeSignature& nativeSignatureOf(MethodDesc* method) {
  return *stubs::makeOnce(stubs::stubsOf(method).nativeSignature, [=] { return describe(method); });
}

}  // namespace hearth::interop
