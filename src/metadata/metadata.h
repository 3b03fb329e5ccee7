// A module's tables and heaps, read in place.
//
// A row is a view that decodes a column when it is asked: `metadata.typeDef(token).name()`. Tokens, heap offsets and
// lists are checked at each use, and a bad one raises BadImageFormat. Strings are followed by a NUL; they and blobs
// stay valid as long as the module. All of it is thread-safe.
//
// Reading a row is the same for every module. Finding rows is virtual: an image keeps its tables sorted, whereas a
// module that grows appends rows in any order and must keep lists.
#pragma once

#include <optional>
#include <string_view>

#include "metadata/blob_reader.h"
#include "metadata/flags.h"
#include "metadata/rows.h"
#include "metadata/schema.h"
#include "metadata/signature.h"
#include "metadata/token.h"

namespace hearth::metadata {

// A heap that may be replaced by a longer copy while it is read.
class Heap {
 public:
  Blob bytes() const {
    const size_t size = size_.load(std::memory_order_acquire);
    return {data_.load(std::memory_order_acquire), size};
  }
  Heap& operator=(Blob bytes) {
    data_.store(bytes.data(), std::memory_order_release);
    size_.store(bytes.size(), std::memory_order_release);
    return *this;
  }

 private:
  std::atomic<const u8*> data_ = nullptr;
  std::atomic<size_t> size_ = 0;
};

class Metadata {
 public:
  virtual ~Metadata() = default;
  Metadata(const Metadata&) = delete;
  Metadata& operator=(const Metadata&) = delete;

  u32 rowCount(Table table) const { return tables_[static_cast<size_t>(table)].rowCount; }
  TokenList allRows(Table table) const { return {makeToken(table, 1), rowCount(table)}; }
  // Whether `token` names a row or a string literal.
  bool isValid(Token token) const;

  ModuleRow module() const { return {Row(*this, Table::Module, kModuleToken)}; }
  TypeRefRow typeRef(Token token) const { return {Row(*this, Table::TypeRef, token)}; }
  TypeDefRow typeDef(Token token) const { return {Row(*this, Table::TypeDef, token)}; }
  FieldRow field(Token token) const { return {Row(*this, Table::Field, token)}; }
  MethodDefRow methodDef(Token token) const { return {Row(*this, Table::MethodDef, token)}; }
  ParamRow param(Token token) const { return {Row(*this, Table::Param, token)}; }
  InterfaceImplRow interfaceImpl(Token token) const { return {Row(*this, Table::InterfaceImpl, token)}; }
  MemberRefRow memberRef(Token token) const { return {Row(*this, Table::MemberRef, token)}; }
  ConstantRow constant(Token token) const { return {Row(*this, Table::Constant, token)}; }
  CustomAttributeRow customAttribute(Token token) const { return {Row(*this, Table::CustomAttribute, token)}; }
  FieldMarshalRow fieldMarshal(Token token) const { return {Row(*this, Table::FieldMarshal, token)}; }
  ClassLayoutRow classLayout(Token token) const { return {Row(*this, Table::ClassLayout, token)}; }
  FieldLayoutRow fieldLayout(Token token) const { return {Row(*this, Table::FieldLayout, token)}; }
  StandAloneSigRow standAloneSig(Token token) const { return {Row(*this, Table::StandAloneSig, token)}; }
  EventRow event(Token token) const { return {Row(*this, Table::Event, token)}; }
  PropertyRow property(Token token) const { return {Row(*this, Table::Property, token)}; }
  MethodSemanticsRow methodSemantics(Token token) const { return {Row(*this, Table::MethodSemantics, token)}; }
  MethodImplRow methodImpl(Token token) const { return {Row(*this, Table::MethodImpl, token)}; }
  ModuleRefRow moduleRef(Token token) const { return {Row(*this, Table::ModuleRef, token)}; }
  TypeSpecRow typeSpec(Token token) const { return {Row(*this, Table::TypeSpec, token)}; }
  ImplMapRow implMap(Token token) const { return {Row(*this, Table::ImplMap, token)}; }
  FieldRvaRow fieldRva(Token token) const { return {Row(*this, Table::FieldRva, token)}; }
  AssemblyRow assembly() const { return {Row(*this, Table::Assembly, kAssemblyToken)}; }
  AssemblyRefRow assemblyRef(Token token) const { return {Row(*this, Table::AssemblyRef, token)}; }
  FileRow file(Token token) const { return {Row(*this, Table::File, token)}; }
  ExportedTypeRow exportedType(Token token) const { return {Row(*this, Table::ExportedType, token)}; }
  ManifestResourceRow manifestResource(Token token) const { return {Row(*this, Table::ManifestResource, token)}; }
  NestedClassRow nestedClass(Token token) const { return {Row(*this, Table::NestedClass, token)}; }
  GenericParamRow genericParam(Token token) const { return {Row(*this, Table::GenericParam, token)}; }
  MethodSpecRow methodSpec(Token token) const { return {Row(*this, Table::MethodSpec, token)}; }
  GenericParamConstraintRow genericParamConstraint(Token token) const {
    return {Row(*this, Table::GenericParamConstraint, token)};
  }

  // The characters of a literal. They may lie at an odd address.
  std::u16string_view userString(Token token) const;
  // The version of the runtime that the module was built for, such as "v4.0.30319".
  std::string_view runtimeVersion() const { return runtimeVersion_; }

  // The rows of `table` that belong to `owner`, in the order of the table. The look-ups below give it plainer names.
  virtual TokenList rowsOwnedBy(Table table, Token owner) const = 0;
  // The TypeDef of a Field, MethodDef, Event or Property, or the MethodDef of a Param.
  virtual Token ownerOf(Token member) const = 0;
  // The TypeDef or ExportedType of that name, or 0. `enclosing` is what this returned for the enclosing type.
  virtual Token findType(std::string_view nameSpace, std::string_view name, Token enclosing = 0) const = 0;

  TokenList fieldsOf(Token type) const { return rowsOwnedBy(Table::Field, type); }
  TokenList methodsOf(Token type) const { return rowsOwnedBy(Table::MethodDef, type); }
  TokenList propertiesOf(Token type) const { return rowsOwnedBy(Table::Property, type); }
  TokenList eventsOf(Token type) const { return rowsOwnedBy(Table::Event, type); }
  TokenList nestedTypesOf(Token type) const { return rowsOwnedBy(Table::TypeDef, type); }
  TokenList interfaceImplsOf(Token type) const { return rowsOwnedBy(Table::InterfaceImpl, type); }
  TokenList methodImplsOf(Token type) const { return rowsOwnedBy(Table::MethodImpl, type); }
  TokenList paramsOf(Token method) const { return rowsOwnedBy(Table::Param, method); }
  TokenList genericParamsOf(Token typeOrMethod) const { return rowsOwnedBy(Table::GenericParam, typeOrMethod); }
  TokenList constraintsOf(Token genericParam) const { return rowsOwnedBy(Table::GenericParamConstraint, genericParam); }
  TokenList semanticsOf(Token propertyOrEvent) const { return rowsOwnedBy(Table::MethodSemantics, propertyOrEvent); }
  TokenList customAttributesOf(Token parent) const { return rowsOwnedBy(Table::CustomAttribute, parent); }

  // 0 for a type that is not nested.
  Token enclosingTypeOf(Token type) const;
  // The Param at a position, where 0 is the return value, or 0 if it has no row.
  Token findParam(Token method, u32 sequence) const;
  std::optional<ClassLayoutRow> classLayoutOf(Token type) const;
  std::optional<u32> fieldOffsetOf(Token field) const;
  std::optional<u32> fieldRvaOf(Token field) const;
  std::optional<ImplMapRow> implMapOf(Token method) const;
  std::optional<ConstantRow> constantOf(Token parent) const;
  // The descriptor of [MarshalAs], or an empty blob.
  Blob marshalOf(Token fieldOrParam) const;
  // A ManifestResource, or 0.
  Token findResource(std::string_view name) const;

  // Of a TypeDef, TypeRef or ExportedType.
  TypeName typeNameOf(Token type) const;
  // Of any row that has one.
  std::string_view nameOf(Token token) const;
  Blob signatureOf(Token token) const;

  // Attributes are matched by name, so nothing is loaded. `findAttribute` returns a CustomAttribute, or 0.
  Token findAttribute(Token parent, std::string_view nameSpace, std::string_view name) const;
  bool hasAttribute(Token parent, std::string_view nameSpace, std::string_view name) const {
    return findAttribute(parent, nameSpace, name) != 0;
  }
  // These are empty for a generic instantiation.
  TypeName attributeTypeName(Token attribute) const { return ownerNameOf(customAttribute(attribute).constructor()); }
  TypeName ownerNameOf(Token methodDefOrRef) const;

  std::string_view stringAt(u32 offset) const {
    const Blob strings = strings_.bytes();
    if (offset >= strings.size()) raiseBadImage("a name is out of range");
    return reinterpret_cast<const char*>(strings.data() + offset);
  }
  Blob blobAt(u32 offset) const;

 protected:
  Metadata() = default;

  TableLayouts tables_;
  Heap strings_;  // ends with a NUL
  Heap blobs_;
  Blob guids_;
  Heap userStrings_;
  std::string_view runtimeVersion_;

 private:
  friend class Row;
};

inline Row::Row(const Metadata& metadata, Table table, Token token)
    : metadata_(&metadata), layout_(&metadata.tables_[static_cast<size_t>(table)]) {
  const u32 index = token - makeToken(table, 1);
  if (index >= layout_->rowCount) raiseBadImage("a token is out of range");
  data_ = layout_->rows + size_t{index} * layout_->rowSize;
}

inline std::string_view Row::stringAt(size_t column) const { return metadata_->stringAt(valueAt(column)); }
inline Blob Row::blobAt(size_t column) const { return metadata_->blobAt(valueAt(column)); }

}  // namespace hearth::metadata
