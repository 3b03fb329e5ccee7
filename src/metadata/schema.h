// How the tables are laid out: ECMA-335 II.22 and II.24.2.6.
#pragma once

#include <array>
#include <atomic>

#include "metadata/token.h"

namespace hearth::metadata {

// A column that may refer to one of several tables, told apart by its low bits.
enum class CodedIndex : u8 {
  TypeDefOrRef,
  HasConstant,
  HasCustomAttribute,
  HasFieldMarshal,
  HasDeclSecurity,
  MemberRefParent,
  HasSemantics,
  MethodDefOrRef,
  MemberForwarded,
  Implementation,
  CustomAttributeType,
  ResolutionScope,
  TypeOrMethodDef,
};

// 0 for a missing reference. Raises BadImageFormat.
Token decodeIndex(CodedIndex kind, u32 value);
// 0 if such a column cannot refer to `token`.
u32 encodeIndex(CodedIndex kind, Token token);

struct Column {
  enum class Kind : u8 { None, U16, U32, String, Guid, Blob, Row, Coded };

  Kind kind = Kind::None;
  Table table{};       // of a Row
  CodedIndex coded{};  // of a Coded
};

inline constexpr size_t kMaxColumns = 9;

struct TableSchema {
  std::array<Column, kMaxColumns> columns;
  u8 ownerColumn = 0;  // what `Metadata::rowsOwnedBy` searches
};

const TableSchema& schemaOf(Table table);

// Where a table's rows are. The width of a column depends on the size of what it refers to. A table may grow while
// it is read, so readers take the count first.
struct TableLayout {
  std::atomic<const u8*> rows = nullptr;
  std::atomic<u32> rowCount = 0;
  u8 rowSize = 0;
  u16 wideColumns = 0;  // a bit for each column of four bytes; the others have two
  std::array<u8, kMaxColumns> offsets{};
};

using TableLayouts = std::array<TableLayout, kTableCount>;

struct HeapIndexWidths {
  bool wideStrings;
  bool wideGuids;
  bool wideBlobs;
};

// Derives the sizes of rows and columns from the row counts.
void layOutColumns(TableLayouts& tables, HeapIndexWidths heaps);

}  // namespace hearth::metadata
