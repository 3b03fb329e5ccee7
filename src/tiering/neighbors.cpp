#include "tiering/neighbors.h"

#include <unordered_set>
#include <vector>

#include "baseline/baseline.h"
#include "runtime/code_provider.h"
#include "tiering/cache/code_cache.h"
#include "tiering/compilation.h"
#include "tiering/optimization_queue.h"
#include "types/method_desc.h"

namespace hearth {
namespace {

constexpr size_t kNeighborsPerMethod = 2;
// A generic type with more methods is a container, of which each instantiation uses few. Closures have fewer.
constexpr u32 kMaxGenericTypeMethods = 6;

// Breadth first.
class Search {
 public:
  explicit Search(std::span<MethodDesc* const> executed)
      : queue_(executed.begin(), executed.end()),
        seen_(executed.begin(), executed.end()),
        executedCount_(executed.size()) {}

  void run() {
    const NoAssemblyLoads noLoads;
    for (size_t next = 0; next < std::min(queue_.size(), executedCount_ * (1 + kNeighborsPerMethod)); ++next) {
      try {
        visit(queue_[next]);
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a call will report it, if one is ever made
      }
    }
  }

 private:
  void visit(MethodDesc* method) {
    const ImportRequest request{.method = method, .hooks = &optimizationHooks()};
    const bool isStored = codeCache->hasFit(codeCache->keyOf(method), cache::Variant::ofCode(Tier::Baseline));
    const std::optional<CompiledCode> code =
        isStored ? baseline::compile(*importMethod(request).function) : Compilation(request).generate();
    if (!code) return;
    for (const Relocation& relocation : code->relocations) {
      const auto [kind, entity, name] = relocation.symbol;
      if (kind == SymbolKind::Callee || kind == SymbolKind::MethodEntry) {
        add(static_cast<MethodDesc*>(const_cast<void*>(entity)));
      }
      if (kind == SymbolKind::Type) add(TypeHandle::fromPointer(entity).asMethodTable());
    }
    add(method->owner());
  }

  void add(MethodDesc* method) {
    if (!seen_.insert(method).second || method->isAbstract() || method->isOpen()) return;
    if (codeCache->keyOf(method) != 0 && !nativeBindings->covers(method)) queue_.push_back(method);
  }

  void add(MethodTable* type) {
    if (type == nullptr || type->isArray() || type->isCoreLib() || type->isDelegate()) return;
    if ((type->isGeneric() && type->methodCount() > kMaxGenericTypeMethods) || !seen_.insert(type).second) return;
    for (u32 index = 0; index < type->methodCount(); ++index) add(type->method(index));
  }

  std::vector<MethodDesc*> queue_;
  std::unordered_set<const void*> seen_;
  size_t executedCount_;
};

}  // namespace

void compileNeighbors(std::span<MethodDesc* const> executed) { Search(executed).run(); }

}  // namespace hearth
