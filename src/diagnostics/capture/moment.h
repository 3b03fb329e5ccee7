// What is noted while the world is stopped. Objects appear only as addresses, since they may die right afterwards.
#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "diagnostics/snapshot/model.h"
#include "runtime/thread.h"

namespace hearth {
class Assembly;
class LoadContext;
class MethodTable;
}  // namespace hearth

namespace hearth::diagnostics {

class SnapshotWriter;

inline Address addressOf(const void* pointer) { return reinterpret_cast<Address>(pointer); }

struct Moment {
  struct Census {
    u64 count = 0;
    u64 bytes = 0;
    bool isWritten = false;
  };

  struct StoppedThread {
    ThreadInfo info;
    const MethodTable* waitType = nullptr;
    std::vector<const void*> returnAddresses;
  };

  struct Lock {
    LockInfo info;
    const MethodTable* type;
  };

  struct Statics {
    MethodTable* type;
    StaticsBlock block;
  };

  // Its name may follow from the slot that holds the reference.
  struct SlotLink {
    Link link;
    Address slot = 0;
  };

  std::vector<MethodTable*> types;
  MethodTable* subjectType = nullptr;
  std::unordered_map<MethodTable*, Census> census;
  std::vector<StoppedThread> threads;
  std::vector<Lock> locks;
  std::map<Address, Statics> statics;
  std::vector<SlotLink> links;
  GcHeapInfo gcHeap;

  // Needs no stopped world.
  void noteTypes(const Request& request, std::span<Assembly* const> assemblies, std::span<LoadContext* const> contexts);
  bool isSubjectsKin(const MethodTable* type) const;
};

// The contexts must be kept from unloading for as long as the result is used.
Moment stopAndNote(const Request& request, std::span<Assembly* const> assemblies,
                   std::span<LoadContext* const> contexts, SnapshotWriter& writer);

}  // namespace hearth::diagnostics
