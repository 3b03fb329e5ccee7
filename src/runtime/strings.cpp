#include "runtime/strings.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "gc/allocator.h"
#include "gc/collector.h"
#include "gc/mutator.h"
#include "gc/roots.h"
#include "support/arena.h"
#include "support/error.h"
#include "support/mutex.h"
#include "support/text.h"
#include "types/core_types.h"
#include "types/load_context.h"
#include "types/object.h"

namespace hearth {
namespace {

std::u16string_view textOf(std::u16string_view text) { return text; }
std::u16string_view textOf(Object** slot) { return static_cast<String*>(*slot)->view(); }

// These let a set of slots be searched by text.
struct TextHash {
  using is_transparent = void;  // NOLINT(readability-identifier-naming)
  size_t operator()(const auto& key) const { return std::hash<std::u16string_view>()(textOf(key)); }
};

struct SameText {
  using is_transparent = void;  // NOLINT(readability-identifier-naming)
  bool operator()(const auto& left, const auto& right) const { return textOf(left) == textOf(right); }
};

class InternTable {
 public:
  // The slot of the string with this text, which gains a user. If there is none, `string` is entered unless it is null.
  Object** use(std::u16string_view text, String* string, bool isForEver) {
    const LockGuard guard(lock_);
    auto entry = users_.find(text);
    if (entry == users_.end()) {
      if (string == nullptr) return nullptr;
      entry = users_.emplace(isForEver ? newConstantSlot(string) : newReusableSlot(string), 0).first;
    }
    entry->second = isForEver || entry->second == kForEver ? kForEver : entry->second + 1;
    return entry->first;
  }

  void release(Object** slot) {
    const LockGuard guard(lock_);
    const auto entry = users_.find(slot);
    if (entry->second == kForEver || --entry->second != 0) return;
    users_.erase(entry);
    *slot = nullptr;
    freeSlots_.push_back(slot);
  }

  String* find(std::u16string_view text) {
    const LockGuard guard(lock_);
    const auto entry = users_.find(text);
    return entry != users_.end() ? static_cast<String*>(*entry->first) : nullptr;
  }

 private:
  static constexpr size_t kForEver = ~size_t{0};

  Object** newConstantSlot(String* string) {
    Object** slot = storage_.make<Object*>(string);
    gc::addConstantRoot(slot);
    return slot;
  }

  Object** newReusableSlot(String* string) {
    constexpr size_t kSlotsAtOnce = 64;
    if (freeSlots_.empty()) {
      const std::span<Object*> slots = storage_.makeArray<Object*>(kSlotsAtOnce);
      gc::addRoots(slots.data(), slots.size());
      for (Object*& slot : slots) freeSlots_.push_back(&slot);
    }
    Object** slot = freeSlots_.back();
    freeSlots_.pop_back();
    *slot = string;
    return slot;
  }

  Mutex lock_;
  Arena storage_;
  std::vector<Object**> freeSlots_;
  std::unordered_map<Object**, size_t, TextHash, SameText> users_;
};

InternTable& internTable() {
  [[clang::no_destroy]] static InternTable table;
  return table;
}

class LiteralUse {
 public:
  explicit LiteralUse(Object** slot) : slot_(slot) {}
  ~LiteralUse() { internTable().release(slot_); }
  LiteralUse(const LiteralUse&) = delete;
  LiteralUse& operator=(const LiteralUse&) = delete;

 private:
  Object** slot_;
};

String* copyText(std::u16string_view text) {
  String* string = allocateString(static_cast<i64>(text.size()));
  std::ranges::copy(text, string->chars());
  return string;
}

}  // namespace

String* allocateString(i64 length) {
  if (static_cast<u64>(length) > String::kMaxLength) raise(ErrorKind::OutOfMemory);
  const size_t size = alignUp(String::kBaseSize + length * sizeof(char16_t), gc::kGranuleBytes);
  return static_cast<String*>(gc::allocate(coreType(CoreType::String), size, static_cast<u32>(length)));
}

String* newString(std::u16string_view text) {
  return text.empty() ? static_cast<String*>(*literalSlot(text)) : copyText(text);
}

String* newString(std::string_view utf8) { return newString(toUtf16(utf8)); }

std::string toUtf8(String* string) { return string != nullptr ? toUtf8(string->view()) : std::string(); }

Object** literalSlot(std::u16string_view text, LoadContext* user) {
  const gc::HeapAccess access;
  const bool isForEver = user == nullptr || !user->isCollectible();
  Object** slot = internTable().use(text, nullptr, isForEver);
  if (slot == nullptr) {
    String* string = copyText(text);
    if (isForEver) gc::reportAsFrozen(string);
    slot = internTable().use(text, string, isForEver);
  }
  if (!isForEver) user->lowFrequencyHeap().make<LiteralUse>(slot);
  return slot;
}

String* intern(String* string) { return static_cast<String*>(*internTable().use(string->view(), string, true)); }

String* findInterned(String* string) { return internTable().find(string->view()); }

}  // namespace hearth
