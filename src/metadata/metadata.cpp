#include "metadata/metadata.h"

namespace hearth::metadata {
namespace {

Blob countedBytesAt(const Heap& heap, u32 offset) {
  BlobReader reader(heap.bytes());
  reader.skip(offset);
  return reader.readCountedBytes();
}

}  // namespace

TypeName TypeName::ofFullName(std::string_view fullName) {
  size_t dot = fullName.rfind('.');
  if (dot == std::string_view::npos || dot == 0) return {{}, fullName};
  if (fullName[dot - 1] == '.') --dot;
  return {fullName.substr(0, dot), fullName.substr(dot + 1)};
}

Guid Row::guidAt(size_t column) const {
  const u32 index = valueAt(column);
  if (index == 0) return {};
  return loadUnaligned<Guid>(slice(metadata_->guids_, size_t{index - 1} * sizeof(Guid), sizeof(Guid)).data());
}

Version Row::versionAt(size_t firstColumn) const {
  return loadUnaligned<Version>(data_ + layout_->offsets[firstColumn]);
}

bool Metadata::isValid(Token token) const {
  if (rowOf(token) == 0) return false;
  if (tableOf(token) == Table::UserString) return rowOf(token) < userStrings_.bytes().size();
  return static_cast<size_t>(tableOf(token)) < kTableCount && rowOf(token) <= rowCount(tableOf(token));
}

// A module without blobs may lack the heap.
Blob Metadata::blobAt(u32 offset) const { return offset == 0 ? Blob{} : countedBytesAt(blobs_, offset); }

std::u16string_view Metadata::userString(Token token) const {
  if (tableOf(token) != Table::UserString) raiseBadImage("the token of a string was expected");
  // The odd last byte only says whether the string is plain ASCII.
  const Blob bytes = countedBytesAt(userStrings_, rowOf(token));
  return {reinterpret_cast<const char16_t*>(bytes.data()), bytes.size() / sizeof(char16_t)};
}

Token Metadata::enclosingTypeOf(Token type) const {
  const Token row = rowsOwnedBy(Table::NestedClass, type).first();
  return row == 0 ? 0 : nestedClass(row).enclosing();
}

Token Metadata::findParam(Token method, u32 sequence) const {
  for (const Token candidate : paramsOf(method)) {
    if (param(candidate).sequence() == sequence) return candidate;
  }
  return 0;
}

std::optional<ClassLayoutRow> Metadata::classLayoutOf(Token type) const {
  if (const Token row = rowsOwnedBy(Table::ClassLayout, type).first()) return classLayout(row);
  return std::nullopt;
}

std::optional<u32> Metadata::fieldOffsetOf(Token field) const {
  if (const Token row = rowsOwnedBy(Table::FieldLayout, field).first()) return fieldLayout(row).offset();
  return std::nullopt;
}

std::optional<u32> Metadata::fieldRvaOf(Token field) const {
  if (const Token row = rowsOwnedBy(Table::FieldRva, field).first()) return fieldRva(row).rva();
  return std::nullopt;
}

std::optional<ImplMapRow> Metadata::implMapOf(Token method) const {
  if (const Token row = rowsOwnedBy(Table::ImplMap, method).first()) return implMap(row);
  return std::nullopt;
}

std::optional<ConstantRow> Metadata::constantOf(Token parent) const {
  if (const Token row = rowsOwnedBy(Table::Constant, parent).first()) return constant(row);
  return std::nullopt;
}

Blob Metadata::marshalOf(Token fieldOrParam) const {
  const Token row = rowsOwnedBy(Table::FieldMarshal, fieldOrParam).first();
  return row == 0 ? Blob{} : fieldMarshal(row).nativeType();
}

Token Metadata::findResource(std::string_view name) const {
  for (const Token resource : allRows(Table::ManifestResource)) {
    if (manifestResource(resource).name() == name) return resource;
  }
  return 0;
}

TypeName Metadata::typeNameOf(Token type) const {
  auto nameIn = [](auto row) { return TypeName{row.nameSpace(), row.name()}; };
  switch (tableOf(type)) {
    case Table::TypeDef: return nameIn(typeDef(type));
    case Table::TypeRef: return nameIn(typeRef(type));
    case Table::ExportedType: return nameIn(exportedType(type));
    default: raiseBadImage("the token of a named type was expected");
  }
}

// A row's name is its first string.
std::string_view Metadata::nameOf(Token token) const {
  if (static_cast<size_t>(tableOf(token)) < kTableCount) {
    const TableSchema& schema = schemaOf(tableOf(token));
    for (size_t column = 0; column < kMaxColumns; ++column) {
      if (schema.columns[column].kind == Column::Kind::String) {
        return stringAt(Row(*this, tableOf(token), token).valueAt(column));
      }
    }
  }
  raiseBadImage("a token with a name was expected");
}

Blob Metadata::signatureOf(Token token) const {
  switch (tableOf(token)) {
    case Table::Field: return field(token).signature();
    case Table::MethodDef: return methodDef(token).signature();
    case Table::MemberRef: return memberRef(token).signature();
    case Table::StandAloneSig: return standAloneSig(token).signature();
    case Table::Property: return property(token).signature();
    case Table::TypeSpec: return typeSpec(token).signature();
    case Table::MethodSpec: return methodSpec(token).instantiation();
    default: raiseBadImage("a token with a signature was expected");
  }
}

TypeName Metadata::ownerNameOf(Token methodDefOrRef) const {
  const Token type =
      tableOf(methodDefOrRef) == Table::MethodDef ? ownerOf(methodDefOrRef) : memberRef(methodDefOrRef).parent();
  return tableOf(type) == Table::TypeDef || tableOf(type) == Table::TypeRef ? typeNameOf(type) : TypeName{};
}

Token Metadata::findAttribute(Token parent, std::string_view nameSpace, std::string_view name) const {
  for (const Token attribute : customAttributesOf(parent)) {
    if (attributeTypeName(attribute) == TypeName{nameSpace, name}) return attribute;
  }
  return 0;
}

}  // namespace hearth::metadata
