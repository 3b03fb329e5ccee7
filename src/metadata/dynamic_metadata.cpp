#include "metadata/dynamic_metadata.h"

#include <cstdlib>

namespace hearth::metadata {

DynamicMetadata::DynamicMetadata(const AssemblyName& name, u32 hashAlgorithm) {
  runtimeVersion_ = "v4.0.30319";
  arc4random_buf(moduleId_.data(), moduleId_.size());
  guids_ = moduleId_;

  auto part = [&](size_t index) -> u32 {
    return name.version[index] == AssemblyName::kAnyVersion ? 0 : name.version[index];
  };
  const u32 flags = name.flags | (name.publicKeyOrToken.empty() ? 0 : AssemblyFlags::kPublicKey);
  addRow(Table::Assembly, {hashAlgorithm, part(0), part(1), part(2), part(3), flags, addBlob(name.publicKeyOrToken),
                           addString(name.name), addString(name.culture)});
  addRow(Table::Module, {0, addString("RefEmit_InMemoryManifestModule"), 1, 0, 0});
  addRow(Table::TypeDef, {0, addString("<Module>"), 0, 0, 1, 1});
}

void DynamicMetadata::addRow(Table table, std::initializer_list<u32> columns) {
  TableLayout& layout = tables_[static_cast<size_t>(table)];
  std::vector<u8>& rows = rows_[static_cast<size_t>(table)];
  ++layout.rowCount;
  layOutColumns(tables_, {.wideStrings = true, .wideGuids = true, .wideBlobs = true});
  const size_t start = rows.size();
  rows.resize(start + layout.rowSize);
  size_t column = 0;
  for (const u32 value : columns) {
    std::memcpy(&rows[start + layout.offsets[column]], &value, (layout.wideColumns >> column & 1) != 0 ? 4 : 2);
    ++column;
  }
  layout.rows = rows.data();
}

u32 DynamicMetadata::addString(std::string_view text) {
  const u32 offset = stringHeap_.size();
  stringHeap_.insert(stringHeap_.end(), text.begin(), text.end());
  stringHeap_.push_back(0);
  strings_ = stringHeap_;
  return offset;
}

// The length takes the four-byte form of a compressed integer, which fits any.
u32 DynamicMetadata::addBlob(Blob bytes) {
  const u32 offset = blobHeap_.size();
  const u32 length = 0xC0000000 | bytes.size();
  for (const int shift : {24, 16, 8, 0}) blobHeap_.push_back(static_cast<u8>(length >> shift));
  blobHeap_.insert(blobHeap_.end(), bytes.begin(), bytes.end());
  blobs_ = blobHeap_;
  return offset;
}

}  // namespace hearth::metadata
