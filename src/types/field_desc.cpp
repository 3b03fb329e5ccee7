#include "types/field_desc.h"

#include "types/field_layout.h"
#include "types/load_errors.h"
#include "types/module.h"

namespace hearth {

std::string_view FieldDesc::name() const { return module()->metadata().field(token_).name(); }

std::span<const u8> FieldDesc::signatureBlob() const { return module()->metadata().field(token_).signature(); }

TypeHandle FieldDesc::loadType() {
  metadata::SignatureReader reader(signatureBlob());
  reader.readFieldHeader();
  const TypeHandle type = module()->readType(reader, owner_->genericContext());
  type_.store(type, std::memory_order_release);
  return type;
}

u32 FieldDesc::staticOffset() {
  return staticsLayoutsOf(owner_).fieldOffsets[static_cast<size_t>(this - owner_->fields().data())];
}

std::span<const u8> FieldDesc::rvaData() {
  const auto rva = module()->metadata().fieldRvaOf(token_);
  if (!rva) metadata::raiseBadImage("a field has no data in the image");
  if (type().valueHoldsReferencesOrByRefs()) refuseType(owner_->definition(), "a field in the image holds references");
  return {module()->fieldData(*rva, type().valueSize()), type().valueSize()};
}

const StaticsLayout& staticsLayout(MethodTable* type) { return staticsLayoutsOf(type).plain; }

const StaticsLayout& threadStaticsLayout(MethodTable* type) { return staticsLayoutsOf(type).perThread; }

}  // namespace hearth
