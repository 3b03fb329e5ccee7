// System.Reflection.Emit.RuntimeTypeBuilder: each call writes rows of a dynamic module, and the last loads the type.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "metadata/attribute_reader.h"
#include "metadata/dynamic_metadata.h"
#include "metadata/pseudo_attributes.h"
#include "runtime/reflection_objects.h"
#include "support/error.h"
#include "support/text.h"
#include "types/module.h"

namespace hearth::corelib {
namespace {

using metadata::Blob;
using metadata::FieldFlags;
using metadata::MethodFlags;
using metadata::Table;
using metadata::Token;

// The flags that follow from other rows or from the name, whatever the program asks for.
constexpr u32 kDerivedTypeFlags = 0x40800, kDerivedMethodFlags = 0xD000, kDerivedFieldFlags = 0x9500,
              kDerivedParamFlags = 0xF000, kDerivedPropertyFlags = 0xF400, kDerivedEventFlags = 0x400;

metadata::DynamicMetadata& tablesOf(QCallModule module) { return *module.handle->dynamicMetadata(); }

// The UTF-8 of a name, which may be null.
class Name {
 public:
  explicit Name(const char16_t* text) : text_(text == nullptr ? std::string() : toUtf8(text)) {}

  std::string_view view() const { return text_; }

 private:
  std::string text_;
};

// The list may be null, and ends with a nil token.
std::span<const Token> terminatedList(const Token* tokens) {
  size_t count = 0;
  while (tokens != nullptr && metadata::rowOf(tokens[count]) != 0) ++count;
  return {tokens, count};
}

void addInterface(QCallModule module, Token type, Token interface) {
  for (const Token row : tablesOf(module).interfaceImplsOf(type)) {
    if (tablesOf(module).interfaceImpl(row).interfaceType() == interface) return;
  }
  tablesOf(module).addOwned(Table::InterfaceImpl, {type, interface});
}

Token defineType(QCallModule module, const char16_t* fullName, Token parent, u32 flags, Token enclosing,
                 const Token* interfaces) {
  const Token type = tablesOf(module).addType(metadata::TypeName::ofFullName(Name(fullName).view()),
                                              flags & ~kDerivedTypeFlags, parent, enclosing);
  for (const Token interface : terminatedList(interfaces)) addInterface(module, type, interface);
  return type;
}

void setParent(QCallModule module, Token type, Token parent) { tablesOf(module).setParent(type, parent); }

void setLayout(QCallModule module, Token type, u32 packing, u32 size) {
  tablesOf(module).setOwned(Table::ClassLayout, {packing, size, type});
}

Token defineGenericParameter(QCallModule module, const char16_t* name, Token owner, u32 flags, u32 position,
                             const Token* constraints) {
  const Token parameter = tablesOf(module).addOwned(Table::GenericParam, {position, flags, owner, Name(name).view()});
  for (const Token constraint : terminatedList(constraints)) {
    tablesOf(module).addOwned(Table::GenericParamConstraint, {parameter, constraint});
  }
  return parameter;
}

// A global member comes with a nil type.
Token orGlobal(Token type) { return metadata::rowOf(type) == 0 ? metadata::kGlobalTypeToken : type; }

Token defineField(QCallModule module, Token type, const char16_t* text, const u8* signature, u32 size, u32 flags) {
  const Name name(text);
  flags &= ~kDerivedFieldFlags;
  if (name.view() == "value__") flags |= FieldFlags::kSpecialName | FieldFlags::kRuntimeSpecialName;
  return tablesOf(module).addMember(Table::Field, orGlobal(type), {flags, name.view(), Blob(signature, size)});
}

void setFieldOffset(QCallModule module, Token field, u32 offset) {
  tablesOf(module).setOwned(Table::FieldLayout, {offset, field});
}

Token defineMethod(QCallModule module, Token type, const char16_t* text, const u8* signature, u32 size, u32 flags) {
  const Name name(text);
  flags &= ~kDerivedMethodFlags;
  if (name.view() == ".ctor" || name.view() == ".cctor") {
    flags |= MethodFlags::kSpecialName | MethodFlags::kRuntimeSpecialName;
  }
  return tablesOf(module).addMember(Table::MethodDef, orGlobal(type),
                                    {0U, 0U, flags, name.view(), Blob(signature, size)});
}

Token defineParameter(QCallModule module, Token method, u32 position, u32 flags, const char16_t* name) {
  return tablesOf(module).addMember(Table::Param, method, {flags & ~kDerivedParamFlags, position, Name(name).view()});
}

void setImplFlags(QCallModule module, Token method, u32 flags) { tablesOf(module).changeImplFlags(method, flags, ~0U); }

void setImport(QCallModule module, const char16_t* library, const char16_t* entryPoint, Token method, u32 flags) {
  tablesOf(module).setImport(method, Name(library).view(), Name(entryPoint).view(), flags);
}

void defineOverride(QCallModule module, Token type, Token body, Token declaration) {
  tablesOf(module).addOwned(Table::MethodImpl, {type, body, declaration});
}

// System.Reflection.Emit.ExceptionHandler
struct Handler {
  Token catchType;
  u32 tryStart;
  u32 tryEnd;
  u32 filterStart;
  u32 handlerStart;
  u32 handlerEnd;
  metadata::ExceptionClause::Kind kind;
};

// Tokens never move, so the places where the IL has them are of no interest.
void setBody(QCallModule module, Token method, Bool32 initLocals, const u8* il, u32 ilSize, const u8* locals,
             u32 localsSize, u32 maxStack, const Handler* handlers, u32 handlerCount, const u32* /*tokenOffsets*/,
             u32 /*tokenCount*/) {
  using Kind = metadata::ExceptionClause::Kind;
  if (ilSize == 0) return;
  metadata::MethodBody body{.il = {il, ilSize}, .maxStack = maxStack, .initLocals = initLocals, .clauses = {}};
  // A method that declares no locals comes with two zero bytes.
  if (localsSize != 0 && locals[0] != 0) {
    body.localsSignature = tablesOf(module).intern(Table::StandAloneSig, {Blob(locals, localsSize)});
  }
  for (const Handler& handler : std::span(handlers, handlerCount)) {
    body.clauses.push_back({handler.kind, handler.tryStart, handler.tryEnd - handler.tryStart, handler.handlerStart,
                            handler.handlerEnd - handler.handlerStart,
                            handler.kind == Kind::Filter ? handler.filterStart : handler.catchType});
  }
  tablesOf(module).setMethodBody(method, std::move(body));
}

Token defineProperty(QCallModule module, Token type, const char16_t* name, u32 flags, const u8* signature, u32 size) {
  return tablesOf(module).addMember(Table::Property, type,
                                    {flags & ~kDerivedPropertyFlags, Name(name).view(), Blob(signature, size)});
}

Token defineEvent(QCallModule module, Token type, const char16_t* name, u32 flags, Token handlerType) {
  return tablesOf(module).addMember(Table::Event, type, {flags & ~kDerivedEventFlags, Name(name).view(), handlerType});
}

void defineAccessor(QCallModule module, Token association, u32 semantics, Token method) {
  tablesOf(module).addOwned(Table::MethodSemantics, {semantics, method, association});
}

// `value` points to a primitive or to characters with a NUL after them. It is null for the null reference.
void setConstant(QCallModule module, Token target, u32 type, const u8* value) {
  static constexpr u8 kNullReference[4] = {};
  Blob bytes(value, metadata::primitiveSize(static_cast<metadata::ArgumentKind>(type)));
  if (value == nullptr) {
    type = static_cast<u32>(ElementType::Class);
    bytes = kNullReference;
  } else if (type == static_cast<u32>(ElementType::String)) {
    bytes = {value, std::u16string_view(reinterpret_cast<const char16_t*>(value)).size() * sizeof(char16_t)};
  } else if (bytes.empty()) {
    raise(ErrorKind::Argument, "A constant must be a number, a character, a Boolean, a string or null.");
  }
  tablesOf(module).setOwned(Table::Constant, {type, target, bytes});
  // Properties have the flag where parameters do.
  const bool isField = metadata::tableOf(target) == Table::Field;
  tablesOf(module).changeFlags(target, isField ? FieldFlags::kHasDefault : metadata::ParamFlags::kHasDefault);
}

void defineAttribute(QCallModule module, Token target, Token constructor, const u8* value, u32 size) {
  metadata::addAttribute(tablesOf(module), target, constructor, {value, size});
}

void createType(QCallModule module, Token type, ObjectHandleOnStack result) {
  type = orGlobal(type);
  tablesOf(module).markComplete(type);
  const TypeHandle loaded = module.handle->resolveType(type);
  if (type != metadata::kGlobalTypeToken) result.set(typeObject(loaded));
}

}  // namespace

HEARTH_BINDINGS(qcall<defineType>("TypeBuilder_DefineType"), qcall<setParent>("TypeBuilder_SetParentType"),
                qcall<addInterface>("TypeBuilder_AddInterfaceImpl"), qcall<setLayout>("TypeBuilder_SetClassLayout"),
                qcall<defineGenericParameter>("TypeBuilder_DefineGenericParam"),
                qcall<defineField>("TypeBuilder_DefineField"),
                qcall<setFieldOffset>("TypeBuilder_SetFieldLayoutOffset"),
                qcall<defineMethod>("TypeBuilder_DefineMethod"), qcall<defineParameter>("TypeBuilder_SetParamInfo"),
                qcall<setImplFlags>("TypeBuilder_SetMethodImpl"), qcall<setImport>("TypeBuilder_SetPInvokeData"),
                qcall<defineOverride>("TypeBuilder_DefineMethodImpl"), qcall<setBody>("TypeBuilder_SetMethodIL"),
                qcall<defineProperty>("TypeBuilder_DefineProperty"), qcall<defineEvent>("TypeBuilder_DefineEvent"),
                qcall<defineAccessor>("TypeBuilder_DefineMethodSemantics"),
                qcall<setConstant>("TypeBuilder_SetConstantValue"),
                qcall<defineAttribute>("TypeBuilder_DefineCustomAttribute"),
                qcall<createType>("TypeBuilder_TermCreateClass"))

}  // namespace hearth::corelib
