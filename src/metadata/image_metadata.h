// The metadata of a PE image (ECMA-335 II.24).
//
// An owner's rows are found in one of three ways. Members are a run that starts where the owner's row says, and ends
// where the next owner's begins. A table that the image declares sorted is searched in place. Anything else goes
// through an index that is built on first use; threads that race to build one keep the first that was published.
#pragma once

#include <atomic>
#include <vector>

#include "metadata/metadata.h"

namespace hearth::metadata {

class ImageMetadata final : public Metadata {
 public:
  // `bytes` starts at the metadata root, and outlives this. Raises BadImageFormat.
  explicit ImageMetadata(Blob bytes);
  ~ImageMetadata() override;

  TokenList rowsOwnedBy(Table table, Token owner) const override;
  Token ownerOf(Token member) const override;
  Token findType(std::string_view nameSpace, std::string_view name, Token enclosing) const override;

 private:
  struct OwnerIndex;
  // Open addressing, with 0 for a free slot. It holds the types that are not nested.
  using TypeNameTable = std::vector<Token>;

  // Returns the stream of tables.
  Blob readStreamHeaders(Blob root);
  void readTables(Blob stream);

  u32 cell(Table table, u32 row, size_t column) const;
  // How many rows of a table that is sorted by `column` have less than `value` there.
  u32 countRowsBelow(Table table, size_t column, u32 value) const;
  TokenList memberRun(Table members, Token holder) const;
  TokenList searchOwnerColumn(Table table, Token owner) const;
  const OwnerIndex& ownerIndex(Table table) const;
  TypeNameTable buildTypeNameTable() const;

  u64 sortedTables_ = 0;
  mutable std::array<std::atomic<const OwnerIndex*>, kTableCount> ownerIndexes_{};
  mutable std::atomic<const TypeNameTable*> typeNames_{nullptr};
};

}  // namespace hearth::metadata
