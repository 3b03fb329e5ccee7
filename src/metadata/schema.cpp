#include "metadata/schema.h"

#include <algorithm>
#include <bit>
#include <span>

#include "metadata/blob_reader.h"

namespace hearth::metadata {
namespace {

using enum Table;

// The tables that a coded index can refer to, by tag.
class Choices {
 public:
  static constexpr auto kUnused = static_cast<Table>(0xFF);

  constexpr Choices(std::initializer_list<Table> tables)
      : count_(static_cast<u8>(tables.size())), tagBits_(static_cast<u8>(std::bit_width(tables.size() - 1))) {
    std::ranges::copy(tables, tables_.begin());
  }

  std::span<const Table> tables() const { return {tables_.data(), count_}; }
  u32 tagBits() const { return tagBits_; }

 private:
  std::array<Table, 22> tables_{};
  u8 count_;
  u8 tagBits_;
};

// In the order of CodedIndex.
constexpr Choices kChoices[] = {
    {TypeDef, TypeRef, TypeSpec},
    {Field, Param, Property},
    {MethodDef,        Field,        TypeRef,
     TypeDef,          Param,        InterfaceImpl,
     MemberRef,        Module,       DeclSecurity,
     Property,         Event,        StandAloneSig,
     ModuleRef,        TypeSpec,     Assembly,
     AssemblyRef,      File,         ExportedType,
     ManifestResource, GenericParam, GenericParamConstraint,
     MethodSpec},
    {Field, Param},
    {TypeDef, MethodDef, Assembly},
    {TypeDef, TypeRef, ModuleRef, MethodDef, TypeSpec},
    {Event, Property},
    {MethodDef, MemberRef},
    {Field, MethodDef},
    {File, AssemblyRef, ExportedType},
    {Choices::kUnused, Choices::kUnused, MethodDef, MemberRef, Choices::kUnused},
    {Module, ModuleRef, AssemblyRef, TypeRef},
    {TypeDef, MethodDef},
};

const Choices& choicesOf(CodedIndex kind) { return kChoices[static_cast<size_t>(kind)]; }

constexpr Column kU16{Column::Kind::U16};
constexpr Column kU32{Column::Kind::U32};
constexpr Column kString{Column::Kind::String};
constexpr Column kGuid{Column::Kind::Guid};
constexpr Column kBlob{Column::Kind::Blob};
constexpr Column to(Table table) { return {Column::Kind::Row, table}; }
constexpr Column to(CodedIndex kind) { return {Column::Kind::Coded, {}, kind}; }

constexpr std::array<TableSchema, kTableCount> kSchemas = [] {
  using enum CodedIndex;
  std::array<TableSchema, kTableCount> schemas{};
  auto define = [&](Table table, std::array<Column, kMaxColumns> columns, u8 ownerColumn = 0) {
    schemas[static_cast<size_t>(table)] = {columns, ownerColumn};
  };
  define(Module, {kU16, kString, kGuid, kGuid, kGuid});
  define(TypeRef, {to(ResolutionScope), kString, kString});
  define(TypeDef, {kU32, kString, kString, to(TypeDefOrRef), to(Field), to(MethodDef)});
  define(FieldPtr, {to(Field)});
  define(Field, {kU16, kString, kBlob});
  define(MethodPtr, {to(MethodDef)});
  define(MethodDef, {kU32, kU16, kU16, kString, kBlob, to(Param)});
  define(ParamPtr, {to(Param)});
  define(Param, {kU16, kU16, kString});
  define(InterfaceImpl, {to(TypeDef), to(TypeDefOrRef)});
  define(MemberRef, {to(MemberRefParent), kString, kBlob});
  define(Constant, {kU16, to(HasConstant), kBlob}, 1);
  define(CustomAttribute, {to(HasCustomAttribute), to(CustomAttributeType), kBlob});
  define(FieldMarshal, {to(HasFieldMarshal), kBlob});
  define(DeclSecurity, {kU16, to(HasDeclSecurity), kBlob}, 1);
  define(ClassLayout, {kU16, kU32, to(TypeDef)}, 2);
  define(FieldLayout, {kU32, to(Field)}, 1);
  define(StandAloneSig, {kBlob});
  define(EventMap, {to(TypeDef), to(Event)});
  define(EventPtr, {to(Event)});
  define(Event, {kU16, kString, to(TypeDefOrRef)});
  define(PropertyMap, {to(TypeDef), to(Property)});
  define(PropertyPtr, {to(Property)});
  define(Property, {kU16, kString, kBlob});
  define(MethodSemantics, {kU16, to(MethodDef), to(HasSemantics)}, 2);
  define(MethodImpl, {to(TypeDef), to(MethodDefOrRef), to(MethodDefOrRef)});
  define(ModuleRef, {kString});
  define(TypeSpec, {kBlob});
  define(ImplMap, {kU16, to(MemberForwarded), kString, to(ModuleRef)}, 1);
  define(FieldRva, {kU32, to(Field)}, 1);
  define(EncLog, {kU32, kU32});
  define(EncMap, {kU32});
  define(Assembly, {kU32, kU16, kU16, kU16, kU16, kU32, kBlob, kString, kString});
  define(AssemblyProcessor, {kU32});
  define(AssemblyOs, {kU32, kU32, kU32});
  define(AssemblyRef, {kU16, kU16, kU16, kU16, kU32, kBlob, kString, kString, kBlob});
  define(AssemblyRefProcessor, {kU32, to(AssemblyRef)}, 1);
  define(AssemblyRefOs, {kU32, kU32, kU32, to(AssemblyRef)}, 3);
  define(File, {kU32, kString, kBlob});
  define(ExportedType, {kU32, kU32, kString, kString, to(Implementation)}, 4);
  define(ManifestResource, {kU32, kU32, kString, to(Implementation)}, 3);
  define(NestedClass, {to(TypeDef), to(TypeDef)});
  define(GenericParam, {kU16, kU16, to(TypeOrMethodDef), kString}, 2);
  define(MethodSpec, {to(MethodDefOrRef), kBlob});
  define(GenericParamConstraint, {to(GenericParam), to(TypeDefOrRef)});
  return schemas;
}();

bool isWide(Column column, const TableLayouts& tables, HeapIndexWidths heaps) {
  auto overflows = [&](Table table, u32 tagBits) {
    return table != Choices::kUnused && tables[static_cast<size_t>(table)].rowCount >= (0x10000U >> tagBits);
  };
  switch (column.kind) {
    case Column::Kind::None:
    case Column::Kind::U16: return false;
    case Column::Kind::U32: return true;
    case Column::Kind::String: return heaps.wideStrings;
    case Column::Kind::Guid: return heaps.wideGuids;
    case Column::Kind::Blob: return heaps.wideBlobs;
    case Column::Kind::Row: return overflows(column.table, 0);
    case Column::Kind::Coded: break;
  }
  const Choices& choices = choicesOf(column.coded);
  return std::ranges::any_of(choices.tables(), [&](Table table) { return overflows(table, choices.tagBits()); });
}

}  // namespace

Token decodeIndex(CodedIndex kind, u32 value) {
  const Choices& choices = choicesOf(kind);
  const u32 row = value >> choices.tagBits();
  if (row == 0) return 0;
  const u32 tag = value & ((1U << choices.tagBits()) - 1);
  if (row > kMaxRow || tag >= choices.tables().size() || choices.tables()[tag] == Choices::kUnused) {
    raiseBadImage("a reference to a table is malformed");
  }
  return makeToken(choices.tables()[tag], row);
}

u32 encodeIndex(CodedIndex kind, Token token) {
  const Choices& choices = choicesOf(kind);
  const std::span<const Table> tables = choices.tables();
  const auto match = std::ranges::find(tables, tableOf(token));
  if (match == tables.end() || *match == Choices::kUnused || rowOf(token) == 0) return 0;
  return rowOf(token) << choices.tagBits() | static_cast<u32>(match - tables.begin());
}

const TableSchema& schemaOf(Table table) { return kSchemas[static_cast<size_t>(table)]; }

void layOutColumns(TableLayouts& tables, HeapIndexWidths heaps) {
  for (size_t table = 0; table < kTableCount; ++table) {
    TableLayout& layout = tables[table];
    layout.rowSize = 0;
    layout.wideColumns = 0;
    if (layout.rowCount == 0) continue;
    const auto& columns = kSchemas[table].columns;
    for (size_t column = 0; column < kMaxColumns && columns[column].kind != Column::Kind::None; ++column) {
      const bool wide = isWide(columns[column], tables, heaps);
      layout.offsets[column] = layout.rowSize;
      layout.wideColumns |= static_cast<u16>(wide) << column;
      layout.rowSize += wide ? 4 : 2;
    }
  }
}

}  // namespace hearth::metadata
