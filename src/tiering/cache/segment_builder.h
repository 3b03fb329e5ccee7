#pragma once

#include <string_view>

#include "tiering/cache/format.h"
#include "tiering/cache/word_map.h"

namespace hearth::cache {

class Segment;

// An entry in the making.
struct Draft {
  void clear() {
    modules.clear();
    names.clear();
    payload.clear();
  }

  std::vector<u32> modules;
  std::vector<NameId> names;
  Writer payload;
};

// Collects a segment in memory. It knows nothing of the running program.
class SegmentBuilder {
 public:
  NameId addName(Name name);
  NameId addLiteral(std::u16string_view text);
  // It replaces an earlier one with that key.
  void addEntry(u64 key, const Draft& draft) { addEntry(key, draft.modules, draft.names, draft.payload.bytes()); }

  // Null if there is none.
  [[nodiscard]] const Entry* find(u64 key) const;

  // Copies the entries of an older segment, but for those that have been replaced, and those that depend on a module
  // that is stale or that this segment knows to be otherwise. `modules` must be complete by then.
  void absorb(const Segment& older, std::vector<bool> isStale);

  // The pieces of the file, which point into the builder.
  std::vector<Bytes> finish(u64 environment);

  [[nodiscard]] size_t entryCount() const { return positions_.size(); }
  [[nodiscard]] size_t entryBytes() const { return entryBytes_; }

  std::vector<StoredModule> modules;
  bool isWarmed = false;
  std::vector<NameId> callOrder;  // `absorb` keeps the longer one

 private:
  class Merger;

  void addEntry(u64 key, std::span<const u32> needed, std::span<const NameId> names, Bytes payload);

  std::vector<std::vector<u8>> blocks_;  // of entries
  size_t entryBytes_ = 0;
  WordMap positions_;  // by key
  std::vector<Name> names_ = {Name()};
  std::vector<u8> texts_;

  SegmentHeader header_{};
  std::vector<u8> moduleBytes_;
  std::vector<IndexSlot> index_;
};

}  // namespace hearth::cache
