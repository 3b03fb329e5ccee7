// Maps an address in generated code to what is known about it. Reading takes no lock, and is safe in a signal handler.
#pragma once

#include <atomic>
#include <span>

#include "runtime/compiled_code.h"

namespace hearth {

class Arena;

// The sites of code from the cache. They stay in its file, and the methods that they name are not made until asked for.
class SiteTable {
 public:
  // The index of the site at this offset in the code, or kNone.
  [[nodiscard]] virtual u32 indexAt(u32 offset) const = 0;
  [[nodiscard]] virtual Site site(u32 index) const = 0;

 protected:
  ~SiteTable() = default;
};

// One installed function, with its tables packed. Without a method it is a block of entry thunks.
class CodeInfo {
 public:
  // The protected code from `start` to the next range. `region` is kNone where there is none.
  struct HandlerRange {
    u32 start;
    u32 region;
    u32 landing;
  };

  struct HandlerRegion : Region {
    mutable std::atomic<const void*> filterCode;  // null until the filter first runs
  };

  CodeInfo(const u8* start, u32 size) : start_(start), size_(size) {}
  // `storedSites`, unless null, stand in for the sites of `code`.
  CodeInfo(std::span<const u8> bytes, const CompiledCode& code, const SiteTable* storedSites, Arena& arena);

  const u8* start() const { return start_; }
  u32 size() const { return size_; }
  MethodDesc* method() const { return method_; }
  Tier tier() const { return tier_; }
  CodeKind kind() const { return kind_; }

  // `pc` lies in the instruction that is asked about. Where the back end named no site, it is the start of the method.
  Site siteAt(const u8* pc) const;
  // The call that `site` was inlined at. Its `caller` must not be kNone.
  Site callerOf(const Site& site) const {
    return storedSites_ != nullptr ? storedSites_->site(site.caller) : sites_[site.caller];
  }

  // Null outside all regions.
  const HandlerRange* handlersAt(const u8* pc) const { return handlers_ != nullptr ? findHandlers(pc) : nullptr; }
  const HandlerRegion& region(u32 index) const { return handlers_->regions[index]; }
  i32 filterFrameOffset() const { return handlers_->filterFrameOffset; }

 private:
  friend const CodeInfo* findCode(const void* pc) noexcept;
  friend void registerCode(CodeInfo* code, CodeInfo* previous) noexcept;

  // `site` indexes `sites_`. Code without inlining, such as all baseline code, has no such table: there it is the IL
  // offset itself.
  struct SiteRange {
    u32 start;
    u32 site;
  };

  struct Handlers {
    std::span<const HandlerRange> ranges;
    const HandlerRegion* regions;
    i32 filterFrameOffset;
  };

  void packSites(const CompiledCode& code, Arena& arena);
  void packHandlers(const CompiledCode& code, Arena& arena);
  const HandlerRange* findHandlers(const u8* pc) const;

  const u8* start_;
  u32 size_;
  u32 siteRangeCount_ = 0;
  std::atomic<const CodeInfo*> next_ = nullptr;  // in the same chunk
  MethodDesc* method_ = nullptr;
  const Handlers* handlers_ = nullptr;
  const SiteRange* siteRanges_ = nullptr;
  const Site* sites_ = nullptr;
  const SiteTable* storedSites_ = nullptr;
  Tier tier_ = Tier::Baseline;
  CodeKind kind_ = CodeKind::Method;
};

// Null for any address outside generated code.
const CodeInfo* findCode(const void* pc) noexcept;

// The code and its CodeInfo lie in the near region. A chunk of code is filled upwards by one thread at a time, and
// `previous` is what that chunk got last, or null.
void registerCode(CodeInfo* code, CodeInfo* previous) noexcept;

// Forgets a whole chunk, in which no thread is running.
void unregisterCode(const u8* chunk, size_t size) noexcept;

}  // namespace hearth
