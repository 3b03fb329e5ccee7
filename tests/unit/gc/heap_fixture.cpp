#include "heap_fixture.h"

#include <thread>
#include <vector>

#include "fixtures/framework.h"
#include "gc/allocator.h"
#include "gc/mutator.h"
#include "types/core_types.h"
#include "types/type_loader.h"

namespace hearth::gc {

TestTypes types;

void startHeap(const Settings& settings) {
  if (isThreadAttached()) return;
  initialize(settings);
  attachThread();
  loadFramework();
  const TypeHandle object = coreType(CoreType::Object);
  const TypeHandle fields[] = {object, object, coreType(CoreType::Int64)};
  types = {instantiate(coreType("System.Tuple`3"), fields), arrayOf(coreType(CoreType::Byte)), arrayOf(object),
           arrayOf(instantiate(coreType("System.Collections.Generic.KeyValuePair`2"), Instantiation(fields).last(2)))};
  ASSERT_EQ(types.node->baseSize(), kNodeSize);
}

Node* newNode(i64 value, Object* left, Object* right) {
  auto* node = static_cast<Node*>(allocate(types.node, kNodeSize));
  node->left = left;
  node->right = right;
  node->value = value;
  return node;
}

Array* newVector(MethodTable* type, u32 length) {
  return static_cast<Array*>(allocate(type, Object::sizeFor(type, length), length));
}

void onThreads(int count, const std::function<void(int)>& work) {
  const IdleRegion idle;
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index != count; ++index) {
    threads.emplace_back([&work, index] {
      attachThread();
      clearDeadStack();
      work(index);
      detachThread();
    });
  }
}

void useFreshProcesses() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

void HeapTest::SetUp() {
  startHeap();
  aside([] { collect(); });
}

}  // namespace hearth::gc
