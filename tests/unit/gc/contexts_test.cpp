#include "gc/contexts.h"

#include <vector>

#include "heap_fixture.h"
#include "types/load_context.h"

namespace hearth::gc {
namespace {

using ContextTest = HeapTest;
using Contexts = std::vector<LoadContext*>;

void collectAside(int generation = kMaxGeneration) {
  aside([=] { collectAndVerify(generation); });
}

PinnedContext newContext() { return track(*LoadContext::createUnlisted()); }

TEST_F(ContextTest, ItsRootsLiveWithItAndDoNotKeepIt) {
  PinnedContext pinned = newContext();
  LoadContext* context = pinned.get();
  static Object* keeper;
  static Object* root;
  Handle outside = nullptr;
  aside([&] {
    keeper = newNode(1);
    addKeeper(*context, &keeper);
    root = newNode(2, keeper);
    addRoots(*context, &root);
    outside = newHandle(HandleKind::Strong, keeper);
  });
  pinned.reset();
  collectAside();
  EXPECT_FALSE(context->isDead);
  aside([] { EXPECT_EQ(valueOf(root), 2); });

  freeHandle(outside);
  collectAside(0);
  EXPECT_FALSE(context->isDead);
  collectAside();
  EXPECT_EQ(root, nullptr);
  EXPECT_EQ(takeDeadContexts(), Contexts{context});
}

TEST_F(ContextTest, AHoldPutsOffFreeingTheContextAndWhatItUses) {
  PinnedContext used = newContext();
  PinnedContext user = newContext();
  const Contexts both{user.get(), used.get()};
  aside([&] { user->dependOn(*used); });
  HeldContext held = hold(*user);

  user.reset();
  collectAside();
  used.reset();
  collectAside();
  EXPECT_TRUE(both[0]->isDead && both[1]->isDead);
  EXPECT_EQ(takeDeadContexts(), Contexts{});
  held.reset();
  EXPECT_EQ(takeDeadContexts(), Contexts{both[0]});
  EXPECT_EQ(takeDeadContexts(), Contexts{both[1]});
}

TEST_F(ContextTest, ACycleOfDependenciesDiesTogether) {
  PinnedContext first = newContext();
  PinnedContext second = newContext();
  const Contexts both{first.get(), second.get()};
  aside([&] {
    first->dependOn(*second);
    second->dependOn(*first);
  });
  second.reset();
  collectAside();
  EXPECT_EQ(takeDeadContexts(), Contexts{});
  first.reset();
  collectAside();
  EXPECT_EQ(takeDeadContexts(), both);
}

}  // namespace
}  // namespace hearth::gc
