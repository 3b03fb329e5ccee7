#include "gc/roots.h"

#include <mutex>
#include <span>
#include <vector>

#include "gc/root_sets.h"

namespace hearth::gc {
namespace {

struct RootTable {
  std::mutex lock;
  std::vector<std::span<Object*>> runs;
  std::vector<Object**> constants;
  size_t oldConstants = 0;  // this many at the front hold old objects
};

[[clang::no_destroy]] constinit RootTable table;

}  // namespace

void addRoots(Object** first, size_t count) {
  const std::lock_guard guard(table.lock);
  table.runs.emplace_back(first, count);
}

void addRoots(void* data, ReferenceMap references) {
  const std::lock_guard guard(table.lock);
  const size_t earlierRuns = table.runs.size();
  references.forEachReference(data, [&](Object** slot) {
    if (table.runs.size() != earlierRuns && std::to_address(table.runs.back().end()) == slot) {
      table.runs.back() = {table.runs.back().data(), slot + 1};
    } else {
      table.runs.emplace_back(slot, 1);
    }
  });
}

void addValueRoots(void* value, const MethodTable* type) { addRoots(value, type->references()); }

void addConstantRoot(Object** slot) {
  const std::lock_guard guard(table.lock);
  table.constants.push_back(slot);
}

void removeRoots(const void* begin, size_t bytes) {
  const auto isWithin = [&](const void* slot) {
    return reinterpret_cast<uintptr_t>(slot) - reinterpret_cast<uintptr_t>(begin) < bytes;
  };
  const std::lock_guard guard(table.lock);
  std::erase_if(table.runs, [&](std::span<Object*> run) { return isWithin(run.data()); });
  if (std::erase_if(table.constants, isWithin) != 0) table.oldConstants = 0;
}

void visitRoots(Marker& marker) {
  const std::lock_guard guard(table.lock);
  for (const std::span<Object*> run : table.runs) {
    for (Object*& slot : run) marker.visit(&slot);
  }
  for (Object** slot : std::span(table.constants).subspan(marker.isMinor() ? table.oldConstants : 0))
    marker.visit(slot);
  table.oldConstants = table.constants.size();
}

}  // namespace hearth::gc
