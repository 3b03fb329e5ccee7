// Marks everything that can be reached from the slots it is given, without recursion.
#pragma once

#include "gc/marks.h"
#include "gc/object_shape.h"

namespace hearth::gc {

class Marker {
 public:
  // In a minor collection, the marks of old objects are set already. Survivors are stamped with `epoch`.
  Marker(bool isMinor, u32 epoch, bool checksReferences);
  ~Marker();
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;

  bool isMinor() const { return isMinor_; }
  bool isMarked(const Object* object) const { return marks_.isSet(object); }
  bool isDead(const Object* object) const { return object != nullptr && !isMarked(object); }

  void visit(Object* const* slot) {
    ++visitedSlots_;
    if (checksReferences_) [[unlikely]] {
      check(slot);
    }
    if (Object* object = *slot; isDead(object)) *top_++ = object;
  }

  // Marks what was visited, and all that it reaches.
  void drain();

  u64 markedBytes() const { return markedBytes_; }
  u64 largeBytes() const { return largeBytes_; }
  u64 newcomerBytes() const { return newcomerBytes_; }
  // Those of roots and cards.
  u64 visitedSlots() const { return visitedSlots_; }

 private:
  static void check(Object* const* slot);

  Marks marks_;
  // References that are yet to be followed. There is an entry for each slot at most, and room for a heap full of them.
  Object** bottom_;
  Object** top_;
  u64 markedBytes_ = 0;
  u64 largeBytes_ = 0;
  u64 newcomerBytes_ = 0;
  u64 visitedSlots_ = 0;
  u32 epoch_;
  bool isMinor_;
  bool checksReferences_;
};

}  // namespace hearth::gc
