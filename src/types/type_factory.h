// The stages of loading a type. Only the loader includes this.
//
//   Declared  The MethodTable exists and has its identity, kind and vtable. That takes the TypeDefinitions of the type
//             and its bases, and declared arguments; it never takes another type's layout.
//   LaidOut   It has its parent, size and reference map. That takes the layout of the parent and of struct fields, but
//             only declared arguments and nothing of reference fields. So `class A : B<A>` and structs that name each
//             other through an array form no cycle, and a cycle that remains is an invalid type.
//   Loaded    It is valid, and so is all that it mentions. Types can mention each other, so a whole group is checked
//             first and then marked at once.
//
// Each step computes without a lock and publishes at its end, so managed code may run in the middle, to resolve an
// assembly, and threads may race. A failure changes nothing: the type stays at its stage, where only the loader sees
// it, and the next attempt fails in the same way. The steps of loading never call `load` themselves.
#pragma once

#include <string_view>

#include "types/method_signature.h"
#include "types/method_table.h"
#include "types/module.h"

namespace hearth {

// Whether generic constraints must be checked. They hold for what the framework's own signatures build.
enum class Trust : bool { Check, Assume };

Trust trustIn(const Module* module);

class TypeFactory {
 public:
  static MethodTable* declare(TypeDefinition& definition);
  static MethodTable* declare(TypeDefinition& definition, Instantiation arguments);
  static MethodTable* declareVector(TypeHandle element);
  static MethodTable* declareArray(TypeHandle element, u32 rank);
  static TypeHandle declarePointer(ElementType kind, TypeHandle pointee);  // Ptr or ByRef
  static TypeHandle declareFunctionPointer(const MethodSignature& signature);
  static TypeHandle substitute(TypeHandle type, const GenericContext& context);
  static Instantiation genericParametersOf(Module* module, u32 typeOrMethod);

  static void layOut(MethodTable* type, u32 depth = 0) {
    if (type->stage_.load(std::memory_order_acquire) == MethodTable::Stage::Declared) layOutNow(type, depth);
  }

  // All the interfaces of a type, declared only, and those that its own InterfaceImpl rows name.
  static std::span<MethodTable* const> interfacesOf(MethodTable* type, u32 depth = 0);
  static bool listsInterface(MethodTable* type, const MethodTable* interface);

  static bool isLoaded(const MethodTable* type) {
    return type->stage_.load(std::memory_order_acquire) == MethodTable::Stage::Loaded;
  }
  static TypeHandle load(TypeHandle type, Trust trust) {
    if (type.isTypeDesc() || !isLoaded(type.asMethodTable())) loadNow(type, trust);
    return type;
  }
  static MethodTable* load(MethodTable* type, Trust trust) { return load(TypeHandle(type), trust).asMethodTable(); }

 private:
  class LoadGroup;

  static MethodTable* allocate(EEClass& eeClass, LoadContext& context, u32 flags);
  static MethodTable* allocateInstance(TypeDefinition& definition, Instantiation arguments, LoadContext& context);
  static MethodTable* internArray(TypeHandle element, u32 rank, bool isVector);
  static void layOutNow(MethodTable* type, u32 depth);
  static void loadNow(TypeHandle type, Trust trust);
};

// Where something that mentions `types` must live, given that it cannot outlive `context`.
LoadContext& contextFor(LoadContext& context, Instantiation types);

// Raises TypeLoad for what can be no type argument, such as a pointer.
void checkTypeArguments(Instantiation arguments, const TypeDefinition& user);

}  // namespace hearth
