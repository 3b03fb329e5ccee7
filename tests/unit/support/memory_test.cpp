#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <thread>
#include <vector>

#include "support/arena.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/near_region.h"

namespace hearth {
namespace {

bool reaches(const void* from, const void* to) {
  const auto distance = static_cast<i64>(reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from));
  return distance == static_cast<i32>(distance);
}

TEST(NearRegion, LiesWithinReachOfTheExecutable) {
  static int global = 0;
  for (const u8* end : {NearRegion::base(), NearRegion::base() + NearRegion::kSize - 1}) {
    EXPECT_TRUE(NearRegion::contains(end));
    EXPECT_TRUE(reaches(end, &global));
    EXPECT_TRUE(reaches(end, reinterpret_cast<const void*>(&reaches)));
  }
  EXPECT_FALSE(NearRegion::contains(NearRegion::base() + NearRegion::kSize));
  EXPECT_FALSE(NearRegion::contains(&global));
}

TEST(NearRegion, MergesReleasedNeighboursAndZeroesThem) {
  constexpr size_t kPart = size_t{16} << 20;
  u8* whole = NearRegion::allocate(3 * kPart);
  whole[kPart] = 7;
  NearRegion::release(whole, kPart);
  NearRegion::release(whole + 2 * kPart, kPart);
  NearRegion::release(whole + kPart, kPart);
  ASSERT_EQ(NearRegion::allocate(3 * kPart), whole);
  EXPECT_EQ(whole[kPart], 0);
  NearRegion::release(whole, 3 * kPart);
}

TEST(NearRegion, RefusesMoreThanItHas) {
  EXPECT_THROW(NearRegion::reserve(NearRegion::kSize + 1), Error);
  EXPECT_THROW(NearRegion::reserve(~size_t{0}), Error);
}

TEST(Arena, AlignsZeroesAndCounts) {
  Arena arena;
  EXPECT_EQ(arena.reservedBytes(), 0U);
  const std::span<u64> words = arena.makeArray<u64>(5);
  EXPECT_EQ(std::ranges::count(words, 0U), 5);
  EXPECT_EQ(arena.usedBytes(), 40U);
  EXPECT_STREQ(arena.copyString("abc").data(), "abc");
  EXPECT_EQ(reinterpret_cast<uintptr_t>(arena.allocate(1, 64)) % 64, 0U);
  EXPECT_TRUE(arena.contains(words.data()));
  EXPECT_FALSE(Arena().contains(words.data()));
}

TEST(Arena, KeepsItsChunkAcrossALargeRequest) {
  Arena arena;
  auto* before = static_cast<u8*>(arena.allocate(8));
  arena.makeArray<u8>(size_t{5} << 20).back() = 1;
  EXPECT_EQ(arena.allocate(8), before + 8);
}

TEST(Arena, GivesItsChunksBack) {
  const void* first = Arena().allocate(8);
  EXPECT_EQ(Arena().allocate(8), first);
}

TEST(Arena, GivesThreadsDistinctBlocks) {
  constexpr size_t kBlocks = 20'000;
  Arena arena;
  std::vector<void*> blocks(4 * kBlocks);
  {
    std::vector<std::jthread> threads;
    for (size_t start = 0; start < blocks.size(); start += kBlocks) {
      threads.emplace_back(
          [&, start] { std::generate_n(blocks.data() + start, kBlocks, [&] { return arena.allocate(24); }); });
    }
  }
  EXPECT_EQ(std::set(blocks.begin(), blocks.end()).size(), blocks.size());
  EXPECT_EQ(arena.usedBytes(), 24 * blocks.size());
}

TEST(MappedFile, KeepsWritesToItself) {
  const std::optional<MappedFile> file = MappedFile::open("/proc/self/exe");
  ASSERT_TRUE(file);
  *file->makeWritable(file->bytes().subspan(1, 1)) = 'X';
  EXPECT_EQ(file->bytes()[1], 'X');
  EXPECT_EQ(MappedFile::open("/proc/self/exe")->bytes()[1], 'E');
}

TEST(MappedFile, SaysWhyItFailed) {
  EXPECT_FALSE(MappedFile::open(testing::TempDir() + "hearth-no-such-file"));
  EXPECT_EQ(errno, ENOENT);
  EXPECT_FALSE(MappedFile::open(testing::TempDir()));
  EXPECT_EQ(errno, EISDIR);
}

}  // namespace
}  // namespace hearth
