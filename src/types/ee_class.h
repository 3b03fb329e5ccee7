// The cold halves of a type. A TypeDefinition holds what follows from a TypeDef row alone. An EEClass holds a layout,
// and serves all instantiations of a definition that differ only in reference types.
#pragma once

#include <atomic>
#include <span>
#include <string_view>

#include "types/reference_map.h"
#include "types/type_handle.h"

namespace hearth {

namespace metadata {
class Metadata;
struct MethodDefRow;
}  // namespace metadata

class EEClass;

enum class TypeKind : u8 { Class, Interface, Struct, Enum, Array };
enum class LayoutKind : u8 { Auto, Sequential, Explicit };

struct TypeDefinition {
  static constexpr u16 kNoSlot = 0xFFFF;

  // A virtual instance method that the type declares.
  struct VirtualMethod {
    u32 nameHash;
    u16 index;  // in `methods`
    u16 slot;
  };

  // A MethodImpl row.
  struct ExplicitOverride {
    u32 nameHash;  // of the declaration
    u32 declaration;
    u32 body;
  };

  Module* module = nullptr;
  u32 token = 0;
  u32 attributes = 0;  // TypeAttributes
  std::string_view name;
  std::string_view nameSpace;
  TypeKind kind = TypeKind::Class;
  ElementType elementType = ElementType::Class;
  bool isByRefLike = false;
  bool isDelegate = false;
  bool isIntrinsic = false;
  bool isDynamicInterfaceCastable = false;
  bool hasVariance = false;
  bool hasFinalizer = false;
  bool hasCriticalFinalizer = false;
  std::atomic<bool> isValidated = false;
  u16 depth = 0;
  u16 slotCount = 0;  // for an interface, the number of its virtual instance methods
  u32 inlineArrayLength = 0;
  u32 baseToken = 0;
  u32 initializerToken = 0;  // of `.cctor`
  u32 defaultConstructorToken = 0;
  TypeDefinition* base = nullptr;

  metadata::TokenList methods;                    // ascending
  metadata::TokenList fields;                     // ascending
  std::span<const VirtualMethod> virtualMethods;  // by ascending index
  Instantiation parameters;

  EEClass* sharedClass = nullptr;               // for instantiations without value types
  std::atomic<MethodTable*> typical = nullptr;  // the type itself, over its own parameters
  std::atomic<const std::span<const ExplicitOverride>*> overrides = nullptr;

  const metadata::Metadata& metadata() const;
  metadata::MethodDefRow methodRow(u32 index) const;
  bool isValueType() const { return kind == TypeKind::Struct || kind == TypeKind::Enum; }
  bool isCoreLibType(std::string_view space, std::string_view simpleName) const;
  std::span<const ExplicitOverride> explicitOverrides();

  static u32 hashName(std::string_view name);
};

struct InstanceLayout {
  u32 size = 0;  // of the instance fields, inherited ones included
  u32 alignment = 1;
  bool isTightlyPacked = true;  // no byte is padding and no fields overlap, in nested structs too
  bool hasAutoLayout = false;   // is declared so, or holds a struct that is
  bool isAsDeclared = false;    // sequential or explicit, and placed accordingly
  ReferenceMap references;
  ReferenceMap byRefs;
  std::span<const u32> fieldOffsets;  // parallel to the fields of the definition; zero for statics
};

class EEClass {
 public:
  TypeDefinition* definition = nullptr;
  LoadContext* context = nullptr;
  std::span<const EEClass* const> argumentClasses;  // null for a reference type; empty if all are
  std::atomic<bool> isLaidOut = false;
  InstanceLayout layout;
};

}  // namespace hearth
