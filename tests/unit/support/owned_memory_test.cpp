#include "support/owned_memory.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <span>

#include "support/arena.h"
#include "support/block_pool.h"

namespace hearth {
namespace {

TEST(OwnedMemory, EveryByteOfAnArenaNamesItsOwnerUntilItIsFreed) {
  MemoryOwner owner;
  auto arena = std::make_unique<Arena>(&owner);
  const std::span<u8> small = arena->makeArray<u8>(10);
  const std::span<u8> large = arena->makeArray<u8>(3 * BlockPool::kLargestBlock);
  for (const u8* byte : {small.data(), large.data(), &large.back()}) EXPECT_EQ(ownerAt(byte), &owner);
  EXPECT_EQ(ownerAt(&owner), nullptr);
  EXPECT_EQ(ownerAt(Arena().allocate(8)), nullptr);
  arena.reset();
  for (const u8* byte : {small.data(), large.data()}) EXPECT_EQ(ownerAt(byte), nullptr);
}

TEST(OwnedMemory, AReusedBlockComesZeroed) {
  MemoryOwner owner;
  const size_t size = BlockPool::blockSizeFor(700);
  EXPECT_EQ(size, 1024U);
  u8* first = allocateOwned(size, &owner);
  std::fill_n(first, size, 1);
  releaseOwned(first, size);
  u8* second = allocateOwned(size, &owner);
  EXPECT_EQ(second, first);
  EXPECT_EQ(std::count(second, second + size, 0), 1024);
  releaseOwned(second, size);
}

TEST(OwnedMemory, DestructorsRunOnce) {
  MemoryOwner owner;
  const auto counted = std::make_shared<int>();
  {
    Arena arena(&owner);
    for (int i = 0; i < 100; ++i) arena.make<std::shared_ptr<int>>(counted);
    EXPECT_EQ(counted.use_count(), 101);
    arena.runDestructors();
    EXPECT_EQ(counted.use_count(), 1);
  }
  EXPECT_EQ(counted.use_count(), 1);
}

}  // namespace
}  // namespace hearth
