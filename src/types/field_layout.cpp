// Places fields where dotnet does, since programs can observe sizes and offsets.
//
//   Explicit    At the declared offsets. A reference may overlap only another reference, and a byref only a byref.
//   Sequential  In declared order, aligned up to the packing. It applies only while no field holds a reference.
//   Auto        Small fields fill the gap that the parent leaves. Then come references, the other scalars by falling
//               size, and last the structs in declared order.
#include "types/field_layout.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "metadata/primitive_size.h"
#include "support/error.h"
#include "types/load_context.h"
#include "types/load_errors.h"
#include "types/publish.h"
#include "types/signature_decoder.h"
#include "types/type_factory.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

using metadata::FieldFlags;
using metadata::SignatureReader;

constexpr u32 kWord = 8;
constexpr u64 kMaxSize = (u64{1} << 27) - 8;

struct Field {
  u32 index = 0;  // among all the fields of the type
  u32 size = kWord;
  u32 alignment = kWord;
  const InstanceLayout* nested = nullptr;  // of a struct that is no enum or primitive
  bool isByRefLike = false;
  ReferenceMap references = {};
  ReferenceMap byRefs = {};
  u64 offset = 0;

  bool isReference() const { return nested == nullptr && !references.empty(); }
  u64 end() const { return offset + size; }
};

Field scalar(u32 size) { return {.size = size, .alignment = size}; }
Field reference() { return {.references = ReferenceMap::singleReference()}; }

// Fields of one rank keep their declared order.
template <typename Rank>
void sortByFallingRank(std::vector<Field>& fields, Rank rank) {
  std::ranges::sort(fields, {}, [&](const Field& field) { return std::pair(-i64{rank(field)}, field.index); });
}

// Only a struct is loaded for this, and no further than its layout.
Field readField(MethodTable* owner, metadata::Blob signature, u32 depth) {
  SignatureReader reader(signature);
  reader.readFieldHeader();
  reader.skipModifiers();
  SignatureReader ahead = reader;
  ahead.consume(ElementType::GenericInst);
  switch (const ElementType kind = ahead.readElementType()) {
    case ElementType::Class:
    case ElementType::String:
    case ElementType::Object:
    case ElementType::SzArray:
    case ElementType::Array: return reference();
    case ElementType::Ptr:
    case ElementType::FnPtr: return scalar(kWord);
    case ElementType::ByRef: return {.isByRefLike = true, .byRefs = ReferenceMap::singleReference()};
    case ElementType::Void: refuseType(owner->definition(), "a field has the type void");
    default:
      if (const u32 size = primitiveSize(kind)) return scalar(size);
  }
  const TypeHandle type = SignatureDecoder(owner->module(), owner->genericContext()).readType(reader);
  if (!type.isValueType()) return reference();
  if (const u32 size = primitiveSize(type.elementType())) return scalar(size);
  TypeFactory::layOut(type.asMethodTable(), depth + 1);
  const InstanceLayout& layout = type.asMethodTable()->eeClass().layout;
  return {0, layout.size, layout.alignment, &layout, type.isByRefLike(), layout.references, layout.byRefs};
}

// The map of `repeats` copies of the fields, `stride` bytes apart, after what is inherited.
ReferenceMap mergeMaps(ReferenceMap inherited, std::span<const Field> fields, ReferenceMap Field::* map, Arena& heap,
                       u32 repeats = 1, u32 stride = 0) {
  std::vector<u32> offsets;
  for (const Field& field : fields) {
    (field.*map).forEachOffset([&](u32 offset) {
      for (u32 i = 0; i < repeats; ++i) offsets.push_back(static_cast<u32>(field.offset) + offset + i * stride);
    });
  }
  if (offsets.empty()) return inherited;
  inherited.forEachOffset([&](u32 offset) { offsets.push_back(offset); });
  std::ranges::sort(offsets);
  offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
  return ReferenceMap::fromOffsets(offsets, heap);
}

// The alignments that the platform's ABI demands and metadata does not state. Zero for other types.
u32 intrinsicAlignment(const TypeDefinition& type) {
  if (!type.isIntrinsic) return 0;
  if (type.name == "Int128" || type.name == "UInt128" || type.name == "Vector128`1") return 16;
  if (type.name == "Vector256`1") return 32;
  return type.name == "Vector512`1" ? 64 : 0;
}

class InstanceLayoutBuilder {
 public:
  InstanceLayoutBuilder(MethodTable* type, const MethodTable* parent, u32 depth)
      : type_(type), definition_(type->definition()), parent_(parent) {
    if (parent != nullptr) inherited_ = parent->eeClass().layout;
    end_ = inherited_.size;
    for (u32 index = 0; index < definition_.fields.size(); ++index) {
      const metadata::FieldRow row = definition_.metadata().field(definition_.fields[index]);
      if ((row.flags() & FieldFlags::kStatic) != 0) continue;
      if (type->isInterface()) refuse("an interface cannot have instance fields");
      Field& field = fields_.emplace_back(readField(type, row.signature(), depth));
      field.index = index;
      if (field.isByRefLike && !definition_.isByRefLike)
        refuse("only a byref-like type can have a byref or byref-like field");
      holdsReferences_ |= !field.references.empty();
    }
  }

  InstanceLayout build() {
    const LayoutKind kind = type_->isInterface() || type_->isEnum() ? LayoutKind::Auto : type_->layoutKind();
    if (kind != LayoutKind::Auto) readClassLayout();
    if (definition_.inlineArrayLength != 0 &&
        (fields_.size() != 1 || kind == LayoutKind::Explicit || declaredSize_ != 0)) {
      refuse("an inline array needs exactly one instance field, and neither explicit layout nor a size");
    }
    if (kind == LayoutKind::Explicit) {
      placeExplicitly();
    } else if (kind == LayoutKind::Sequential && !holdsReferences_ && (hasTrivialParent() || parentIsSequential())) {
      placeSequentially();
    } else {
      placeAutomatically();
    }
    if (definition_.inlineArrayLength != 0) end_ *= definition_.inlineArrayLength;
    if (const u32 alignment = intrinsicAlignment(definition_)) layout_.alignment = alignment;
    if (definition_.isIntrinsic && definition_.isCoreLibType("System.Numerics", "Vector`1"))
      end_ = numericsVectorSize();
    if (end_ > kMaxSize) refuse("it is too large");
    return finish(kind);
  }

 private:
  [[noreturn]] void refuse(std::string_view reason) const { refuseType(definition_, reason); }
  bool hasTrivialParent() const { return type_->isValueType() || parent_ == nullptr || parent_->parent() == nullptr; }
  bool parentIsSequential() const { return inherited_.isAsDeclared && !parent_->hasExplicitLayout(); }
  u32 repeats() const { return std::max(1U, definition_.inlineArrayLength); }

  void readClassLayout() {
    if (!hasTrivialParent() && parent_->layoutKind() == LayoutKind::Auto) {
      refuse("it has sequential or explicit layout and its parent has not");
    }
    const auto row = definition_.metadata().classLayoutOf(definition_.token);
    if (!row) return;
    if (row->packing() > 128 || std::popcount(row->packing()) > 1) refuse("its packing is invalid");
    if (row->packing() != 0) packing_ = row->packing();
    declaredSize_ = row->size();
  }

  void append(Field& field, u32 alignment) {
    field.offset = alignUp(end_, alignment);
    end_ = field.end();
  }

  void placeSequentially() {
    for (Field& field : fields_) append(field, std::min(field.alignment, packing_));
    finishAsDeclared(true);
  }

  void placeExplicitly() {
    if (type_->isGeneric()) refuse("generic types cannot have explicit layout");
    for (Field& field : fields_) {
      const auto offset = definition_.metadata().fieldOffsetOf(definition_.fields[field.index]);
      if (!offset || *offset > kMaxSize) refuse("a field has no valid offset");
      // dotnet counts the parent twice.
      field.offset = (u64{inherited_.size} * 2) + *offset;
      end_ = std::max(end_, field.end());
    }
    checkOverlaps(&Field::references);
    checkOverlaps(&Field::byRefs);
    finishAsDeclared(type_->isValueType());
  }

  void checkOverlaps(ReferenceMap Field::* map) const {
    for (const Field& field : fields_) {
      (field.*map).forEachOffset([&](u32 inner) {
        const u64 offset = field.offset + inner;
        const auto conflicts = [&](const Field& other) {
          if (&other == &field || other.end() <= offset || other.offset >= offset + kWord) return false;
          bool agrees = false;
          (other.*map).forEachOffset([&](u32 theirs) { agrees |= other.offset + theirs == offset; });
          return !agrees;
        };
        if (offset % kWord != 0 || std::ranges::any_of(fields_, conflicts)) {
          refuse(
              fmt::format("it contains an object field at offset {} that is incorrectly aligned or overlapped by a "
                          "non-object field",
                          offset));
        }
      });
    }
  }

  void finishAsDeclared(bool padsToAlignment) {
    layout_.isAsDeclared = true;
    layout_.alignment = hasTrivialParent() ? 1 : std::min(inherited_.alignment, packing_);
    for (const Field& field : fields_)
      layout_.alignment = std::max(layout_.alignment, std::min(field.alignment, packing_));
    if (declaredSize_ != 0) {
      end_ = std::max(end_, u64{inherited_.size} + declaredSize_);
    } else if (padsToAlignment) {
      end_ = alignUp(end_, layout_.alignment);
    }
    if (holdsReferences_) {
      layout_.alignment = kWord;
      end_ = alignUp(end_, kWord);
    }
    if (type_->isValueType()) end_ = std::max<u64>(end_, 1);
  }

  void placeAutomatically() {
    const auto rank = [](const Field& field) { return field.nested != nullptr ? 0 : field.size + field.isReference(); };
    sortByFallingRank(fields_, rank);
    std::span<Field> waiting = fields_;
    while (end_ % kWord != 0 && !waiting.empty()) {
      const u64 gap = u64{1} << std::countr_zero(end_);
      const auto filler = std::ranges::find_if(waiting, [&](const Field& field) { return rank(field) <= gap; });
      if (filler == waiting.begin() || filler == waiting.end() || filler->nested != nullptr) break;
      std::rotate(waiting.begin(), filler, filler + 1);
      append(waiting.front(), waiting.front().size);
      waiting = waiting.subspan(1);
    }
    u32 largestAlignment = 1;
    for (Field& field : waiting) {
      append(field, field.alignment);
      largestAlignment = std::max(largestAlignment, field.nested != nullptr ? field.alignment : kWord);
    }
    if (!type_->isValueType()) return;
    end_ = std::max<u64>(end_, 1);
    if (end_ <= kWord) {
      layout_.alignment = std::bit_ceil(static_cast<u32>(end_));
    } else {
      layout_.alignment = holdsReferences_ ? kWord : largestAlignment;
    }
    end_ = alignUp(end_, layout_.alignment);
  }

  InstanceLayout finish(LayoutKind kind) {
    Arena& heap = type_->eeClass().context->lowFrequencyHeap();
    layout_.size = static_cast<u32>(end_);
    const u32 stride = fields_.empty() ? 0 : fields_.front().size;
    layout_.references = mergeMaps(inherited_.references, fields_, &Field::references, heap, repeats(), stride);
    layout_.byRefs = mergeMaps({}, fields_, &Field::byRefs, heap, repeats(), stride);
    layout_.hasAutoLayout = kind == LayoutKind::Auto && !type_->isEnum();
    if (fields_.empty()) {
      layout_.isTightlyPacked = layout_.size == inherited_.size;
      return layout_;
    }

    const auto offsets = heap.makeArray<u32>(definition_.fields.size());
    std::ranges::sort(fields_, {}, &Field::offset);
    u64 covered = inherited_.size;
    for (const Field& field : fields_) {
      offsets[field.index] = static_cast<u32>(field.offset);
      layout_.isTightlyPacked &= field.offset == covered && (field.nested == nullptr || field.nested->isTightlyPacked);
      layout_.hasAutoLayout |= field.nested != nullptr && field.nested->hasAutoLayout;
      covered = field.end();
    }
    layout_.isTightlyPacked &= covered * repeats() == end_;
    layout_.fieldOffsets = offsets;
    return layout_;
  }

  MethodTable* type_;
  const TypeDefinition& definition_;
  const MethodTable* parent_;
  InstanceLayout inherited_;
  std::vector<Field> fields_;
  bool holdsReferences_ = false;
  u32 packing_ = 128;
  u32 declaredSize_ = 0;
  u64 end_ = 0;
  InstanceLayout layout_;
};

StaticsLayout layOutStatics(MethodTable* type, bool perThread, std::span<u32> offsets) {
  std::vector<Field> fields;
  const std::span<FieldDesc> all = type->fields();
  for (u32 index = 0; index < all.size(); ++index) {
    const FieldDesc& desc = all[index];
    if (!desc.isStatic() || desc.isLiteral() || desc.hasRva() || desc.isThreadStatic() != perThread) continue;
    Field& field = fields.emplace_back(readField(type, desc.signatureBlob(), 0));
    field.index = index;
    if (field.isByRefLike) refuseType(type->definition(), "a static field cannot be a byref or byref-like");
    // A struct that fits a word can then be read and written whole.
    if (field.size <= kWord) field.alignment = std::max(field.alignment, std::bit_ceil(field.size));
  }
  sortByFallingRank(fields, [](const Field& field) { return field.alignment + field.isReference(); });
  u64 end = 0;
  for (Field& field : fields) {
    field.offset = alignUp(end, field.alignment);
    end = field.end();
    if (end > INT32_MAX) refuseType(type->definition(), "its statics are too large");
    offsets[field.index] = static_cast<u32>(field.offset);
  }
  return {static_cast<u32>(end), fields.empty() ? 1 : fields.front().alignment,
          mergeMaps({}, fields, &Field::references, type->loadContext().lowFrequencyHeap())};
}

}  // namespace

InstanceLayout layOutInstanceFields(MethodTable* type, const MethodTable* parent, u32 depth) {
  return InstanceLayoutBuilder(type, parent, depth).build();
}

const StaticsLayouts& staticsLayoutsOf(MethodTable* type) {
  auto& slot = type->auxiliary().staticsLayouts;
  if (const StaticsLayouts* known = slot.load(std::memory_order_acquire)) return *known;
  Arena& heap = type->loadContext().lowFrequencyHeap();
  const auto offsets = heap.makeArray<u32>(type->fields().size());
  const StaticsLayouts layouts{layOutStatics(type, false, offsets), layOutStatics(type, true, offsets), offsets};
  return *publish(slot, heap.make<StaticsLayouts>(layouts));
}

}  // namespace hearth
