#pragma once

#include "tiering/cache/segment_builder.h"
#include "types/type_handle.h"

namespace hearth {
class FieldDesc;
}

namespace hearth::cache {

class ModuleRegistry;

// Gives types, members and literals of this process their names in a segment. Zero stands for one that has none: it
// comes from a module that is not cached, or mentions a generic parameter or a function pointer.
class NameWriter {
 public:
  NameWriter(SegmentBuilder& builder, ModuleRegistry& modules) : builder_(builder), modules_(modules) {}

  NameId nameOf(TypeHandle type);
  NameId nameOf(MethodDesc* method);
  NameId nameOf(FieldDesc* field);
  NameId nameOfLiteral(Object* const* slot);

 private:
  template <typename Make>
  NameId once(const void* entity, Make make);
  NameId add(NameKind kind, NameId first, u32 second);
  NameId addGeneric(NameKind kind, NameId generic, Instantiation arguments);
  NameId nameOfDefinition(const MethodTable* type);
  NameId nameOfDynamic(MethodDesc* method);

  SegmentBuilder& builder_;
  ModuleRegistry& modules_;
  WordMap known_;
};

}  // namespace hearth::cache
