// A heap with real types for the collector's tests, which have no managed code to run.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "gc/collector.h"
#include "gc/handles.h"
#include "types/object.h"

namespace hearth::gc {

// Tuple<object, object, long>.
struct Node : Object {
  Object* left;
  Object* right;
  i64 value;
};

constexpr size_t kNodeSize = sizeof(Node) + Object::kHeaderSize;

struct TestTypes {
  MethodTable* node;
  MethodTable* bytes;    // byte[]
  MethodTable* objects;  // object[]
  MethodTable* pairs;    // KeyValuePair<object, long>[]
};

extern TestTypes types;

// The first call in a process decides the settings.
void startHeap(const Settings& settings = {});

Node* newNode(i64 value, Object* left = nullptr, Object* right = nullptr);
Array* newVector(MethodTable* type, u32 length);
inline i64 valueOf(Object* node) { return static_cast<Node*>(node)->value; }

// Runs `work` on threads of its own, so that it leaves no stale reference on the caller's stack.
void onThreads(int count, const std::function<void(int)>& work);
inline void aside(const std::function<void()>& work) {
  onThreads(1, [&](int /*index*/) { work(); });
}

// For tests that need their own settings, or that end the process.
void useFreshProcesses();

class HeapTest : public testing::Test {
 protected:
  void SetUp() override;
};

}  // namespace hearth::gc
