#include "metadata/image_metadata.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <memory>

namespace hearth::metadata {
namespace {

constexpr u32 kRootSignature = 0x424A5342;  // "BSJB"
constexpr u8 kWideStrings = 0x01, kWideGuids = 0x02, kWideBlobs = 0x04, kExtraData = 0x40;
constexpr u8 kEmptyStringHeap[] = {0};
// The tables for which II.22 defines an order. The "sorted" bit of any other says nothing.
constexpr u64 kTablesSortedByOwner = 0x16003301FA00;

// The column that says where a run of members starts.
struct MemberListColumn {
  Table table;
  size_t column;
};

MemberListColumn memberListOf(Table members) {
  switch (members) {
    case Table::Field: return {Table::TypeDef, 4};
    case Table::MethodDef: return {Table::TypeDef, 5};
    case Table::Param: return {Table::MethodDef, 5};
    case Table::Property: return {Table::PropertyMap, 1};
    case Table::Event: return {Table::EventMap, 1};
    default: raiseBadImage("the token of a member was expected");
  }
}

std::string_view textBeforeNul(Blob bytes) {
  const std::string_view text = asText(bytes);
  return text.substr(0, text.find('\0'));
}

template <typename T, typename Build>
const T& buildOnce(std::atomic<const T*>& slot, Build build) {
  const T* published = slot.load(std::memory_order_acquire);
  if (published != nullptr) return *published;
  auto built = std::make_unique<const T>(build());
  return slot.compare_exchange_strong(published, built.get()) ? *built.release() : *published;
}

// The namespace is left out: few types share a name, and building the table then reads half as many strings.
size_t hashTypeName(std::string_view name) { return XXH3_64bits(name.data(), name.size()); }

}  // namespace

// Parallel arrays, sorted by owner.
struct ImageMetadata::OwnerIndex {
  std::vector<u32> owners;
  std::vector<Token> rows;

  TokenList find(u32 owner) const {
    const auto run = std::ranges::equal_range(owners, owner);
    return TokenList::of(rows.data() + (run.begin() - owners.begin()), static_cast<u32>(run.size()));
  }
};

ImageMetadata::ImageMetadata(Blob bytes) {
  strings_ = kEmptyStringHeap;
  readTables(readStreamHeaders(bytes));
  const Blob strings = strings_.bytes();
  if (strings.empty() || strings.back() != 0) raiseBadImage("the heap of names is not terminated");
  if (rowCount(Table::Module) == 0) raiseBadImage("the metadata describes no module");
}

ImageMetadata::~ImageMetadata() {
  for (const auto& index : ownerIndexes_) delete index.load();
  delete typeNames_.load();
}

Blob ImageMetadata::readStreamHeaders(Blob root) {
  BlobReader reader(root);
  if (reader.read<u32>() != kRootSignature) raiseBadImage("the metadata has no signature");
  reader.skip(8);  // version, reserved
  runtimeVersion_ = textBeforeNul(reader.readBytes(reader.read<u32>()));
  reader.skip(2);  // flags

  Blob tables;
  for (u16 streams = reader.read<u16>(); streams > 0; --streams) {
    const auto offset = reader.read<u32>();
    const Blob stream = slice(root, offset, reader.read<u32>());
    const std::string_view name = textBeforeNul(reader.remaining());
    reader.skip(alignUp(name.size() + 1, 4));
    if (name == "#~" || name == "#-") {
      tables = stream;
    } else if (name == "#Strings") {
      strings_ = stream;
    } else if (name == "#Blob") {
      blobs_ = stream;
    } else if (name == "#GUID") {
      guids_ = stream;
    } else if (name == "#US") {
      userStrings_ = stream;
    }
  }
  return tables;
}

void ImageMetadata::readTables(Blob stream) {
  BlobReader reader(stream);
  reader.skip(6);  // reserved, version
  const u8 heapFlags = reader.readByte();
  reader.skip(1);
  const auto presentTables = reader.read<u64>();
  sortedTables_ = reader.read<u64>() & kTablesSortedByOwner;
  if (presentTables >> kTableCount != 0) raiseBadImage("the metadata has an unknown table");
  for (size_t table = 0; table < kTableCount; ++table) {
    if ((presentTables >> table & 1) != 0) tables_[table].rowCount = reader.read<u32>();
    if (tables_[table].rowCount > kMaxRow) raiseBadImage("a table has too many rows");
  }
  if ((heapFlags & kExtraData) != 0) reader.skip(4);

  for (const Table table : {Table::FieldPtr, Table::MethodPtr, Table::ParamPtr, Table::EventPtr, Table::PropertyPtr}) {
    if (rowCount(table) != 0) raiseBadImage("the indirect member lists of edit-and-continue are not supported");
  }
  layOutColumns(tables_, {.wideStrings = (heapFlags & kWideStrings) != 0,
                          .wideGuids = (heapFlags & kWideGuids) != 0,
                          .wideBlobs = (heapFlags & kWideBlobs) != 0});
  for (TableLayout& table : tables_) table.rows = reader.readBytes(size_t{table.rowCount} * table.rowSize).data();
}

u32 ImageMetadata::cell(Table table, u32 row, size_t column) const {
  return Row(*this, table, makeToken(table, row)).valueAt(column);
}

u32 ImageMetadata::countRowsBelow(Table table, size_t column, u32 value) const {
  u32 below = 0;
  for (u32 undecided = rowCount(table); undecided > 0;) {
    const u32 half = undecided / 2;
    const bool isBelow = cell(table, below + half + 1, column) < value;
    below += isBelow ? undecided - half : 0;
    undecided = half;
  }
  return below;
}

TokenList ImageMetadata::rowsOwnedBy(Table table, Token owner) const {
  switch (table) {
    case Table::Field:
    case Table::MethodDef:
    case Table::Param: return memberRun(table, owner);
    case Table::Property:
    case Table::Event: {
      const Token map = searchOwnerColumn(memberListOf(table).table, owner).first();
      return map == 0 ? TokenList{} : memberRun(table, map);
    }
    case Table::TypeDef: return tableOf(owner) == Table::TypeDef ? ownerIndex(table).find(rowOf(owner)) : TokenList{};
    default: return searchOwnerColumn(table, owner);
  }
}

TokenList ImageMetadata::memberRun(Table members, Token holder) const {
  const auto [table, column] = memberListOf(members);
  const u32 limit = rowCount(members) + 1;
  const u32 first = Row(*this, table, holder).valueAt(column);
  const u32 end = rowOf(holder) == rowCount(table) ? limit : cell(table, rowOf(holder) + 1, column);
  // Some writers give an empty run the start 0.
  if (first == 0 || first == end) return {};
  if (first > end || end > limit) raiseBadImage("a list of members is out of range");
  return {makeToken(members, first), end - first};
}

TokenList ImageMetadata::searchOwnerColumn(Table table, Token owner) const {
  if (rowCount(table) == 0) return {};
  const size_t column = schemaOf(table).ownerColumn;
  const Column kind = schemaOf(table).columns[column];
  if (kind.kind == Column::Kind::Row && kind.table != tableOf(owner)) return {};
  const u32 key = kind.kind == Column::Kind::Coded ? encodeIndex(kind.coded, owner) : rowOf(owner);
  if (key == 0) return {};
  if ((sortedTables_ >> static_cast<size_t>(table) & 1) == 0) return ownerIndex(table).find(key);

  const u32 first = countRowsBelow(table, column, key) + 1;
  u32 end = first;
  while (end <= rowCount(table) && cell(table, end, column) == key) ++end;
  return {makeToken(table, first), end - first};
}

const ImageMetadata::OwnerIndex& ImageMetadata::ownerIndex(Table table) const {
  return buildOnce(ownerIndexes_[static_cast<size_t>(table)], [&] {
    std::vector<u64> entries;
    auto add = [&](u32 owner, Token row) { entries.push_back(u64{owner} << 32 | row); };
    if (table == Table::TypeDef) {
      for (const Token row : allRows(Table::NestedClass))
        add(rowOf(nestedClass(row).enclosing()), nestedClass(row).nested());
    } else {
      for (const Token row : allRows(table)) add(cell(table, rowOf(row), schemaOf(table).ownerColumn), row);
    }
    if (!std::ranges::is_sorted(entries)) std::ranges::sort(entries);

    OwnerIndex index;
    index.owners.reserve(entries.size());
    index.rows.reserve(entries.size());
    for (const u64 entry : entries) {
      index.owners.push_back(static_cast<u32>(entry >> 32));
      index.rows.push_back(static_cast<Token>(entry));
    }
    return index;
  });
}

Token ImageMetadata::ownerOf(Token member) const {
  const auto [table, column] = memberListOf(tableOf(member));
  if (!isValid(member)) raiseBadImage("a token is out of range");
  // Empty runs start at the same member, so the holder is the last row that starts at or before it.
  const u32 holder = countRowsBelow(table, column, rowOf(member) + 1);
  if (holder == 0) raiseBadImage("a member has no owner");
  if (table != Table::PropertyMap && table != Table::EventMap) return makeToken(table, holder);
  return makeToken(Table::TypeDef, cell(table, holder, 0) & kMaxRow);
}

ImageMetadata::TypeNameTable ImageMetadata::buildTypeNameTable() const {
  TypeNameTable slots(std::bit_ceil((size_t{rowCount(Table::TypeDef)} + rowCount(Table::ExportedType)) * 3 / 2 + 1));
  auto insert = [&](Token type, std::string_view name) {
    size_t slot = hashTypeName(name);
    while (slots[slot & (slots.size() - 1)] != 0) ++slot;
    slots[slot & (slots.size() - 1)] = type;
  };
  for (const Token type : allRows(Table::TypeDef)) {
    const TypeDefRow row = typeDef(type);
    if ((row.flags() & TypeFlags::kVisibilityMask) <= TypeFlags::kPublic) insert(type, row.name());
  }
  for (const Token type : allRows(Table::ExportedType)) {
    const ExportedTypeRow row = exportedType(type);
    if (tableOf(row.implementation()) != Table::ExportedType) insert(type, row.name());
  }
  return slots;
}

Token ImageMetadata::findType(std::string_view nameSpace, std::string_view name, Token enclosing) const {
  const TypeName wanted{nameSpace, name};
  if (enclosing != 0) {
    for (const Token nested : rowsOwnedBy(tableOf(enclosing), enclosing)) {
      if (typeNameOf(nested) == wanted) return nested;
    }
    return 0;
  }
  const TypeNameTable& slots = buildOnce(typeNames_, [this] { return buildTypeNameTable(); });
  for (size_t slot = hashTypeName(name);; ++slot) {
    const Token candidate = slots[slot & (slots.size() - 1)];
    if (candidate == 0 || typeNameOf(candidate) == wanted) return candidate;
  }
}

}  // namespace hearth::metadata
