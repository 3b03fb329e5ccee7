#include "metadata/pseudo_attributes.h"

#include <bit>

#include "metadata/attribute_reader.h"
#include "metadata/blob_writer.h"
#include "metadata/dynamic_metadata.h"
#include "metadata/marshal_descriptor.h"
#include "support/error.h"

namespace hearth::metadata {
namespace {

constexpr std::string_view kInterop = "System.Runtime.InteropServices";
constexpr std::string_view kCompiler = "System.Runtime.CompilerServices";

// System.Runtime.InteropServices.CharSet
enum class CharSet : u32 { None = 1, Ansi, Unicode, Auto };

// One use of an attribute whose constructor takes at most one argument.
class Application {
 public:
  Application(DynamicMetadata& metadata, Token target, Token constructor, Blob value)
      : metadata_(metadata), target_(target), constructor_(constructor), reader_(AttributeReader::afterProlog(value)) {}

  void setImport() {
    const std::string_view library = reader_.readString().value_or("");
    require(!library.empty(), "dllName");
    const u32 convention = named<u32>("CallingConvention").value_or(1);
    require(convention >= 1 && convention <= 5, "CallingConvention");
    u32 flags = convention << std::countr_zero(PInvokeFlags::kCallingConventionMask);
    flags |= charSet().value_or(0) * PInvokeFlags::kCharSetAnsi;
    if (named<u8>("ExactSpelling").value_or(0) != 0) flags |= PInvokeFlags::kNoMangle;
    if (named<u8>("SetLastError").value_or(0) != 0) flags |= PInvokeFlags::kSupportsLastError;
    // Each of these has a bit for "on", and above it a bit for "off".
    if (const auto bestFit = named<u8>("BestFitMapping")) flags |= *bestFit != 0 ? 0x10 : 0x20;
    if (const auto throws = named<u8>("ThrowOnUnmappableChar")) flags |= *throws != 0 ? 0x1000 : 0x2000;
    metadata_.setImport(target_, library, namedText("EntryPoint").value_or(metadata_.nameOf(target_)), flags);
    metadata_.changeImplFlags(target_, named<u8>("PreserveSig").value_or(1) != 0 ? MethodImplFlags::kPreserveSig : 0,
                              MethodImplFlags::kPreserveSig);
  }

  void setImplementation() {
    const u32 options = readArgument();
    require((options & MethodImplFlags::kCodeTypeMask) == 0 && options <= 0xFFFF, "methodImplOptions");
    metadata_.changeImplFlags(target_, options);
    if (const auto codeType = named<u32>("MethodCodeType")) {
      require(*codeType <= MethodImplFlags::kCodeTypeMask, "MethodCodeType");
      metadata_.changeImplFlags(target_, *codeType, MethodImplFlags::kCodeTypeMask);
    }
  }

  void preserveSignature() { metadata_.changeImplFlags(target_, MethodImplFlags::kPreserveSig); }

  void setLayout() {
    // System.Runtime.InteropServices.LayoutKind
    constexpr u32 kSequential = 0, kExplicit = 2, kAuto = 3;
    const u32 kind = readArgument();
    require(kind == kSequential || kind == kExplicit || kind == kAuto, "layoutKind");
    const u32 layout = kind == kSequential ? TypeFlags::kSequentialLayout : TypeFlags::kExplicitLayout;
    metadata_.changeFlags(target_, kind == kAuto ? TypeFlags::kAutoLayout : layout, TypeFlags::kLayoutMask);
    if (const auto characters = charSet()) {
      require(*characters != 0, "CharSet");
      metadata_.changeFlags(target_, (*characters - 1) * TypeFlags::kUnicodeClass, TypeFlags::kStringFormatMask);
    }
    const auto packing = named<u32>("Pack");
    const auto size = named<u32>("Size");
    if (!packing && !size) return;
    require(std::popcount(packing.value_or(0)) <= 1 && packing.value_or(0) <= 128, "Pack");
    require(size.value_or(0) <= INT32_MAX, "Size");
    const auto earlier = metadata_.classLayoutOf(target_);
    metadata_.setOwned(Table::ClassLayout, {packing.value_or(earlier ? earlier->packing() : 0),
                                            size.value_or(earlier ? earlier->size() : 0), target_});
  }

  void setOffset() {
    const u32 offset = readArgument();
    require(offset <= INT32_MAX, "offset");
    metadata_.setOwned(Table::FieldLayout, {offset, target_});
  }

  void setMarshalling() {
    const BlobWriter descriptor = writeDescriptor();
    metadata_.setOwned(Table::FieldMarshal, {target_, descriptor.bytes()});
    metadata_.changeFlags(target_,
                          tableOf(target_) == Table::Field ? FieldFlags::kHasMarshal : ParamFlags::kHasMarshal);
  }

 private:
  static void require(bool isValid, std::string_view argument) {
    if (!isValid) raise(ErrorKind::Argument, "The argument '{}' of the custom attribute is not valid.", argument);
  }

  // An integer or an enum, which many of these attributes also take as a short. 0 if there is none.
  u32 readArgument() {
    SignatureReader signature(metadata_.signatureOf(constructor_));
    if (signature.readMethodHeader().parameterCount == 0) return 0;
    signature.skipType();
    return signature.consume(ElementType::I2) ? reader_.read<u16>() : reader_.read<u32>();
  }

  template <typename T>
  std::optional<T> named(std::string_view name) const {
    AttributeReader reader = reader_;
    return reader.seekNamedArgument(name) ? std::optional(reader.read<T>()) : std::nullopt;
  }

  std::optional<std::string_view> namedText(std::string_view name) const {
    AttributeReader reader = reader_;
    return reader.seekNamedArgument(name) ? reader.readString() : std::nullopt;
  }

  // Counted from CharSet::None.
  std::optional<u32> charSet() const {
    const auto value = named<CharSet>("CharSet");
    if (!value) return std::nullopt;
    require(*value >= CharSet::None && *value <= CharSet::Auto, "CharSet");
    return static_cast<u32>(*value) - static_cast<u32>(CharSet::None);
  }

  BlobWriter writeDescriptor() {
    BlobWriter out;
    const u32 type = readArgument();
    out.writeCompressed(type);
    const auto size = named<u32>("SizeConst");
    const auto element = named<u32>("ArraySubType");
    switch (static_cast<NativeType>(type)) {
      case NativeType::ByValTStr:
        require(size.has_value(), "SizeConst");
        out.writeCompressed(size.value_or(0));
        break;
      case NativeType::ByValArray:
        out.writeCompressed(size.value_or(1));
        if (element) out.writeCompressed(*element);
        break;
      case NativeType::LpArray: {
        const auto parameter = named<u16>("SizeParamIndex");
        out.writeCompressed(element.value_or(static_cast<u32>(NativeType::Unspecified)));
        if (parameter || size) out.writeCompressed(parameter.value_or(0));
        if (size) {
          out.writeCompressed(*size);
          out.writeCompressed(parameter ? 1 : 0);
        }
        break;
      }
      case NativeType::CustomMarshaler: {
        const std::string_view marshaler = namedText("MarshalType").value_or(namedText("MarshalTypeRef").value_or(""));
        require(!marshaler.empty(), "MarshalType");
        for (const std::string_view text : {{}, {}, marshaler, namedText("MarshalCookie").value_or("")}) {
          out.writeCountedBytes(asBlob(text));
        }
        break;
      }
      default: break;
    }
    return out;
  }

  DynamicMetadata& metadata_;
  Token target_;
  Token constructor_;
  AttributeReader reader_;
};

struct PseudoAttribute {
  TypeName type;
  Table target;
  u32 flag = 0;
  void (Application::*apply)() = nullptr;
};

// Properties and events share the flag.
constexpr u32 kSpecialAssociationName = 0x200;

constexpr PseudoAttribute kPseudoAttributes[] = {
    {{"System", "NonSerializedAttribute"}, Table::Field, FieldFlags::kNotSerialized},
    {{"System", "SerializableAttribute"}, Table::TypeDef, TypeFlags::kSerializable},
    {{kCompiler, "MethodImplAttribute"}, Table::MethodDef, 0, &Application::setImplementation},
    {{kCompiler, "SpecialNameAttribute"}, Table::Event, kSpecialAssociationName},
    {{kCompiler, "SpecialNameAttribute"}, Table::Field, FieldFlags::kSpecialName},
    {{kCompiler, "SpecialNameAttribute"}, Table::MethodDef, MethodFlags::kSpecialName},
    {{kCompiler, "SpecialNameAttribute"}, Table::Property, kSpecialAssociationName},
    {{kCompiler, "SpecialNameAttribute"}, Table::TypeDef, TypeFlags::kSpecialName},
    {{kInterop, "ComImportAttribute"}, Table::TypeDef, TypeFlags::kImport},
    {{kInterop, "DllImportAttribute"}, Table::MethodDef, 0, &Application::setImport},
    {{kInterop, "FieldOffsetAttribute"}, Table::Field, 0, &Application::setOffset},
    {{kInterop, "InAttribute"}, Table::Param, ParamFlags::kIn},
    {{kInterop, "MarshalAsAttribute"}, Table::Field, 0, &Application::setMarshalling},
    {{kInterop, "MarshalAsAttribute"}, Table::Param, 0, &Application::setMarshalling},
    {{kInterop, "OptionalAttribute"}, Table::Param, ParamFlags::kOptional},
    {{kInterop, "OutAttribute"}, Table::Param, ParamFlags::kOut},
    {{kInterop, "PreserveSigAttribute"}, Table::MethodDef, 0, &Application::preserveSignature},
    {{kInterop, "StructLayoutAttribute"}, Table::TypeDef, 0, &Application::setLayout},
};

}  // namespace

void addAttribute(DynamicMetadata& metadata, Token target, Token constructor, Blob value) {
  const TypeName type = metadata.ownerNameOf(constructor);
  bool isPseudo = false;
  for (const PseudoAttribute& known : kPseudoAttributes) {
    if (known.type != type) continue;
    isPseudo = true;
    if (known.target != tableOf(target)) continue;
    if (known.apply == nullptr) return metadata.changeFlags(target, known.flag);
    return (Application(metadata, target, constructor, value).*known.apply)();
  }
  if (isPseudo) raise(ErrorKind::Argument, "The attribute '{}' is not valid on this kind of target.", type.name);
  metadata.addOwned(Table::CustomAttribute, {target, constructor, value});
}

}  // namespace hearth::metadata
