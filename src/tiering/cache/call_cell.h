// Most calls in a method are never made. So cached code does not call a method that the process has not needed yet
// through its MethodDesc, which would load its type, but through a cell. The first call through a cell finds the
// method, and from then on the cell follows the method's code.
#pragma once

#include "tiering/cache/format.h"
#include "types/call_target.h"

namespace hearth::cache {

class NameReader;

class CallCell : public CallTarget {
 public:
  // Null once there are too many.
  static CallCell* make(NameReader& names, NameId method);

  // Null unless the target is a cell.
  static MethodDesc* follow(CallTarget* target);

  // After each change to the method's `code`.
  static void update(MethodDesc* method);

 private:
  NameReader* names_;
  CallCell* next_;  // of the same method
  NameId method_;
  std::atomic<bool> isFollowing_;
};

}  // namespace hearth::cache
