#include "gc/roots.h"

#include <mutex>

#include "gc/root_sets.h"
#include "gc/root_table.h"
#include "gc/root_walk.h"

namespace hearth::gc {
namespace {

constinit std::mutex lock;
[[clang::no_destroy]] constinit RootTable table;

}  // namespace

void addRoots(Object** first, size_t count) {
  const std::lock_guard guard(lock);
  table.add(first, count);
}

void addRoots(void* data, ReferenceMap references) {
  const std::lock_guard guard(lock);
  table.add(data, references);
}

void addValueRoots(void* value, const MethodTable* type) { addRoots(value, type->references()); }

void addConstantRoot(Object** slot) {
  const std::lock_guard guard(lock);
  table.addConstant(slot);
}

void removeRoots(const void* begin, size_t bytes) {
  const std::lock_guard guard(lock);
  table.remove(begin, bytes);
}

void visitRoots(Marker& marker) {
  const std::lock_guard guard(lock);
  table.visit(marker);
}

void withRootTable(const std::function<void(const RootTable&)>& visit) {
  const std::lock_guard guard(lock);
  visit(table);
}

}  // namespace hearth::gc
