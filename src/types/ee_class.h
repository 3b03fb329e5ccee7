// The cold halves of a type. A TypeDefinition holds what follows from a TypeDef row alone. An EEClass holds a layout,
// and serves all instantiations of a definition that differ only in reference types.
#pragma once

#include <atomic>
#include <span>
#include <string_view>

#include "types/reference_map.h"
#include "types/type_handle.h"

namespace hearth {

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
  bool isByRefLike = false;
  bool isDelegate = false;
  bool isIntrinsic = false;
  bool hasVariance = false;
  bool hasDefaultConstructor = false;
  bool hasFinalizer = false;
  bool hasCriticalFinalizer = false;
  u16 depth = 0;
  u16 slotCount = 0;
  u32 baseToken = 0;
  TypeDefinition* base = nullptr;

  metadata::TokenList methods;                    // ascending
  metadata::TokenList fields;                     // ascending
  u32 initializerToken = 0;                       // of `.cctor`
  std::span<const VirtualMethod> virtualMethods;  // by ascending index
  Instantiation parameters;

  std::atomic<MethodTable*> typical = nullptr;  // the type itself, over its own parameters
  std::atomic<const std::span<const ExplicitOverride>*> explicitOverrides = nullptr;
};

class EEClass {
 public:
  TypeDefinition* definition = nullptr;
  LoadContext* context = nullptr;
  std::atomic<bool> isLaidOut = false;

  ElementType elementType{};
  bool hasByRefs = false;
  bool isTightlyPacked = false;      // no byte is padding and no fields overlap, in nested structs too
  bool hasAutoLayout = false;        // itself or in a nested struct
  bool isManagedSequential = false;  // the fields lie as declared
  u32 size = 0;                      // of the instance fields, inherited ones included
  u32 alignment = 1;
  u32 inlineArrayLength = 0;
  ReferenceMap references;
  std::span<const u32> fieldOffsets;  // parallel to `definition->fields`; zero for statics
};

}  // namespace hearth
