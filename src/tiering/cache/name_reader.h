#pragma once

#include <atomic>

#include "tiering/cache/modules.h"
#include "tiering/cache/segment.h"
#include "types/signature_decoder.h"

namespace hearth {
struct CallTarget;
class FieldDesc;
struct TypeDefinition;
}  // namespace hearth

namespace hearth::cache {

// Finds what the names of a segment stand for in this process, each once, by row numbers alone. It throws
// AssemblyNotLoaded for a name whose module is not fit.
class NameReader {
 public:
  NameReader(const Segment& segment, ModuleBinder& modules);

  TypeHandle type(NameId id) { return TypeHandle::fromPointer(entity(id)); }
  MethodDesc* method(NameId id) { return static_cast<MethodDesc*>(entity(id)); }

  // As `Symbol::entity` has it.
  void* entity(NameId id) {
    const uintptr_t known = entities_[id].load(std::memory_order_acquire);
    return known != 0 && (known & kCellTag) == 0 ? reinterpret_cast<void*>(known) : resolve(id);
  }

  // The method if it has been found already, and else a CallCell.
  const CallTarget* callee(NameId id);

  // For binding ahead, which must be quick to pass over what it cannot do. `isReachable` knows of the modules that were
  // loaded at the last call of `bindLoadedModules`.
  void bindLoadedModules();
  [[nodiscard]] bool isReachable(NameId id) const;
  // A program can see when a literal is interned. If one of these is not yet, this finds the types and fields among
  // them, and is false.
  bool canResolveUnseen(std::span<const NameId> ids);

 private:
  static constexpr uintptr_t kCellTag = 1;

  void* resolve(NameId id);
  const void* find(Name name);
  TypeDefinition& definitionOf(Name name);
  TypeList typesOf(NameId list);

  const Segment& segment_;
  ModuleBinder& modules_;
  std::atomic<uintptr_t>* entities_;  // by name
};

}  // namespace hearth::cache
