// First come the ranges, each as its distance from the last and its site, and an end mark. The sites follow in their
// first order, without those that nothing refers to: each as the position of its method among the entry's names, its
// IL offset and its caller.
#include "tiering/cache/site_record.h"

#include <algorithm>

#include "runtime/code_map.h"
#include "tiering/cache/name_reader.h"
#include "tiering/cache/name_writer.h"

namespace hearth::cache {
namespace {

class StoredSites final : public SiteTable {
 public:
  StoredSites(Reader ranges, const Entry& entry, MethodDesc* method, NameReader& names)
      : ranges_(ranges), entry_(entry), method_(method), names_(names) {}

  [[nodiscard]] u32 indexAt(u32 offset) const override {
    Reader in = ranges_;
    return scanRanges(in, offset);
  }

  [[nodiscard]] Site site(u32 index) const override {
    Reader in = ranges_;
    scanRanges(in, kNone);
    for (u32 skipped = 0; skipped < index * kNumbersPerSite; ++skipped) in.number();
    const u32 name = in.optional();
    return {name == kNone ? method_ : names_.method(entry_.names()[name]), in.number(), in.optional()};
  }

 private:
  static constexpr u32 kNumbersPerSite = 3;

  static u32 scanRanges(Reader& in, u32 offset) {
    u32 site = kNone;
    for (u32 start = 0, distance = 0; (distance = in.optional()) != kNone && (start += distance) <= offset;) {
      site = in.optional();
    }
    return site;
  }

  Reader ranges_;
  const Entry& entry_;
  MethodDesc* method_;
  NameReader& names_;
};

// For each site its new index, or kNone. A caller comes before what is inlined into it.
std::vector<u32> numberUsedSites(const CompiledCode& code) {
  std::vector<u32> numbers(code.sites.size(), kNone);
  for (const CodeRange& range : code.ranges) {
    for (u32 site = range.site; site != kNone && numbers[site] == kNone; site = code.sites[site].caller) {
      numbers[site] = 0;
    }
  }
  u32 count = 0;
  for (u32& number : numbers) number = number == kNone ? kNone : count++;
  return numbers;
}

}  // namespace

void writeSites(const CompiledCode& code, NameWriter& names, Draft& draft) {
  Writer& out = draft.payload;
  const std::vector<u32> numbers = numberUsedSites(code);
  const auto renumber = [&](u32 site) { return site == kNone ? kNone : numbers[site]; };
  CodeRange current;
  for (const CodeRange& range : code.ranges) {
    if (range.site == current.site) continue;
    out.optional(range.start - current.start);
    out.optional(renumber(range.site));
    current = range;
  }
  out.optional(kNone);

  const auto firstName = static_cast<i64>(draft.names.size());
  const auto positionOf = [&](MethodDesc* inlined) {
    const NameId name = names.nameOf(inlined);
    const size_t position = std::find(draft.names.begin() + firstName, draft.names.end(), name) - draft.names.begin();
    if (position == draft.names.size()) draft.names.push_back(name);
    return static_cast<u32>(position);
  };
  for (size_t index = 0; index < numbers.size(); ++index) {
    if (numbers[index] == kNone) continue;
    const Site& site = code.sites[index];
    out.optional(site.method == code.method ? kNone : positionOf(site.method));
    out.number(site.ilOffset);
    out.optional(renumber(site.caller));
  }
}

const SiteTable* readSites(Reader in, const Entry& entry, MethodDesc* method, NameReader& names) {
  return LoadContext::defaultContext().lowFrequencyHeap().make<StoredSites>(in, entry, method, names);
}

}  // namespace hearth::cache
