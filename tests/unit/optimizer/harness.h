// Runs optimized code without a runtime: throwers jump back to the test, and the heap is a plain buffer.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/ir.h"
#include "gc/allocator.h"
#include "gc/barrier.h"
#include "optimizer/optimizer.h"

namespace hearth::optimizer::test {

template <typename Function>
Routine routine(Function* function, const char* name = "routine", bool mayThrow = true) {
  return {reinterpret_cast<const void*>(function), name, mayThrow};
}

enum class Thrown : u8 { Nothing, NullReference, IndexOutOfRange, Fault };

extern const Routine kThrowNull;
extern const Routine kThrowIndex;

// What optimized code has asked of the collector.
struct FakeHeap {
  gc::BarrierTables tables = {};
  std::vector<std::pair<void*, void*>> remembered;
  int slowAllocations = 0;
};
extern FakeHeap fakeHeap;
extern thread_local gc::AllocationBuffer fakeBuffer;

Optimizer& theOptimizer();

class LoadedCode {
 public:
  explicit LoadedCode(const ir::Function& function);
  LoadedCode(const LoadedCode&) = delete;
  ~LoadedCode();

  template <typename Result, typename... Arguments>
  Result call(Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(start_)(arguments...);
  }

  // Also notes where the exception came from.
  template <typename... Arguments>
  Thrown attempt(Arguments... arguments) {
    return catching([&] { call<void>(arguments...); });
  }
  [[nodiscard]] const CodeRange& rangeOfThrow() const { return rangeAt(thrownAt_); }

  [[nodiscard]] const u8* start() const { return start_; }
  [[nodiscard]] bool contains(const u8* address) const { return address >= start_ && address < start_ + size(); }
  [[nodiscard]] const CodeRange& rangeAt(const u8* address) const;
  [[nodiscard]] const CompiledCode& code() const { return code_; }
  [[nodiscard]] const std::string& llvmIr() const { return llvmIr_; }
  [[nodiscard]] std::string listing() const;

 private:
  [[nodiscard]] size_t size() const { return code_.bytes.size(); }
  Thrown catching(const std::function<void()>& body);

  CompiledCode code_;
  std::string llvmIr_;
  u8* start_ = nullptr;
  const u8* thrownAt_ = nullptr;
};

// Memory in the shape of a managed array.
template <typename T>
class FakeArray {
 public:
  explicit FakeArray(u32 length) : words_(3 + (length * sizeof(T) / 8)) { words_[1] = length; }

  void* object() { return words_.data(); }
  std::span<T> items() { return {reinterpret_cast<T*>(&words_[2]), words_[1]}; }
  T& operator[](size_t index) { return items()[index]; }
  std::vector<T> toVector() { return {items().begin(), items().end()}; }

 private:
  std::vector<u64> words_;
};

}  // namespace hearth::optimizer::test
