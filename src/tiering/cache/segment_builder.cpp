#include "tiering/cache/segment_builder.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "tiering/cache/segment.h"

namespace hearth::cache {
namespace {

constexpr size_t kBlockSize = size_t{1} << 20;

void append(std::vector<u8>& to, Bytes bytes) { to.insert(to.end(), bytes.begin(), bytes.end()); }

}  // namespace

NameId SegmentBuilder::addName(Name name) {
  names_.push_back(name);
  return names_.size() - 1;
}

NameId SegmentBuilder::addLiteral(std::u16string_view text) {
  const auto offset = static_cast<u32>(texts_.size());
  const auto length = static_cast<u32>(text.size());
  append(texts_, bytesOf<u32>({&length, 1}));
  append(texts_, bytesOf<char16_t>(text));
  texts_.resize(alignUp(texts_.size(), sizeof length));
  return addName({NameKind::Literal, 0, offset});
}

void SegmentBuilder::addEntry(u64 key, std::span<const u32> needed, std::span<const NameId> names, Bytes payload) {
  const size_t size =
      alignUp(sizeof(Entry) + needed.size_bytes() + names.size_bytes() + payload.size(), kEntryAlignment);
  if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < size) {
    blocks_.emplace_back().reserve(std::max(size, kBlockSize));
  }
  std::vector<u8>& block = blocks_.back();
  const size_t start = block.size();
  const Entry header{0, static_cast<u32>(size), key, static_cast<u32>(needed.size()), static_cast<u32>(names.size())};
  for (const Bytes part : {bytesOf<Entry>({&header, 1}), bytesOf(needed), bytesOf(names), payload}) append(block, part);
  block.resize(start + size);
  auto* entry = reinterpret_cast<Entry*>(&block[start]);
  entry->checksum = entry->computeChecksum();
  positions_.set(key, (sizeof(SegmentHeader) + entryBytes_) / kEntryAlignment);
  entryBytes_ += size;
}

const Entry* SegmentBuilder::find(u64 key) const {
  const u32 position = positions_.find(key);
  if (position == 0) return nullptr;
  size_t offset = (size_t{position} * kEntryAlignment) - sizeof(SegmentHeader);
  auto block = blocks_.begin();
  for (; offset >= block->size(); ++block) offset -= block->size();
  return reinterpret_cast<const Entry*>(&(*block)[offset]);
}

// Translates the modules and names of an older segment into those of the builder.
class SegmentBuilder::Merger {
 public:
  Merger(SegmentBuilder& builder, const Segment& older, std::vector<bool> isStale)
      : builder_(builder), older_(older), isStale_(std::move(isStale)), newNames_(older.names().size()) {
    findStaleModules();
    addModules();
    for (NameId id = 1; id < builder.names_.size(); ++id) known_.set(identityOf(builder.names_[id]), id);
  }

  void copy(const Entry& entry) {
    if (entry.key == kCallOrderKey) return copyCallOrder(entry);
    if (builder_.positions_.find(entry.key) != 0) return;
    draft_.clear();
    for (const u32 module : entry.modules()) draft_.modules.push_back(newModules_[module]);
    if (std::ranges::count(draft_.modules, kNone) != 0) return;
    for (const NameId name : entry.names()) draft_.names.push_back(translate(name));
    if (std::ranges::count(draft_.names, kNone) != 0) return;
    builder_.addEntry(entry.key, draft_.modules, draft_.names, entry.payload());
  }

 private:
  void copyCallOrder(const Entry& entry) {
    std::vector<NameId> order;
    for (const NameId old : entry.names()) {
      if (const NameId name = translate(old); name != kNone) order.push_back(name);
    }
    if (order.size() > builder_.callOrder.size()) builder_.callOrder = std::move(order);
  }

  [[nodiscard]] u32 positionOf(u64 moduleKey) const {
    const auto found = std::ranges::find(builder_.modules, moduleKey, &StoredModule::key);
    return found == builder_.modules.end() ? kNone : static_cast<u32>(found - builder_.modules.begin());
  }

  static u64 targetKey(std::span<const StoredModule> modules, const StoredModule::Reference& reference) {
    return reference.target == kNone ? 0 : modules[reference.target].key;
  }

  [[nodiscard]] bool isContradicted(const StoredModule& old) const {
    const u32 position = positionOf(old.key);
    // With the name under another key, it is an earlier build of that assembly.
    if (position == kNone) return std::ranges::count(builder_.modules, old.name, &StoredModule::name) != 0;
    const StoredModule& current = builder_.modules[position];
    return !current.hasSameContentAs(old) || std::ranges::any_of(old.references, [&](const auto& reference) {
      const auto same = std::ranges::find(current.references, reference.row, &StoredModule::Reference::row);
      return same != current.references.end() &&
             targetKey(builder_.modules, *same) != targetKey(older_.modules(), reference);
    });
  }

  void findStaleModules() {
    const std::span<const StoredModule> modules = older_.modules();
    for (size_t i = 0; i < modules.size(); ++i) isStale_[i] = isStale_[i] || isContradicted(modules[i]);
    const auto leadsToStale = [&](const auto& reference) {
      return reference.target == kNone || isStale_[reference.target];
    };
    for (bool hasSpread = true; std::exchange(hasSpread, false);) {
      for (size_t i = 0; i < modules.size(); ++i) {
        if (!isStale_[i] && std::ranges::any_of(modules[i].references, leadsToStale)) isStale_[i] = hasSpread = true;
      }
    }
  }

  void addModules() {
    const std::span<const StoredModule> modules = older_.modules();
    newModules_.assign(modules.size(), kNone);
    for (size_t i = 0; i < modules.size(); ++i) {
      if (isStale_[i] || (newModules_[i] = positionOf(modules[i].key)) != kNone) continue;
      newModules_[i] = builder_.modules.size();
      builder_.modules.emplace_back(modules[i]).references.clear();
    }
    for (size_t i = 0; i < modules.size(); ++i) {
      if (isStale_[i]) continue;
      auto& references = builder_.modules[newModules_[i]].references;
      for (const StoredModule::Reference& old : modules[i].references) {
        if (std::ranges::count(references, old.row, &StoredModule::Reference::row) != 0) continue;
        references.push_back({old.row, newModules_[old.target], old.isPredictable});
      }
    }
  }

  static u64 identityOf(std::u16string_view text) {
    return (XXH3_64bits(text.data(), text.size() * sizeof(char16_t)) << 4) | static_cast<u64>(NameKind::Literal);
  }

  [[nodiscard]] u64 identityOf(Name name) const {
    if (name.kind == NameKind::Literal) return identityOf(literalAt(builder_.texts_, name));
    return (u64{name.second} << 32) | (u64{name.first} << 4) | static_cast<u64>(name.kind);
  }

  // kNone if it mentions a stale module.
  NameId translate(NameId old) {
    if (old != 0 && newNames_[old] == 0) newNames_[old] = translate(older_.names()[old]);
    return newNames_[old];
  }

  NameId translate(Name name) {
    if (name.kind == NameKind::Literal) {
      const std::u16string_view text = older_.textOf(name);
      const NameId known = known_.find(identityOf(text));
      return known != 0 && literalAt(builder_.texts_, builder_.names_[known]) == text ? known
                                                                                      : builder_.addLiteral(text);
    }
    u32 first = name.first;
    if (name.kind == NameKind::Definition) first = newModules_[first];
    if (name.firstIsName()) first = translate(first);
    if (name.secondIsName()) name.second = translate(name.second);
    if (first == kNone || name.second == kNone) return kNone;
    name.first = first;
    NameId id = known_.find(identityOf(name));
    if (id == 0) known_.set(identityOf(name), id = builder_.addName(name));
    return id;
  }

  SegmentBuilder& builder_;
  const Segment& older_;
  std::vector<bool> isStale_;
  std::vector<u32> newModules_;
  std::vector<NameId> newNames_;
  WordMap known_;
  Draft draft_;
};

void SegmentBuilder::absorb(const Segment& older, std::vector<bool> isStale) {
  isWarmed |= older.isWarmed();
  Merger merger(*this, older, std::move(isStale));
  for (const Entry* entry : older.entries()) merger.copy(*entry);
}

std::vector<Bytes> SegmentBuilder::finish(u64 environment) {
  if (!callOrder.empty()) addEntry(kCallOrderKey, {}, callOrder, {});
  Writer writer;
  writeModules(writer, modules);
  moduleBytes_.assign(writer.bytes().begin(), writer.bytes().end());
  moduleBytes_.resize(alignUp(moduleBytes_.size(), kEntryAlignment));

  index_.assign(std::bit_ceil((3 * positions_.size() / 2) + 1), {});
  positions_.forEach([&](u64 key, u32 position) {
    u64 probe = key;
    while (index_[probe & (index_.size() - 1)].position != 0) ++probe;
    index_[probe & (index_.size() - 1)] = {static_cast<u32>(key >> 32), position};
  });

  const std::array<Bytes, 3> tables = {moduleBytes_, bytesOf<Name>(names_), texts_};
  header_ = {.checksum = 0,
             .environment = environment,
             .isWarmed = isWarmed ? 1U : 0U,
             .entryBytes = entryBytes_,
             .moduleBytes = static_cast<u32>(moduleBytes_.size()),
             .nameCount = static_cast<u32>(names_.size()),
             .textBytes = static_cast<u32>(texts_.size()),
             .indexSize = static_cast<u32>(index_.size())};
  header_.checksum = computeChecksum(header_, tables);

  std::vector<Bytes> pieces = {bytesOf<SegmentHeader>({&header_, 1})};
  pieces.insert(pieces.end(), blocks_.begin(), blocks_.end());
  pieces.insert(pieces.end(), tables.begin(), tables.end());
  pieces.push_back(bytesOf<IndexSlot>(index_));
  return pieces;
}

}  // namespace hearth::cache
