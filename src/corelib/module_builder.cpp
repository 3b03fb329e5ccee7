// System.Reflection.Emit.RuntimeModuleBuilder: the tokens by which emitted IL and signatures name things.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "metadata/dynamic_metadata.h"
#include "support/error.h"
#include "support/text.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/reference_emitter.h"

namespace hearth::corelib {
namespace {

using metadata::Blob;
using metadata::Table;
using metadata::Token;

// Type.FullName puts a backslash before each character that has a meaning in a type name.
std::string unescape(std::string name) {
  constexpr std::string_view kReserved = ",[]&*+\\";
  for (size_t at = name.find('\\'); at != name.npos && at + 1 < name.size(); at = name.find('\\', at + 1)) {
    if (kReserved.find(name[at + 1]) != kReserved.npos) name.erase(at, 1);
  }
  return name;
}

Token getTypeRef(QCallModule module, const char16_t* fullName, QCallModule definer, Token enclosing) {
  const std::string name = unescape(toUtf8(fullName));
  // A nested type that a compiler has made can have a dot in its name.
  const bool isWhole = metadata::rowOf(enclosing) != 0 &&
                       definer.handle->metadata().findType({}, name, module.handle->locateType(enclosing).token) != 0;
  return emitTypeRef(*module.handle, *definer.handle,
                     isWhole ? metadata::TypeName{{}, name} : metadata::TypeName::ofFullName(name), enclosing);
}

Token getMemberRef(QCallModule module, QCallModule definer, Token parent, Token member) {
  return emitMemberRef(*module.handle, parent, *definer.handle, member);
}

Token tokenOfMember(Module& module, Token parent, Module& definer, Token member) {
  const bool isOwn = &definer == &module && metadata::tableOf(parent) != Table::TypeSpec;
  return isOwn ? member : emitMemberRef(module, parent, definer, member);
}

Token getMethodRef(QCallModule module, Token parent, MethodDesc* method) {
  if (method == nullptr) raise(ErrorKind::ArgumentNull);
  if (metadata::rowOf(method->token()) == 0) raise(ErrorKind::NotSupported);
  return tokenOfMember(*module.handle, parent, *method->module(), method->token());
}

Token getFieldRef(QCallModule module, Token parent, QCallTypeHandle owner, Token field) {
  return tokenOfMember(*module.handle, parent, *owner.handle.module(), field);
}

Token getMemberRefBySignature(QCallModule module, Token parent, const char16_t* name, const u8* signature, u32 size) {
  const std::string text = toUtf8(name);
  return module.handle->dynamicMetadata()->intern(Table::MemberRef,
                                                  {parent, std::string_view(text), Blob(signature, size)});
}

Token getTypeSpec(QCallModule module, const u8* signature, u32 size) {
  return module.handle->dynamicMetadata()->intern(Table::TypeSpec, {Blob(signature, size)});
}

Token getMethodSpec(QCallModule module, Token method, const u8* arguments, u32 size) {
  return module.handle->dynamicMetadata()->intern(Table::MethodSpec, {method, Blob(arguments, size)});
}

Token getSignature(QCallModule module, const u8* signature, u32 size) {
  return module.handle->dynamicMetadata()->intern(Table::StandAloneSig, {Blob(signature, size)});
}

Token getStringLiteral(QCallModule module, const char16_t* text, u32 length) {
  return module.handle->dynamicMetadata()->internUserString({text, length});
}

// Without bytes, the data is zero.
void setFieldData(QCallModule module, Token field, const u8* bytes, u32 size) {
  const std::vector<u8> zeros(bytes == nullptr ? size : 0);
  module.handle->dynamicMetadata()->setFieldData(field, bytes == nullptr ? Blob(zeros) : Blob(bytes, size));
}

}  // namespace

HEARTH_BINDINGS(qcall<getTypeRef>("ModuleBuilder_GetTypeRef"), qcall<getMemberRef>("ModuleBuilder_GetMemberRef"),
                qcall<getMethodRef>("ModuleBuilder_GetMemberRefOfMethodInfo"),
                qcall<getFieldRef>("ModuleBuilder_GetMemberRefOfFieldInfo"),
                qcall<getMemberRefBySignature>("ModuleBuilder_GetMemberRefFromSignature"),
                qcall<getMemberRefBySignature>("ModuleBuilder_GetArrayMethodToken"),
                qcall<getTypeSpec>("ModuleBuilder_GetTokenFromTypeSpec"),
                qcall<getMethodSpec>("TypeBuilder_DefineMethodSpec"),
                qcall<getSignature>("TypeBuilder_GetTokenFromSig"),
                qcall<getStringLiteral>("ModuleBuilder_GetStringConstant"),
                qcall<setFieldData>("ModuleBuilder_SetFieldRVAContent"))

}  // namespace hearth::corelib
