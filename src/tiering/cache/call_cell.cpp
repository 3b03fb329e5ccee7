#include "tiering/cache/call_cell.h"

#include "support/near_region.h"
#include "tiering/cache/name_reader.h"
#include "types/method_desc.h"

namespace hearth::cache {
namespace {

constexpr size_t kCapacity = size_t{1} << 20;

constinit std::atomic<CallCell*> firstCell = nullptr;
constinit std::atomic<size_t> cellCount = 0;

}  // namespace

CallCell* CallCell::make(NameReader& names, NameId method) {
  static CallCell* const cells = firstCell =
      reinterpret_cast<CallCell*>(NearRegion::allocate(kCapacity * sizeof(CallCell)));
  const size_t index = cellCount.fetch_add(1, std::memory_order_relaxed);
  if (index >= kCapacity) return nullptr;
  CallCell* cell = cells + index;
  cell->code.store(initialCode, std::memory_order_relaxed);
  cell->names_ = &names;
  cell->method_ = method;
  return cell;
}

MethodDesc* CallCell::follow(CallTarget* target) {
  const CallCell* first = firstCell.load(std::memory_order_relaxed);
  if (first == nullptr || target < first || target >= first + kCapacity) return nullptr;
  auto* cell = static_cast<CallCell*>(target);
  MethodDesc* method = cell->names_->method(cell->method_);
  if (!cell->isFollowing_.exchange(true)) {
    void* head = method->tiering.load();
    do {
      cell->next_ = static_cast<CallCell*>(head);
    } while (!method->tiering.compare_exchange_weak(head, cell));
  }
  update(method);
  return method;
}

void CallCell::update(MethodDesc* method) {
  for (auto* cell = static_cast<CallCell*>(method->tiering.load()); cell != nullptr; cell = cell->next_) {
    // Another thread may change the code meanwhile, and the later code must win.
    for (const void* code = nullptr; (code = method->code.load()) != cell->code.load();) cell->code.store(code);
  }
}

}  // namespace hearth::cache
