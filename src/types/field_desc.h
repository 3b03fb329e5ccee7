#pragma once

#include <atomic>
#include <span>
#include <string_view>

#include "types/method_table.h"

namespace hearth {

// A field of one exact type. There is one for each, so pointers compare.
class FieldDesc {
 public:
  MethodTable* owner() const { return owner_; }  // the type that declares it
  Module* module() const { return owner_->module(); }
  u32 token() const { return token_; }
  std::string_view name() const;  // followed by a zero byte
  u16 attributes() const { return attributes_; }

  bool isStatic() const { return (attributes_ & 0x10) != 0; }  // thread statics, literals and RVA fields too
  bool isInitOnly() const { return (attributes_ & 0x20) != 0; }
  bool isLiteral() const { return (attributes_ & 0x40) != 0; }  // has no storage
  bool hasRva() const { return (attributes_ & 0x100) != 0; }
  bool isThreadStatic() const { return isThreadStatic_; }

  // Loads it on first use.
  TypeHandle type() {
    const TypeHandle known = type_.load(std::memory_order_acquire);
    return known ? known : loadType();
  }

  // From the first instance field, or from the start of the owner's statics or thread statics.
  u32 offset() { return isStatic() ? staticOffset() : offset_; }

  // The bytes of an RVA field, in the image.
  std::span<const u8> rvaData();

  std::span<const u8> signatureBlob() const;

 private:
  friend class MethodTable;

  TypeHandle loadType();
  u32 staticOffset();

  MethodTable* owner_;
  std::atomic<TypeHandle> type_;
  u32 token_;
  u32 offset_;
  u16 attributes_;
  bool isThreadStatic_;
};

// A block that holds a type's statics, unboxed. Literals and RVA fields take no room in it.
struct StaticsLayout {
  u32 size = 0;
  u32 alignment = 1;
  ReferenceMap references;
};

// Computed on first use, which loads the structs among the statics.
const StaticsLayout& staticsLayout(MethodTable* type);
const StaticsLayout& threadStaticsLayout(MethodTable* type);

}  // namespace hearth
