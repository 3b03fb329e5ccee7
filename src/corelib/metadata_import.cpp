// System.Reflection.MetadataImport, whose scope is a module's Metadata.
//
// Its calls return an HRESULT, which CoreLib turns into a BadImageFormatException. The reader raises that exception by
// itself, so they all return success.
#include <algorithm>

#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "metadata/marshal_descriptor.h"
#include "runtime/reflection_objects.h"
#include "types/module.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

using metadata::Blob;
using metadata::Table;
using metadata::Token;

using Scope = const metadata::Metadata&;

// System.Reflection.ConstArray
struct ConstArray {
  explicit ConstArray(Blob blob) : size(static_cast<u32>(blob.size())), bytes(blob.data()) {}

  u32 size;
  const u8* bytes;
};

template <auto kQuery>
struct ReturningSuccess;

template <typename... Parameters, void (*kQuery)(Parameters...)>
struct ReturningSuccess<kQuery> {
  static i32 call(Parameters... arguments) {
    kQuery(arguments...);
    return 0;
  }
};

constexpr const char* kClass = "System.Reflection.MetadataImport";

// Most calls have a managed wrapper of the same name, which `parameters` tells apart.
template <auto kQuery>
consteval Binding query(const char* name, const char* parameters) {
  return method<ReturningSuccess<kQuery>::call>(kClass, name, parameters);
}

const metadata::Metadata* scopeOf(Object* module) { return &moduleOfObject(module)->metadata(); }

bool isValidToken(Scope scope, Token token) noexcept { return scope.isValid(token); }

void getName(Scope scope, Token token, const char** name) { *name = scope.nameOf(token).data(); }

void getNamespace(Scope scope, Token type, const char** name) { *name = scope.typeNameOf(type).nameSpace.data(); }

void getSignature(Scope scope, Token token, ConstArray* signature) {
  *signature = ConstArray(scope.signatureOf(token));
}

void getMvid(Scope scope, metadata::Guid* mvid) { *mvid = scope.module().mvid(); }

void getUserString(Scope scope, Token token, const char16_t** chars, u32* length) {
  const std::u16string_view text = scope.userString(token);
  *chars = text.data();
  *length = static_cast<u32>(text.size());
}

void getParent(Scope scope, Token token, Token* parent) {
  switch (metadata::tableOf(token)) {
    case Table::TypeDef:
      *parent = metadata::makeToken(Table::TypeDef, metadata::rowOf(scope.enclosingTypeOf(token)));
      break;
    case Table::MemberRef: *parent = scope.memberRef(token).parent(); break;
    case Table::MethodSpec: *parent = scope.methodSpec(token).method(); break;
    case Table::GenericParam: *parent = scope.genericParam(token).owner(); break;
    case Table::CustomAttribute: *parent = scope.customAttribute(token).parent(); break;
    default: *parent = scope.ownerOf(token);
  }
}

void getEvent(Scope scope, Token event, const char** name, u32* flags) {
  *name = scope.event(event).name().data();
  *flags = scope.event(event).flags();
}

void getProperty(Scope scope, Token property, const char** name, u32* flags, ConstArray* signature) {
  const metadata::PropertyRow row = scope.property(property);
  *name = row.name().data();
  *flags = row.flags();
  *signature = ConstArray(row.signature());
}

void getFieldFlags(Scope scope, Token field, u32* flags) { *flags = scope.field(field).flags(); }

void getParam(Scope scope, Token param, u32* sequence, u32* flags) {
  *sequence = scope.param(param).sequence();
  *flags = scope.param(param).flags();
}

void getGenericParamFlags(Scope scope, Token parameter, u32* flags) { *flags = scope.genericParam(parameter).flags(); }

void getCustomAttribute(Scope scope, Token attribute, Token* constructor, ConstArray* value) {
  *constructor = scope.customAttribute(attribute).constructor();
  *value = ConstArray(scope.customAttribute(attribute).value());
}

void getClassLayout(Scope scope, Token type, u32* packing, u32* size) {
  const auto layout = scope.classLayoutOf(type);
  *packing = layout ? layout->packing() : 0;
  *size = layout ? layout->size() : 0;
}

void getFieldOffset(Scope scope, Token /*type*/, Token field, u32* offset, bool* found) {
  const std::optional<u32> declared = scope.fieldOffsetOf(field);
  *offset = declared.value_or(0);
  *found = declared.has_value();
}

void getMarshal(Scope scope, Token token, ConstArray* descriptor) { *descriptor = ConstArray(scope.marshalOf(token)); }

void getPInvokeMap(Scope scope, Token method, u32* flags, const char** importName, const char** library) {
  const auto row = scope.implMapOf(method);
  if (!row) metadata::raiseBadImage("a P/Invoke names no library");
  *flags = row->flags();
  *importName = row->importName().data();
  *library = scope.moduleRef(row->library()).name().data();
}

// The type is Void if there is no constant. A string comes back in `chars`, and anything else in `bits`.
void getConstant(Scope scope, Token token, u64* bits, const u8** chars, u32* length, i32* type) {
  const auto constant = scope.constantOf(token);
  const Blob value = constant ? constant->value() : Blob{};
  const ElementType element = constant ? constant->type() : ElementType::Void;
  *type = static_cast<i32>(element);
  *bits = 0;
  *chars = nullptr;
  *length = static_cast<u32>(value.size());
  if (element == ElementType::String) {
    *chars = value.data();
    *length /= sizeof(char16_t);
  } else {
    std::ranges::copy(value.first(std::min(value.size(), sizeof(*bits))), reinterpret_cast<u8*>(bits));
  }
}

// The methods of a property or an event are listed in pairs, each with its semantics.
std::vector<Token> listChildren(Scope scope, Table table, Token parent) {
  std::vector<Token> tokens;
  if (table == Table::MethodDef) {
    for (const Token row : scope.semanticsOf(parent)) {
      tokens.insert(tokens.end(), {scope.methodSemantics(row).method(), scope.methodSemantics(row).semantics()});
    }
  } else if (table == Table::ExportedType) {
    std::ranges::copy(scope.allRows(table), std::back_inserter(tokens));
  } else if (metadata::rowOf(parent) != 0) {
    std::ranges::copy(scope.rowsOwnedBy(table, parent), std::back_inserter(tokens));
  }
  return tokens;
}

// `count` arrives as the capacity of `shortResult`.
void enumerate(Scope scope, Token kind, Token parent, u32* count, Token* shortResult, ObjectHandleOnStack longResult) {
  const std::vector<Token> tokens = listChildren(scope, metadata::tableOf(kind), parent);
  Token* destination = shortResult;
  if (tokens.size() > *count) {
    longResult.set(newArrayOf(coreType(CoreType::Int32), tokens.size()));
    destination = longResult.get<Array>()->elements<Token>();
  }
  std::ranges::copy(tokens, destination);
  *count = static_cast<u32>(tokens.size());
}

// What only COM uses stays zero, as the caller left it.
Bool32 getMarshalAs(const u8* bytes, u32 size, i32* type, i32* /*safeArraySubType*/, const char** /*safeArrayTypeName*/,
                    u32* /*safeArrayTypeNameSize*/, i32* elementType, u32* sizeParameter, u32* constantSize,
                    const char** marshaler, u32* marshalerSize, const char** cookie, u32* cookieSize,
                    i32* /*iidParameter*/) {
  const metadata::MarshalDescriptor descriptor = metadata::readMarshalDescriptor({bytes, size});
  *type = static_cast<i32>(descriptor.type);
  *elementType = static_cast<i32>(descriptor.elementType);
  *sizeParameter = descriptor.sizeParameter.value_or(0);
  *constantSize = descriptor.size;
  *marshaler = descriptor.marshalerName.data();
  *marshalerSize = static_cast<u32>(descriptor.marshalerName.size());
  *cookie = descriptor.marshalerCookie.data();
  *cookieSize = static_cast<u32>(descriptor.marshalerCookie.size());
  return size != 0;
}

// The first patches of .NET 10 take terminated names, which they copy at once.
bool getMarshalAsTerminated(const u8* bytes, u32 size, i32* type, i32* /*safeArraySubType*/,
                            const char** safeArrayTypeName, i32* elementType, u32* sizeParameter, u32* constantSize,
                            const char** marshaler, const char** cookie, i32* /*iidParameter*/) {
  static thread_local std::string marshalerText;
  static thread_local std::string cookieText;
  u32 marshalerSize = 0;
  u32 cookieSize = 0;
  const bool isValid = getMarshalAs(bytes, size, type, nullptr, safeArrayTypeName, nullptr, elementType, sizeParameter,
                                    constantSize, marshaler, &marshalerSize, cookie, &cookieSize, nullptr);
  if (*marshaler != nullptr) *marshaler = marshalerText.assign(*marshaler, marshalerSize).c_str();
  if (*cookie != nullptr) *cookie = cookieText.assign(*cookie, cookieSize).c_str();
  return isValid;
}

}  // namespace

HEARTH_BINDINGS(
    method<scopeOf>(kClass, "GetMetadataImport"), method<isValidToken>(kClass, "IsValidToken", "IntPtr,Int32"),
    query<getName>("GetName", "IntPtr,Int32,Byte*&"), query<getNamespace>("GetNamespace", "IntPtr,Int32,Byte*&"),
    query<getSignature>("GetSigOfMethodDef", "IntPtr,Int32,ConstArray&"),
    query<getSignature>("GetSigOfFieldDef", "IntPtr,Int32,ConstArray&"),
    query<getSignature>("GetSignatureFromToken", "IntPtr,Int32,ConstArray&"),
    query<getSignature>("GetMemberRefProps", "IntPtr,Int32,ConstArray&"),
    query<getMvid>("GetScopeProps", "IntPtr,Guid&"),
    query<getUserString>("GetUserString", "IntPtr,Int32,Char*&,Int32&"),
    query<getParent>("GetParentToken", "IntPtr,Int32,Int32&"),
    query<getEvent>("GetEventProps", "IntPtr,Int32,Void*&,Int32&"),
    query<getProperty>("GetPropertyProps", "IntPtr,Int32,Void*&,Int32&,ConstArray&"),
    query<getFieldFlags>("GetFieldDefProps", "IntPtr,Int32,Int32&"),
    query<getParam>("GetParamDefProps", "IntPtr,Int32,Int32&,Int32&"),
    query<getGenericParamFlags>("GetGenericParamProps", "IntPtr,Int32,Int32&"),
    query<getCustomAttribute>("GetCustomAttributeProps", "IntPtr,Int32,Int32&,ConstArray&"),
    query<getClassLayout>("GetClassLayout", "IntPtr,Int32,Int32&,Int32&"),
    query<getFieldOffset>("GetFieldOffset", "IntPtr,Int32,Int32,Int32&,Boolean&"),
    query<getMarshal>("GetFieldMarshal", "IntPtr,Int32,ConstArray&"),
    query<getPInvokeMap>("GetPInvokeMap", "IntPtr,Int32,Int32&,Byte*&,Byte*&"),
    query<getConstant>("GetDefaultValue", "IntPtr,Int32,Int64&,Char*&,Int32&,Int32&"),
    qcall<enumerate>("MetadataImport_Enum"), qcall<getMarshalAs>("MetadataImport_GetMarshalAs"),
    method<getMarshalAsTerminated>(kClass, "GetMarshalAs",
                                   "IntPtr,Int32,Int32&,Int32&,Byte*&,Int32&,Int32&,Int32&,Byte*&,Byte*&,Int32&"))

}  // namespace hearth::corelib
