// The hot half of a class, struct, interface or array type, and the first word of each of its objects.
//
// CoreLib reads the first 0x40 bytes and the start of the auxiliary data, so their layout is fixed. The vtable follows
// the MethodTable in memory. Every MethodTable that the loader hands out is fully loaded, along with its parent, type
// arguments and element. Its interfaces, methods and fields are loaded when asked for, which can throw.
#pragma once

#include <atomic>
#include <span>
#include <string_view>

#include "types/call_target.h"
#include "types/dispatch_cache.h"
#include "types/ee_class.h"
#include "types/reference_map.h"
#include "types/type_handle.h"

namespace hearth {

class Assembly;
class FieldDesc;
class MethodDesc;
class TypeInitRecord;
struct StaticsLayouts;

// What differs between instantiations, and is written after loading or seldom read.
struct AuxiliaryData {
  static constexpr u32 kBitwiseComparable = 0x4;
  static constexpr u32 kBitwiseComparableChecked = 0x2;
  static constexpr u32 kStreamOverridesChecked = 0x400;
  static constexpr u32 kStreamReadOverridden = 0x800;
  static constexpr u32 kStreamWriteOverridden = 0x1000;

  std::atomic<u32> flags;        // CoreLib reads them at 0
  std::atomic<u8> typeInitFlag;  // the runtime sets it once the initializer has finished well
  LoadContext* context;
  Object* runtimeType;  // CoreLib reads it at 0x10

  // These belong to the runtime.
  std::atomic<u8*> statics;
  std::atomic<u32> threadStaticIndex;
  std::atomic<TypeInitRecord*> initRecord;
  std::atomic<void*> stubs;  // allocators, boxing and marshalling helpers

  // These belong to the loader.
  const TypeHandle* arguments;
  std::atomic<std::atomic<MethodDesc*>*> methods;
  std::atomic<FieldDesc*> fields;
  std::atomic<const StaticsLayouts*> staticsLayouts;
  std::atomic<const std::span<MethodTable* const>*> interfaces;
  std::atomic<bool> interfacesLoaded;
  std::atomic<MethodTable*> vectorType;
};

class MethodTable {
 public:
  // Offsets for generated code.
  static constexpr u32 kFlagsOffset = 0x00;  // the low 16 bits are the component size of an array or string
  static constexpr u32 kBaseSizeOffset = 0x04;
  static constexpr u32 kParentOffset = 0x10;
  static constexpr u32 kDispatchCacheOffset = 0x18;
  static constexpr u32 kAuxiliaryOffset = 0x20;
  static constexpr u32 kElementOffset = 0x30;
  static constexpr u32 kDisplayOffset = 0x48;
  static constexpr u32 kVtableOffset = 0x88;
  static constexpr u32 kRuntimeTypeOffset = 0x10;  // in the auxiliary data

  // The display lists the first ancestors by depth, the type itself included, and is padded with nulls. So for a class
  // C with `depth() < kDisplaySize`, an object is a C exactly if the word at `displayOffset(C.depth())` is C. Casts to
  // deeper classes, and to variant delegates, go through the dispatch cache.
  static constexpr u32 kDisplaySize = 8;
  static constexpr u32 displayOffset(u32 depth) { return kDisplayOffset + depth * 8; }
  static constexpr u32 slotOffset(u32 slot) { return kVtableOffset + slot * 8; }

  static constexpr u32 kHasComponentSize = 0x80000000;
  static constexpr u32 kOpen = 0x20000000;
  static constexpr u32 kDynamicInterfaceCastable = 0x10000000;
  static constexpr u32 kHasReferences = 0x01000000;
  static constexpr u32 kCollectible = 0x00200000;
  static constexpr u32 kHasFinalizer = 0x00100000;
  static constexpr u32 kCategoryMask = 0xF0000;
  static constexpr u32 kCategoryClass = 0x00000;
  static constexpr u32 kCategoryStruct = 0x40000;
  static constexpr u32 kCategoryNullable = 0x50000;
  static constexpr u32 kCategoryEnum = 0x60000;
  static constexpr u32 kCategoryPrimitive = 0x70000;
  static constexpr u32 kCategoryArray = 0x80000;
  static constexpr u32 kCategoryVector = 0xA0000;
  static constexpr u32 kCategoryInterface = 0xC0000;
  // Only without kHasComponentSize.
  static constexpr u32 kByRefLike = 0x1000;
  static constexpr u32 kHasDefaultConstructor = 0x200;
  static constexpr u32 kGenericDefinition = 0x30;
  static constexpr u32 kGenericInstantiation = 0x10;

  // Kind.
  u32 flags() const { return flags_; }
  ElementType elementType() const { return elementType_; }  // as TypeHandle::elementType
  bool isValueType() const { return (flags_ & kCategoryInterface) == kCategoryStruct; }
  bool isPrimitive() const { return category() == kCategoryPrimitive; }  // IntPtr, UIntPtr and Void too
  bool isEnum() const { return category() == kCategoryEnum; }
  bool isNullable() const { return category() == kCategoryNullable; }
  bool isInterface() const { return category() == kCategoryInterface; }
  bool isArray() const { return (flags_ & kCategoryInterface) == kCategoryArray; }
  bool isVector() const { return category() == kCategoryVector; }  // T[], as opposed to T[,] and T[*]
  bool isString() const { return hasComponentSize() && !isArray(); }
  bool isDelegate() const { return definition().isDelegate; }  // derives from MulticastDelegate
  bool isByRefLike() const { return (flags_ & (kHasComponentSize | kByRefLike)) == kByRefLike; }
  bool isSealed() const { return (attributes() & 0x100) != 0; }  // arrays too, although they are covariant
  bool isAbstract() const { return (attributes() & 0x80) != 0; }
  bool isBeforeFieldInit() const { return (attributes() & 0x100000) != 0; }
  bool isIntrinsic() const { return definition().isIntrinsic; }
  bool isCollectible() const { return (flags_ & kCollectible) != 0; }
  bool isDynamicInterfaceCastable() const { return (flags_ & kDynamicInterfaceCastable) != 0; }
  bool hasFinalizer() const { return (flags_ & kHasFinalizer) != 0; }
  bool hasCriticalFinalizer() const { return definition().hasCriticalFinalizer; }

  // Identity. An array has CoreLib's definition without name or token, and the module of its element.
  EEClass& eeClass() const { return *class_; }
  TypeDefinition& definition() const { return *class_->definition; }
  std::string_view name() const { return definition().name; }  // as in metadata: "List`1"; followed by a zero byte
  std::string_view nameSpace() const { return definition().nameSpace; }
  bool hasName(std::string_view space, std::string_view simple) const {
    return name() == simple && nameSpace() == space;
  }
  u32 token() const { return definition().token; }
  u32 attributes() const { return definition().attributes; }
  Module* module() const { return isArray() ? element().module() : definition().module; }
  Assembly* assembly() const;
  bool isCoreLib() const;  // its definition is; false for arrays
  bool isModuleType() const { return token() == 0x02000001; }
  MethodTable* enclosingType() const;  // a definition, or null
  LoadContext& loadContext() const { return *auxiliary_->context; }
  AuxiliaryData& auxiliary() const { return *auxiliary_; }

  // Generics. The instantiation of a generic definition is its own parameters.
  Instantiation instantiation() const { return {auxiliary_->arguments, definition().parameters.size()}; }
  GenericContext genericContext() const { return {instantiation(), {}}; }
  bool isGeneric() const { return !definition().parameters.empty(); }
  bool isGenericDefinition() const { return isGeneric() && definition().typical == this; }
  bool isOpen() const { return (flags_ & kOpen) != 0; }
  bool hasVariance() const { return definition().hasVariance; }
  bool hasSameDefinition(const MethodTable* other) const { return &definition() == &other->definition(); }
  MethodTable* genericDefinition() const;  // itself if it is not generic

  // Inheritance.
  MethodTable* parent() const { return parent_; }      // null for Object, interfaces and <Module>
  u32 depth() const { return depth_; }                 // the number of ancestors
  bool isSubclassOf(const MethodTable* other) const {  // or the same type
    if (other->depth_ < kDisplaySize) return display_[other->depth_] == other;
    const MethodTable* type = this;
    while (type->depth_ > other->depth_) type = type->parent_;
    return type == other;
  }
  MethodTable* ancestorWith(const TypeDefinition& wanted) const;  // itself too; null if there is none
  std::span<MethodTable* const> interfaces() const;               // all of them, inherited ones first

  // Layout. Field offsets and reference maps count from the first field, which in an object is at byte 8.
  u32 baseSize() const { return baseSize_; }  // with the header word and the MethodTable pointer
  bool hasComponentSize() const { return (flags_ & kHasComponentSize) != 0; }
  u32 componentSize() const { return hasComponentSize() ? flags_ & 0xFFFF : 0; }
  u32 instanceSize() const { return class_->layout.size; }  // of the fields; for a value type, its `sizeof`
  u32 valueSize() const { return isValueType() ? class_->layout.size : 8; }
  u32 valueAlignment() const { return isValueType() ? class_->layout.alignment : 8; }
  bool hasReferences() const { return (flags_ & kHasReferences) != 0; }  // in its fields or elements
  bool hasByRefs() const { return !class_->layout.byRefs.empty(); }
  ReferenceMap references() const { return references_; }  // for an array, those of one element
  LayoutKind layoutKind() const { return static_cast<LayoutKind>(attributes() >> 3 & 3); }  // as declared
  bool hasExplicitLayout() const { return layoutKind() == LayoutKind::Explicit; }
  u32 inlineArrayLength() const { return definition().inlineArrayLength; }  // zero for other types

  // Arrays.
  TypeHandle element() const { return TypeHandle::fromBits(perInstantiation_); }
  u32 rank() const { return isVector() ? 1 : (baseSize_ - 24) / 8; }
  u32 arrayDataOffset() const { return baseSize_ - 8; }

  // Nullable<T>. Its `hasValue` is at offset 0.
  MethodTable* nullableValueType() const { return instantiation()[0].asMethodTable(); }
  u32 nullableValueOffset() const { return nullableValueOffset_; }

  // Members that the type itself declares, in metadata order. types/members.h finds them by name.
  u32 methodCount() const;
  MethodDesc* method(u32 index);
  MethodDesc* methodByToken(u32 token);  // null if it belongs to another type
  std::span<FieldDesc> fields();         // instance and static
  FieldDesc* fieldByToken(u32 token);
  bool hasClassInitializer() const { return definition().initializerToken != 0; }
  MethodDesc* classInitializer();    // or null
  MethodDesc* defaultConstructor();  // of any accessibility, or null

  // Dispatch; see types/dispatch.h. An interface has no vtable.
  u32 slotCount() const { return slotCount_; }
  std::atomic<CallTarget*>* vtable() { return reinterpret_cast<std::atomic<CallTarget*>*>(this + 1); }
  DispatchCache* dispatchCache() const { return dispatchCache_.load(std::memory_order_acquire); }

 private:
  friend class TypeFactory;
  friend struct DispatchCache;

  enum class Stage : u8 { Declared, LaidOut, Loaded };

  u32 category() const { return flags_ & kCategoryMask; }

  u32 flags_;
  u32 baseSize_;
  std::atomic<Stage> stage_;
  ElementType elementType_;
  u16 depth_;
  u16 slotCount_;
  u16 interfaceCount_;  // stays zero: only two cast helpers of CoreLib, which nothing calls, would read it
  MethodTable* parent_;
  std::atomic<DispatchCache*> dispatchCache_;
  AuxiliaryData* auxiliary_;
  EEClass* class_;
  uintptr_t perInstantiation_;  // an array's element; otherwise the address of `AuxiliaryData::arguments`
  u32 nullableValueOffset_;
  u32 nullableValueSize_;
  ReferenceMap references_;
  const MethodTable* display_[kDisplaySize];
};

}  // namespace hearth
