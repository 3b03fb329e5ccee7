// Real threads for tests. They synchronize on what a thread is seen to wait for, never on time.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <optional>

#include "fixtures/runtime.h"
#include "runtime/thread.h"
#include "support/error.h"

namespace hearth {

class ThreadedTest : public testing::Test {
 protected:
  ThreadedTest() { startRuntime(); }
};

template <typename Condition>
void yieldUntil(Condition condition) {
  while (!condition()) Thread::sleep(0);
}

class TestThread {
 public:
  explicit TestThread(std::function<void()> body, size_t stackSize = 0) { thread_->start(std::move(body), stackSize); }
  ~TestThread() {
    join();
    thread_->release();
  }
  TestThread(const TestThread&) = delete;
  TestThread& operator=(const TestThread&) = delete;

  Thread* get() const { return thread_; }
  Thread* operator->() const { return thread_; }
  void join() const { thread_->join(kInfiniteTimeout); }
  void awaitBlocked(WaitKind kind) const {
    yieldUntil([&] { return thread_->waitReason().kind == kind; });
  }

 private:
  Thread* thread_ = Thread::create();
};

inline void onAnotherThread(std::function<void()> body) { TestThread(std::move(body)).join(); }

inline std::optional<ErrorKind> errorOf(const std::function<void()>& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return error.kind();
  }
}

}  // namespace hearth
