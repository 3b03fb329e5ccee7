#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "support/integers.h"
#include "support/mutex.h"

namespace hearth {

class MemoryOwner;

// A thread-safe bump allocator over chunks of the near region. Memory comes zeroed, never moves, and is freed all at
// once with the arena. Destructors run only in an arena that has an owner, and only for what `make` made.
class Arena {
 public:
  constexpr Arena() = default;
  // With an owner, it starts very small, and `ownerAt` knows its memory.
  constexpr explicit Arena(MemoryOwner* owner) : owner_(owner) {}
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // `alignment` is a power of two, at most a page, or 256 with an owner. Raises OutOfMemory.
  void* allocate(size_t size, size_t alignment = 8);

  template <typename T, typename... Args>
  T* make(Args&&... args) {
    T* made = new (allocate(sizeof(T), alignof(T))) T(std::forward<Args>(args)...);
    if constexpr (!std::is_trivially_destructible_v<T>) {
      if (owner_ != nullptr) addDestructor(made, [](void* object) { static_cast<T*>(object)->~T(); });
    }
    return made;
  }

  // The elements are zero bytes: no constructor runs, so untouched pages cost nothing.
  template <typename T>
  std::span<T> makeArray(size_t count) {
    return {static_cast<T*>(allocate(count * sizeof(T), alignof(T))), count};  // NOLINT(bugprone-sizeof-expression)
  }

  template <typename Range>
  auto copyArray(const Range& elements) {
    auto result = makeArray<std::remove_cvref_t<decltype(*std::data(elements))>>(std::size(elements));
    std::uninitialized_copy_n(std::data(elements), result.size(), result.data());
    return result;
  }

  // The copy is followed by a NUL.
  std::string_view copyString(std::string_view text);

  // The latest first. The memory stays.
  void runDestructors();

  bool contains(const void* address) const;
  size_t usedBytes() const;
  size_t reservedBytes() const;

 private:
  struct Chunk;
  struct Destructor;

  void* allocateInNewChunk(size_t size, size_t alignment);
  void addDestructor(void* object, void (*destroy)(void*));

  std::atomic<Chunk*> current_{nullptr};
  mutable Mutex lock_;
  Chunk* chunks_ = nullptr;
  size_t reservedBytes_ = 0;
  MemoryOwner* owner_ = nullptr;
  std::atomic<Destructor*> destructors_ = nullptr;
};

}  // namespace hearth
