#include "diagnostics/snapshot/snapshot.h"

#include <xxhash.h>

#include <algorithm>

#include "diagnostics/failure.h"
#include "diagnostics/snapshot/format.h"
#include "types/object.h"

namespace hearth::diagnostics {
namespace {

// What lies between the header and the checksum.
Bytes checkedContents(Bytes file) {
  const size_t headerSize = kSnapshotMagic.size() + sizeof kSnapshotVersion;
  if (!std::string_view(reinterpret_cast<const char*>(file.data()), file.size()).starts_with(kSnapshotMagic)) {
    fail("it is neither a Hearth snapshot nor a .NET assembly");
  }
  if (file.size() < headerSize + sizeof(u64)) failDamaged("it is cut short");
  if (const auto version = readAt<u64>(file, kSnapshotMagic.size()); version != kSnapshotVersion) {
    fail("the snapshot has format version {}, and this Hearth reads version {}", version, kSnapshotVersion);
  }
  const Bytes hashed = file.first(file.size() - sizeof(u64));
  if (XXH3_64bits(hashed.data(), hashed.size()) != readAt<u64>(file, hashed.size())) {
    failDamaged("its checksum does not match, so it was cut short or changed");
  }
  return hashed.subspan(headerSize);
}

template <typename Item, typename Key>
const Item* findIn(const std::vector<Item>& items, Key key, Key Item::* member) {
  const auto found = std::ranges::find(items, key, member);
  return found != items.end() ? &*found : nullptr;
}

}  // namespace

void failDamaged(std::string_view what) { fail("the snapshot is damaged: {}", what); }

u32 HeapObject::headerWord() const { return readAt<u32>(bytes, Object::kHeaderSize - sizeof(u32)); }

u32 HeapObject::length() const { return readAt<u32>(bytes, Object::kHeaderSize + Object::kLengthOffset); }

u32 HeapObject::dataOffset() const {
  if (type->componentSize == 0) return Object::kDataOffset;
  return type->kind == "string" ? String::kCharsOffset : type->baseSize - Object::kHeaderSize;
}

Bytes HeapObject::data() const {
  const u64 size = type->componentSize == 0 ? type->instanceSize : u64{length()} * type->componentSize;
  return slice(bytes, u64{Object::kHeaderSize} + dataOffset(), size);
}

Snapshot::Snapshot(MappedFile file) : file_(std::move(file)) {
  Bytes rest = checkedContents(file_.bytes());
  for (;;) {
    const auto header = readAt<RunHeader>(rest);
    const Bytes objects = slice(rest, sizeof header, header.size);
    rest = rest.subspan(sizeof header + header.size);
    if (objects.empty()) break;
    runs_.push_back({header.start, objects});
  }
  std::ranges::sort(runs_, {}, &Run::start);
  Address end = 0;
  for (const Run& run : runs_) {
    if (run.start < end || __builtin_add_overflow(run.start, run.bytes.size(), &end)) failDamaged("objects overlap");
  }
  try {
    description_ = decodeDescription(rest);
  } catch (const std::exception& error) {
    failDamaged(error.what());
  }
  for (const TypeInfo& type : description_.types) types_.emplace(type.address, &type);
}

const TypeInfo* Snapshot::findType(Address address) const {
  const auto found = types_.find(address);
  return found != types_.end() ? found->second : nullptr;
}

const TypeInfo& Snapshot::type(Address address) const {
  const TypeInfo* type = findType(address);
  if (type == nullptr) failDamaged(fmt::format("it has no type {:#x}", address));
  return *type;
}

std::vector<const TypeInfo*> Snapshot::lineage(const TypeInfo& last) const {
  std::vector<const TypeInfo*> types = {&last};
  while (types.back()->parent != 0) {
    if (types.size() > types_.size()) failDamaged("a type derives from itself");
    types.push_back(&type(types.back()->parent));
  }
  std::ranges::reverse(types);
  return types;
}

const MethodInfo& Snapshot::method(u32 index) const {
  if (index >= description_.methods.size()) failDamaged(fmt::format("it has no method {}", index));
  return description_.methods[index];
}

const ThreadInfo* Snapshot::findThread(u32 id) const { return findIn(description_.threads, id, &ThreadInfo::id); }

const ContextInfo* Snapshot::findContext(Address address) const {
  return findIn(description_.contexts, address, &ContextInfo::address);
}

HeapObject Snapshot::objectIn(const Run& run, u64 offset) const {
  HeapObject object = {run.start + offset + Object::kHeaderSize, nullptr, run.bytes.subspan(offset)};
  object.type = &type(readAt<Address>(object.bytes, Object::kHeaderSize));
  const u64 components = object.type->componentSize != 0 ? u64{object.length()} * object.type->componentSize : 0;
  const u64 size = alignUp(object.type->baseSize + components, 8);
  if (size < Object::kMinimumSize) failDamaged("an object is too small");
  object.bytes = slice(object.bytes, 0, size);
  return object;
}

std::optional<HeapObject> Snapshot::objectAround(Address address) const {
  const auto after = std::ranges::upper_bound(runs_, address, {}, &Run::start);
  if (after == runs_.begin()) return std::nullopt;
  const Run& run = after[-1];
  for (u64 offset = 0; offset < run.bytes.size();) {
    const HeapObject object = objectIn(run, offset);
    offset += object.bytes.size();
    if (address - run.start < offset) return object;
  }
  return std::nullopt;
}

std::optional<HeapObject> Snapshot::findObject(Address address) const {
  const std::optional<HeapObject> object = objectAround(address);
  return object && object->address == address ? object : std::nullopt;
}

}  // namespace hearth::diagnostics
