#include "metadata/dynamic_metadata.h"

#include <algorithm>
#include <cstdlib>

#include "metadata/blob_writer.h"
#include "support/error.h"

namespace hearth::metadata {
namespace {

constexpr size_t kRvaColumn = 0, kImplFlagsColumn = 1, kMethodFlagsColumn = 2, kParentColumn = 3;
// Enough for any element of a span that a program lays over a field's data.
constexpr size_t kDataAlignment = 16;
constexpr u8 kEmptyEntry[] = {0};

size_t indexOf(Table table) { return static_cast<size_t>(table); }

u64 listKey(Table table, Token owner) { return u64{indexOf(table)} << 32 | owner; }

Token ownerIn(Table table, DynamicMetadata::Cells cells) { return cells.begin()[schemaOf(table).ownerColumn].number; }

[[noreturn]] void refuseToken(Token token) {
  raise(ErrorKind::Argument, "The token {:#010x} is not valid at this place of a dynamic module.", token);
}

}  // namespace

DynamicMetadata::Cell::Cell(std::string_view text) : bytes(asBlob(text)) {}

template <typename T>
void DynamicMetadata::GrowingArray<T>::append(std::span<const T> elements, std::pmr::memory_resource& memory) {
  if (elements.size() > capacity_ - size_) {
    const size_t capacity = std::max(2 * capacity_, size_ + elements.size());
    T* larger = static_cast<T*>(memory.allocate(capacity * sizeof(T), alignof(u32)));
    std::copy_n(data_, size_, larger);
    data_ = larger;
    capacity_ = capacity;
  }
  std::ranges::copy(elements, data_ + size_);
  size_ += elements.size();
}

DynamicMetadata::DynamicMetadata(const AssemblyName& name, u32 hashAlgorithm) {
  runtimeVersion_ = "v4.0.30319";
  arc4random_buf(moduleId_.data(), moduleId_.size());
  guids_ = moduleId_;
  for (GrowingHeap* heap : {&stringHeap_, &blobHeap_, &userStringHeap_}) addToHeap(*heap, kEmptyEntry);

  for (TableLayout& table : tables_) table.rowCount = kMaxRow;
  layOutColumns(tables_, {.wideStrings = true, .wideGuids = true, .wideBlobs = true});
  for (TableLayout& table : tables_) table.rowCount = 0;

  const auto part = [&](size_t index) -> u32 {
    return name.version[index] == AssemblyName::kAnyVersion ? 0 : name.version[index];
  };
  const u32 flags = name.flags | (name.publicKeyOrToken.empty() ? 0 : AssemblyFlags::kPublicKey);
  intern(Table::Assembly, {hashAlgorithm, part(0), part(1), part(2), part(3), flags, Blob(name.publicKeyOrToken),
                           asBlob(name.name), asBlob(name.culture)});
  intern(Table::Module, {0U, asBlob("RefEmit_InMemoryManifestModule"), 1U});
  append(Table::TypeDef, encode(Table::TypeDef, {0U, asBlob("<Module>")}));
  // dotnet's modules start with this literal, and programs can see the tokens of the later ones.
  internUserString(u" ");
}

TokenList DynamicMetadata::rowsOwnedBy(Table table, Token owner) const {
  const LockGuard guard(lock_);
  return listOf(table, owner);
}

Token DynamicMetadata::ownerOf(Token member) const {
  const LockGuard guard(lock_);
  const auto found = owners_.find(member);
  if (found == owners_.end()) raiseBadImage("the token of a member was expected");
  return found->second;
}

Token DynamicMetadata::findType(std::string_view nameSpace, std::string_view name, Token enclosing) const {
  const LockGuard guard(lock_);
  const auto found = typesByName_.find({enclosing, name, nameSpace});
  return found != typesByName_.end() ? found->second : 0;
}

Token DynamicMetadata::addType(TypeName name, u32 flags, Token parent, Token enclosing) {
  const LockGuard guard(lock_);
  const Token type = append(Table::TypeDef, encode(Table::TypeDef, {flags, name.name, name.nameSpace, parent}));
  if (rowOf(enclosing) == 0) {
    enclosing = 0;
  } else {
    enlist(append(Table::NestedClass, encode(Table::NestedClass, {type, enclosing})), type);
    enlist(type, enclosing);
  }
  typesByName_.try_emplace({enclosing, typeDef(type).name(), typeDef(type).nameSpace()}, type);
  return type;
}

Token DynamicMetadata::addMember(Table table, Token owner, Cells cells) {
  const LockGuard guard(lock_);
  if (!isValid(owner)) refuseToken(owner);
  const Token member = append(table, encode(table, cells));
  enlist(member, owner);
  owners_.emplace(member, owner);
  return member;
}

Token DynamicMetadata::addOwned(Table table, Cells cells) {
  const LockGuard guard(lock_);
  const Token row = append(table, encode(table, cells));
  enlist(row, ownerIn(table, cells));
  return row;
}

void DynamicMetadata::setOwned(Table table, Cells cells) {
  const LockGuard guard(lock_);
  const Values values = encode(table, cells);
  const Token row = listOf(table, ownerIn(table, cells)).first();
  if (row == 0) return enlist(append(table, values), ownerIn(table, cells));
  for (size_t column = 0; column < cells.size(); ++column) write(row, column, values[column]);
}

Token DynamicMetadata::intern(Table table, Cells cells) {
  const LockGuard guard(lock_);
  const Values values = encode(table, cells);
  Token& token = interned_[{table, values}];
  if (token == 0) token = append(table, values);
  return token;
}

// Never merged with another, since different assemblies can have the same name.
Token DynamicMetadata::addAssemblyRef(const AssemblyName& name) {
  const std::vector<u8> keyToken = name.publicKeyToken();
  const auto [major, minor, build, revision] = name.version;
  const LockGuard guard(lock_);
  return append(Table::AssemblyRef,
                encode(Table::AssemblyRef, {major, minor, build, revision, name.flags & ~AssemblyFlags::kPublicKey,
                                            Blob(keyToken), asBlob(name.name), asBlob(name.culture)}));
}

Token DynamicMetadata::internUserString(std::u16string_view text) {
  const Blob characters(reinterpret_cast<const u8*>(text.data()), text.size() * sizeof(char16_t));
  BlobWriter entry;
  entry.writeCompressed(characters.size() + 1);
  entry.writeBytes(characters);
  entry.writeByte(1);
  const LockGuard guard(lock_);
  const u32 offset = addToHeap(userStringHeap_, entry.bytes());
  if (offset > kMaxRow) raise(ErrorKind::InvalidOperation, "The string literals of a module cannot exceed 16 MB.");
  return makeToken(Table::UserString, offset);
}

void DynamicMetadata::setParent(Token type, Token parent) {
  const LockGuard guard(lock_);
  write(type, kParentColumn, encode(schemaOf(Table::TypeDef).columns[kParentColumn], parent));
}

void DynamicMetadata::changeFlags(Token token, u32 flags, u32 mask) {
  const LockGuard guard(lock_);
  changeBits(token, tableOf(token) == Table::MethodDef ? kMethodFlagsColumn : 0, flags, mask);
}

void DynamicMetadata::changeImplFlags(Token method, u32 flags, u32 mask) {
  const LockGuard guard(lock_);
  changeBits(method, kImplFlagsColumn, flags, mask);
}

void DynamicMetadata::setMethodBody(Token method, MethodBody body) {
  const LockGuard guard(lock_);
  body.il = copy(body.il);
  bodies_.push_back(std::move(body));
  write(method, kRvaColumn, static_cast<u32>(bodies_.size()));
}

void DynamicMetadata::setFieldData(Token field, Blob data) {
  u32 rva = 0;
  {
    const LockGuard guard(lock_);
    fieldData_.push_back(copy(data));
    rva = static_cast<u32>(fieldData_.size());
  }
  setOwned(Table::FieldRva, {rva, field});
  changeFlags(field, FieldFlags::kHasRva);
}

void DynamicMetadata::setImport(Token method, std::string_view library, std::string_view entryPoint, u32 flags) {
  setOwned(Table::ImplMap, {flags, method, entryPoint, intern(Table::ModuleRef, {library})});
  changeFlags(method, MethodFlags::kPInvokeImpl);
}

MethodBody DynamicMetadata::methodBody(u32 rva) const {
  const LockGuard guard(lock_);
  return bodies_.at(rva - 1);
}

u8* DynamicMetadata::fieldData(u32 rva, size_t size) const {
  const LockGuard guard(lock_);
  const std::span<u8> data = fieldData_.at(rva - 1);
  if (size > data.size()) raiseBadImage("a field is larger than its data");
  return data.data();
}

void DynamicMetadata::markComplete(Token type) {
  const LockGuard guard(lock_);
  completeTypes_.insert(type);
}

bool DynamicMetadata::isComplete(Token type) const {
  const LockGuard guard(lock_);
  return completeTypes_.contains(type);
}

u32 DynamicMetadata::addToHeap(GrowingHeap& heap, Blob entry) {
  if (const auto known = heap.offsets.find(asText(entry)); known != heap.offsets.end()) return known->second;
  const size_t offset = heap.bytes.view().size();
  if (offset > UINT32_MAX) raise(ErrorKind::InvalidOperation, "A heap of a module cannot exceed 4 GB.");
  heap.bytes.append(entry, memory_);
  heap.published = heap.bytes.view();
  heap.offsets.emplace(asText(heap.bytes.view().subspan(offset)), offset);
  return static_cast<u32>(offset);
}

u32 DynamicMetadata::encode(Column column, const Cell& cell) {
  BlobWriter entry;
  switch (column.kind) {
    case Column::Kind::String:
      entry.writeBytes(cell.bytes);
      entry.writeByte(0);
      return addToHeap(stringHeap_, entry.bytes());
    case Column::Kind::Blob: entry.writeCountedBytes(cell.bytes); return addToHeap(blobHeap_, entry.bytes());
    case Column::Kind::Row:
      if (tableOf(cell.number) != column.table) refuseToken(cell.number);
      return rowOf(cell.number);
    case Column::Kind::Coded: {
      const u32 index = encodeIndex(column.coded, cell.number);
      if (index == 0 && rowOf(cell.number) != 0) refuseToken(cell.number);
      return index;
    }
    default: return cell.number;
  }
}

// Trailing columns that have no cell are zero.
DynamicMetadata::Values DynamicMetadata::encode(Table table, Cells cells) {
  Values values{};
  for (size_t column = 0; column < cells.size(); ++column) {
    values[column] = encode(schemaOf(table).columns[column], cells.begin()[column]);
  }
  return values;
}

Token DynamicMetadata::append(Table table, const Values& values) {
  TableLayout& layout = tables_[indexOf(table)];
  if (layout.rowCount == kMaxRow) {
    raise(ErrorKind::InvalidOperation, "A table of a module cannot have more than {} rows.", kMaxRow);
  }
  // A narrow value spills zeros, which the next column overwrites.
  std::array<u8, sizeof(Values) + sizeof(u32)> row{};
  for (size_t column = 0; column < kMaxColumns && schemaOf(table).columns[column].kind != Column::Kind::None;
       ++column) {
    std::memcpy(&row[layout.offsets[column]], &values[column], sizeof(u32));
  }
  GrowingArray<u8>& rows = rows_[indexOf(table)];
  rows.append(std::span(row).first(layout.rowSize), memory_);
  layout.rows = rows.view().data();
  return makeToken(table, ++layout.rowCount);
}

void DynamicMetadata::write(Token token, size_t column, u32 value) {
  if (tableOf(token) == Table::UserString || !isValid(token)) refuseToken(token);
  const TableLayout& layout = tables_[indexOf(tableOf(token))];
  u8* row = rows_[indexOf(tableOf(token))].view().data() + size_t{rowOf(token) - 1} * layout.rowSize;
  std::memcpy(row + layout.offsets[column], &value, (layout.wideColumns >> column & 1) != 0 ? 4 : 2);
}

void DynamicMetadata::changeBits(Token token, size_t column, u32 bits, u32 mask) {
  write(token, column, (Row(*this, tableOf(token), token).valueAt(column) & ~mask) | bits);
}

void DynamicMetadata::enlist(Token row, Token owner) {
  lists_[listKey(tableOf(row), owner)].append({&row, 1}, memory_);
}

TokenList DynamicMetadata::listOf(Table table, Token owner) const {
  const auto found = lists_.find(listKey(table, owner));
  if (found == lists_.end()) return {};
  const std::span<const Token> rows = found->second.view();
  return TokenList::of(rows.data(), static_cast<u32>(rows.size()));
}

std::span<u8> DynamicMetadata::copy(Blob bytes) {
  const std::span<u8> result(static_cast<u8*>(memory_.allocate(bytes.size(), kDataAlignment)), bytes.size());
  std::ranges::copy(bytes, result.begin());
  return result;
}

}  // namespace hearth::metadata
