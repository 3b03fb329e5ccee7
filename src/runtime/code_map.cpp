// The near region is cut into granules. A flat table names the first function that overlaps each, and the functions of
// a chunk are linked in ascending order, so a look-up is one load and a step or two. Both are only ever appended to.
#include "runtime/code_map.h"

#include <algorithm>
#include <vector>

#include "support/arena.h"
#include "support/near_region.h"

namespace hearth {
namespace {

constexpr size_t kGranuleSize = 256;

// Distances from the base of the near region, plus one so that zero is free to mean none. Only touched pages cost
// memory.
u32 firstInGranule[NearRegion::kSize / kGranuleSize];

// Null until there is code, so that a look-up never reserves the region.
constinit std::atomic<const u8*> regionBase = nullptr;

template <typename Range>
const Range* rangeAt(std::span<const Range> ranges, size_t offset) {
  const auto after = std::ranges::upper_bound(ranges, offset, {}, &Range::start);
  return after == ranges.begin() ? nullptr : &after[-1];
}

}  // namespace

CodeInfo::CodeInfo(std::span<const u8> bytes, const CompiledCode& code, const SiteTable* storedSites, Arena& arena)
    : start_(bytes.data()),
      size_(bytes.size()),
      method_(code.method),
      storedSites_(storedSites),
      tier_(code.tier),
      kind_(code.kind) {
  if (storedSites == nullptr) packSites(code, arena);
  if (!code.regions.empty()) packHandlers(code, arena);
}

void CodeInfo::packSites(const CompiledCode& code, Arena& arena) {
  const bool hasInlining =
      std::ranges::any_of(code.sites, [&](const Site& site) { return site.caller != kNone || site.method != method_; });
  if (hasInlining) sites_ = arena.copyArray(code.sites).data();

  std::vector<SiteRange> ranges;
  ranges.reserve(code.ranges.size());
  u32 current = kNone;
  for (const CodeRange& range : code.ranges) {
    const u32 site = hasInlining || range.site == kNone ? range.site : code.sites[range.site].ilOffset;
    if (site != current) ranges.push_back({range.start, site});
    current = site;
  }
  siteRanges_ = arena.copyArray(ranges).data();
  siteRangeCount_ = ranges.size();
}

void CodeInfo::packHandlers(const CompiledCode& code, Arena& arena) {
  std::vector<HandlerRange> ranges;
  HandlerRange current = {0, kNone, kNone};
  for (const CodeRange& range : code.ranges) {
    if (range.region == current.region && range.landing == current.landing) continue;
    current = {range.start, range.region, range.landing};
    ranges.push_back(current);
  }
  const std::span regions = arena.makeArray<HandlerRegion>(code.regions.size());
  for (size_t i = 0; i < regions.size(); ++i) static_cast<Region&>(regions[i]) = code.regions[i];
  handlers_ = arena.make<Handlers>(arena.copyArray(ranges), regions.data(), code.filterFrameOffset);
}

Site CodeInfo::siteAt(const u8* pc) const {
  if (storedSites_ != nullptr) {
    const u32 index = storedSites_->indexAt(pc - start_);
    return index != kNone ? storedSites_->site(index) : Site{method_};
  }
  const SiteRange* range = rangeAt(std::span(siteRanges_, siteRangeCount_), pc - start_);
  if (range == nullptr || range->site == kNone) return {method_};
  return sites_ != nullptr ? sites_[range->site] : Site{method_, range->site};
}

const CodeInfo::HandlerRange* CodeInfo::findHandlers(const u8* pc) const {
  const HandlerRange* range = rangeAt(handlers_->ranges, pc - start_);
  return range != nullptr && range->region != kNone ? range : nullptr;
}

const CodeInfo* findCode(const void* pc) noexcept {
  const u8* base = regionBase.load(std::memory_order_relaxed);
  const uintptr_t offset = reinterpret_cast<uintptr_t>(pc) - reinterpret_cast<uintptr_t>(base);
  if (base == nullptr || offset >= NearRegion::kSize) return nullptr;
  const u32 first = std::atomic_ref(firstInGranule[offset / kGranuleSize]).load(std::memory_order_acquire);
  if (first == 0) return nullptr;

  const auto* code = reinterpret_cast<const CodeInfo*>(base + first - 1);
  while (code != nullptr && pc >= code->start_ + code->size_) code = code->next_.load(std::memory_order_acquire);
  return code != nullptr && pc >= code->start_ ? code : nullptr;
}

void registerCode(CodeInfo* code, CodeInfo* previous) noexcept {
  const u8* base = NearRegion::base();
  if (previous != nullptr) {
    previous->next_.store(code, std::memory_order_release);
  } else {
    regionBase.store(base, std::memory_order_relaxed);
  }
  const u32 name = reinterpret_cast<const u8*>(code) - base + 1;
  const size_t offset = code->start_ - base;
  for (size_t granule = offset / kGranuleSize; granule * kGranuleSize < offset + code->size_; ++granule) {
    // Not a load and a store, which would fault a fresh page twice.
    u32 none = 0;
    std::atomic_ref(firstInGranule[granule]).compare_exchange_strong(none, name, std::memory_order_release);
  }
}

void unregisterCode(const u8* chunk, size_t size) noexcept {
  const size_t offset = chunk - NearRegion::base();
  std::fill_n(firstInGranule + offset / kGranuleSize, size / kGranuleSize, 0);
}

}  // namespace hearth
