#include "tiering/cache/method_key.h"

#include <xxhash.h>

#include <algorithm>

#include "tiering/cache/modules.h"
#include "tiering/cache/stub_identity.h"
#include "types/assembly.h"
#include "types/method_desc.h"

namespace hearth::cache {
namespace {

// Spells a method out in prefix order. Each step is false if there is no way to, or no more room.
class Spelling {
 public:
  explicit Spelling(ModuleRegistry& modules) : modules_(modules) {}

  bool add(MethodDesc* method) {
    if (method->kind() == MethodKind::Dynamic) {
      const std::optional<StubIdentity> stub = StubIdentity::of(method);
      return stub && addWord(method->kind(), static_cast<u32>(stub->kind)) && add(stub->delegateType);
    }
    return addWord(method->kind(), method->indexInOwner()) && add(method->owner()) && add(method->instantiation());
  }

  [[nodiscard]] u64 hash() const { return XXH3_64bits(words_.data(), count_ * sizeof(u64)); }

 private:
  bool add(TypeHandle type) {
    const MethodTable* table = type.asMethodTable();
    if (table == nullptr || table->isArray()) {
      return type.element() && addWord(type.elementType(), table != nullptr ? table->rank() : 0) && add(type.element());
    }
    const LiveModule* module = modules_.of(table->definition().module);
    return module != nullptr && addWord(module->identity.key + table->token()) && add(table->instantiation());
  }

  bool add(Instantiation types) {
    return std::ranges::all_of(types, [&](TypeHandle type) { return add(type); });
  }

  bool addWord(auto kind, u32 number) { return addWord((u64{number} << 8) | static_cast<u8>(kind)); }

  bool addWord(u64 word) {
    if (count_ == words_.size()) return false;
    words_[count_++] = word;
    return true;
  }

  ModuleRegistry& modules_;
  std::array<u64, 256> words_;
  size_t count_ = 0;
};

// Making the stub of an application's P/Invoke or accessor can run managed code, to find a type by its name.
bool followsFromMetadata(MethodDesc* method) {
  if (method->kind() == MethodKind::PInvoke) return method->module()->assembly()->isFramework();
  return method->kind() != MethodKind::Il || method->hasBody();
}

}  // namespace

MethodKey keyOf(MethodDesc* method, ModuleRegistry& modules) {
  if (method->loadContext().isCollectible()) return 0;
  Spelling spelling(modules);
  return spelling.add(method) && followsFromMetadata(method) ? spelling.hash() : 0;
}

}  // namespace hearth::cache
