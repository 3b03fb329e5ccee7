#include "types/type_names.h"

#include "types/assembly.h"
#include "types/core_types.h"
#include "types/field_desc.h"
#include "types/method_desc.h"
#include "types/type_desc.h"

namespace hearth {
namespace {

using metadata::SignatureReader;
using metadata::Table;
using metadata::Token;

void appendEscaped(std::string& text, std::string_view name) {
  for (const char c : name) {
    if (std::string_view(",[]&*+\\").find(c) != std::string_view::npos) text += '\\';
    text += c;
  }
}

void appendDefinition(std::string& text, const metadata::Metadata& metadata, Token token, u32 depth = 0) {
  metadata::checkSignatureDepth(depth);
  const bool isReference = metadata::tableOf(token) == Table::TypeRef;
  const Token enclosing = isReference ? metadata.typeRef(token).scope() : metadata.enclosingTypeOf(token);
  if (enclosing != 0 && metadata::tableOf(enclosing) == metadata::tableOf(token)) {
    appendDefinition(text, metadata, enclosing, depth + 1);
    text += '+';
  }
  const auto [nameSpace, name] = metadata.typeNameOf(token);
  appendEscaped(text, nameSpace);
  if (!nameSpace.empty()) text += '.';
  appendEscaped(text, name);
}

void appendRank(std::string& text, u32 rank) {
  text += '[';
  text.append(rank == 1 ? 1 : rank - 1, rank == 1 ? '*' : ',');
  text += ']';
}

void appendType(std::string& text, TypeHandle type, NameFormat format);

void appendTypes(std::string& text, Instantiation types, std::string_view separator, NameFormat format) {
  for (const TypeHandle& type : types) {
    if (&type != types.data()) text += separator;
    const bool isQualified = format.qualifyArguments && !type.isGenericParameter();
    if (isQualified) text += '[';
    appendType(text, type, {format.withNamespace, isQualified, isQualified});
    if (isQualified) text += ']';
  }
}

void appendNamedType(std::string& text, const MethodTable* type, NameFormat format) {
  if (!format.withNamespace) {
    appendEscaped(text, type->name());
    return;
  }
  appendDefinition(text, type->definition().metadata(), type->token());
  const bool isFullName = format.qualifyArguments || format.withAssembly;
  if (!type->isGeneric() || (isFullName && type->isGenericDefinition())) return;
  text += '[';
  appendTypes(text, type->instantiation(), ",", format);
  text += ']';
}

void appendType(std::string& text, TypeHandle type, NameFormat format) {
  if (const TypeHandle element = type.element())
    appendType(text, element, {format.withNamespace, format.qualifyArguments});
  switch (type.elementType()) {
    case ElementType::Var:
    case ElementType::MVar: appendEscaped(text, type.asTypeDesc()->name()); return;
    case ElementType::FnPtr:
      if (!format.withNamespace) return;
      appendType(text, type.asTypeDesc()->signature().returnType, {});
      text += '(';
      appendTypes(text, type.asTypeDesc()->signature().parameters, ", ", {});
      text += ')';
      return;
    case ElementType::Ptr: text += '*'; break;
    case ElementType::ByRef: text += '&'; break;
    case ElementType::SzArray: text += "[]"; break;
    case ElementType::Array: appendRank(text, type.asMethodTable()->rank()); break;
    default: appendNamedType(text, type.asMethodTable(), format);
  }
  if (format.withAssembly) text.append(", ").append(type.module()->assembly()->name().displayName());
}

// Prints signatures in the style of dotnet's error messages.
class SignaturePrinter {
 public:
  SignaturePrinter(std::string& text, const Module* module, metadata::Blob signature, GenericContext context = {})
      : text_(text), metadata_(module->metadata()), reader_(signature), context_(context) {}

  SignatureReader& reader() { return reader_; }
  // In the style of `typeName` instead.
  void useFullNames() { usesFullNames_ = true; }

  void printList(u32 count, char open, std::string_view separator, char close, u32 depth = 0) {
    text_ += open;
    for (u32 i = 0; i < count; ++i) {
      if (i != 0) text_ += separator;
      printType(depth);
    }
    text_ += close;
  }

  void printType(u32 depth = 0) {
    metadata::checkSignatureDepth(depth);
    reader_.consume(ElementType::Sentinel);
    reader_.skipModifiers();
    switch (const ElementType kind = reader_.readElementType()) {
      case ElementType::Class:
      case ElementType::ValueType:
        if (const Token token = reader_.readTypeToken(); metadata::tableOf(token) != Table::TypeSpec) {
          appendDefinition(text_, metadata_, token);
        }
        break;
      case ElementType::GenericInst:
        printType(depth + 1);
        printList(reader_.readCount(), usesFullNames_ ? '[' : '<', ",", usesFullNames_ ? ']' : '>', depth + 1);
        break;
      case ElementType::Var: printVariable("!", context_.typeArguments); break;
      case ElementType::MVar: printVariable("!!", context_.methodArguments); break;
      case ElementType::Ptr:
      case ElementType::ByRef:
      case ElementType::SzArray:
        printType(depth + 1);
        text_ += kind == ElementType::SzArray ? "[]" : (kind == ElementType::Ptr ? "*" : " ByRef");
        break;
      case ElementType::Array:
        printType(depth + 1);
        appendRank(text_, std::max(1U, reader_.readArrayShape()));
        break;
      case ElementType::FnPtr: {
        const u32 count = reader_.readMethodHeader().parameterCount;
        printType(depth + 1);
        printList(count, '(', ", ", ')', depth + 1);
        break;
      }
      default:
        if (const MethodTable* type = primitiveType(kind)) printHandle(type);
    }
  }

 private:
  void printHandle(TypeHandle type) {
    appendType(text_, type, {usesFullNames_ || type.isTypeDesc() || !type.asMethodTable()->isPrimitive()});
  }

  void printVariable(std::string_view prefix, Instantiation arguments) {
    const u32 index = reader_.readCompressed();
    if (index < arguments.size()) {
      printHandle(arguments[index]);
    } else {
      text_.append(prefix).append(std::to_string(index));
    }
  }

  std::string& text_;
  const metadata::Metadata& metadata_;
  SignatureReader reader_;
  GenericContext context_;
  bool usesFullNames_ = false;
};

void appendMethodName(std::string& text, const MethodDesc* method) {
  text += method->name();
  if (!method->isGeneric()) return;
  text += '[';
  appendTypes(text, method->instantiation(), ",", {});
  text += ']';
}

}  // namespace

std::string typeName(TypeHandle type, NameFormat format) {
  std::string text;
  appendType(text, type, format);
  return text;
}

std::string definitionName(const Module* module, u32 typeDefOrRef) {
  std::string text;
  appendDefinition(text, module->metadata(), typeDefOrRef);
  return text;
}

std::string methodName(const MethodDesc* method) {
  std::string text = typeName(method->owner()) + '.';
  appendMethodName(text, method);
  if (method->signatureBlob().empty()) return text;
  SignaturePrinter printer(text, method->module(), method->signatureBlob(), method->genericContext());
  const u32 count = printer.reader().readMethodHeader().parameterCount;
  printer.reader().skipType();
  printer.printList(count, '(', ", ", ')');
  return text;
}

std::string shortMethodName(const MethodDesc* method) {
  const MethodTable* owner = method->owner();
  return (owner->isArray() ? typeName(owner) : definitionName(owner->module(), owner->token()))
      .append("::")
      .append(method->name());
}

std::string describeMethod(std::string_view qualifiedName, const Module* scope, std::span<const u8> signature) {
  std::string text;
  SignaturePrinter printer(text, scope, signature);
  const u32 count = printer.reader().readMethodHeader().parameterCount;
  printer.printType();
  text.append(" ").append(qualifiedName);
  printer.printList(count, '(', ", ", ')');
  return text;
}

std::string fieldName(const FieldDesc* field) { return typeName(field->owner()).append(".").append(field->name()); }

std::string fieldTypeName(const FieldDesc* field) {
  std::string text;
  SignaturePrinter printer(text, field->module(), field->signatureBlob(), field->owner()->genericContext());
  printer.useFullNames();
  printer.reader().readFieldHeader();
  printer.printType();
  return text;
}

}  // namespace hearth
