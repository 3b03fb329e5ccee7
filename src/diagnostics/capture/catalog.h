// Describes types and methods, each once, along with all that their descriptions refer to.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "diagnostics/snapshot/model.h"
#include "types/type_handle.h"

namespace hearth {
class FieldDesc;
class MethodDesc;
}  // namespace hearth

namespace hearth::diagnostics {

class Catalog {
 public:
  // Each takes in the one before.
  enum class Detail : u8 { Name, Fields, Members };

  // The result stays where it is, and is complete after `moveTo`.
  TypeInfo& add(MethodTable* type, Detail detail);
  u32 indexOf(MethodDesc* method);

  void moveTo(Description& description);

 private:
  struct Entry {
    TypeInfo* info;
    Detail detail;
  };

  void describeFields(MethodTable* type, TypeInfo& info, Storage wanted);
  void describeMembers(MethodTable* type, TypeInfo& info);
  ValueShape shapeOf(TypeHandle type);
  ValueShape shapeOf(FieldDesc& field);

  std::deque<TypeInfo> types_;
  std::unordered_map<MethodTable*, Entry> entries_;
  std::vector<std::pair<MethodTable*, Detail>> pending_;
  std::vector<MethodInfo> methods_;
  std::unordered_map<const MethodDesc*, u32> methodIndexes_;
};

}  // namespace hearth::diagnostics
