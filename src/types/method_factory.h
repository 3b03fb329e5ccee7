// Makes MethodDescs. Only the loader includes this.
#pragma once

#include "types/method_desc.h"
#include "types/type_factory.h"

namespace hearth {

class MethodFactory {
 public:
  // A new MethodDesc each time: `MethodTable::method` keeps the first.
  static MethodDesc* makeDeclared(MethodTable* owner, u32 index);
  static MethodDesc* makeArrayAccessor(MethodTable* array, u32 index);
  static u32 arrayAccessorCount(const MethodTable* array);

  static MethodDesc* makeUnboxing(MethodDesc* method);
  static MethodDesc* makeDynamic(std::string_view name, MethodTable* owner, const MethodSignature& signature,
                                 std::unique_ptr<BodySource> source, LoadContext* home);
  static MethodDesc* instantiate(MethodDesc* generic, Instantiation arguments, Trust trust);

 private:
  static MethodDesc* allocate(MethodTable* owner, LoadContext& context, MethodKind kind);
  static MethodDesc* copy(const MethodDesc& original, LoadContext& context);
};

}  // namespace hearth
