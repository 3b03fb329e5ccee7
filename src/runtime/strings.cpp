#include "runtime/strings.h"

#include <algorithm>
#include <unordered_set>

#include "gc/allocator.h"
#include "gc/mutator.h"
#include "gc/roots.h"
#include "support/arena.h"
#include "support/error.h"
#include "support/mutex.h"
#include "support/text.h"
#include "types/core_types.h"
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
  Object** find(std::u16string_view text) {
    const LockGuard guard(lock_);
    const auto found = slots_.find(text);
    return found != slots_.end() ? *found : nullptr;
  }

  // The slot of an equal string, if there is one already.
  Object** add(String* string) {
    const LockGuard guard(lock_);
    if (spare_ == nullptr) spare_ = storage_.make<Object*>();
    *spare_ = string;
    const auto [position, isNew] = slots_.insert(spare_);
    if (isNew) gc::addConstantRoot(std::exchange(spare_, nullptr));
    return *position;
  }

 private:
  Mutex lock_;
  Arena storage_;
  Object** spare_ = nullptr;
  std::unordered_set<Object**, TextHash, SameText> slots_;
};

InternTable& internTable() {
  [[clang::no_destroy]] static InternTable table;
  return table;
}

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

Object** literalSlot(std::u16string_view text) {
  const gc::HeapAccess access;
  Object** slot = internTable().find(text);
  return slot != nullptr ? slot : internTable().add(copyText(text));
}

String* intern(String* string) { return static_cast<String*>(*internTable().add(string)); }

String* findInterned(String* string) {
  Object** slot = internTable().find(string->view());
  return slot != nullptr ? static_cast<String*>(*slot) : nullptr;
}

}  // namespace hearth
