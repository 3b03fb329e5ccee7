#pragma once

#include <optional>
#include <string_view>

#include "support/mapped_file.h"
#include "tiering/cache/format.h"

namespace hearth::cache {

// One file of the cache, mapped for reading.
class Segment {
 public:
  // Nothing if the file is damaged, or was written for another environment.
  static std::optional<Segment> open(MappedFile file, u64 environment);

  // Null if there is none. One that is damaged counts as none, and sets `isDamaged`.
  const Entry* find(u64 key, bool& isDamaged) const;
  // All that are intact, in the order in which they were written.
  [[nodiscard]] std::vector<const Entry*> entries() const;

  // An entry is read once, and its pages would count as memory of the process for good. This lets them go; they come
  // back when they are touched.
  void releaseEntries() const;

  [[nodiscard]] std::span<const StoredModule> modules() const { return modules_; }
  [[nodiscard]] std::span<const Name> names() const { return names_; }
  [[nodiscard]] std::u16string_view textOf(Name literal) const { return literalAt(texts_, literal); }
  [[nodiscard]] bool isWarmed() const { return isWarmed_; }
  [[nodiscard]] size_t size() const { return file_.bytes().size(); }

 private:
  [[nodiscard]] const Entry* intactEntryAt(u32 position) const;

  MappedFile file_;
  bool isWarmed_ = false;
  size_t entriesEnd_ = 0;
  std::vector<StoredModule> modules_;
  std::span<const Name> names_;
  Bytes texts_;
  std::span<const IndexSlot> index_;
};

}  // namespace hearth::cache
