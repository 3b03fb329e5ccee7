// A set of root slots. Its user locks it.
#pragma once

#include <span>
#include <vector>

#include "types/reference_map.h"

namespace hearth::gc {

class Marker;

class RootTable {
 public:
  void add(Object** first, size_t count) { runs_.emplace_back(first, count); }
  void add(void* data, ReferenceMap references);
  // A slot that is filled and will not change.
  void addConstant(Object** slot) { constants_.push_back(slot); }
  void remove(const void* begin, size_t bytes);
  // Stores null in every slot, and forgets them.
  void clear();

  void visit(Marker& marker);
  bool mayHoldYoung() const { return !runs_.empty() || oldConstants_ != constants_.size(); }
  std::span<const std::span<Object*>> runs() const { return runs_; }
  std::span<Object** const> constants() const { return constants_; }

 private:
  std::vector<std::span<Object*>> runs_;
  std::vector<Object**> constants_;
  size_t oldConstants_ = 0;  // this many at the front hold old objects
};

}  // namespace hearth::gc
