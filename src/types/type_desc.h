// The types that no object can have: pointers, byrefs, function pointers and generic parameters.
#pragma once

#include <string_view>
#include <vector>

#include "types/method_signature.h"
#include "types/type_handle.h"

namespace hearth {

class MethodDesc;

class TypeDesc {
 public:
  ElementType kind() const { return kind_; }  // Ptr, ByRef, FnPtr, Var or MVar
  bool isGenericParameter() const { return kind_ == ElementType::Var || kind_ == ElementType::MVar; }
  bool isOpen() const { return isOpen_; }
  Module* module() const { return module_; }
  LoadContext& loadContext() const { return *context_; }
  Object** runtimeTypeSlot() { return &runtimeType_; }

  TypeHandle pointee() const { return pointee_; }                   // Ptr and ByRef
  const MethodSignature& signature() const { return *signature_; }  // FnPtr

  // Generic parameters.
  u32 token() const { return token_; }  // of the GenericParam row
  u32 index() const { return index_; }
  u16 attributes() const { return attributes_; }  // GenericParameterAttributes
  std::string_view name() const;
  MethodTable* declaringType() const;   // the generic definition; for MVar, the type of the method
  MethodDesc* declaringMethod() const;  // null for Var
  std::vector<TypeHandle> constraints() const;

  // For the loader: the parameters of its owner, and its constraints in any context, not yet loaded.
  GenericContext ownContext() const;
  std::vector<TypeHandle> declareConstraints(const GenericContext& context) const;

 private:
  friend class TypeFactory;

  ElementType kind_{};
  bool isOpen_ = false;
  u16 attributes_ = 0;
  u32 index_ = 0;
  Object* runtimeType_ = nullptr;  // CoreLib reads it at offset 8
  Module* module_ = nullptr;
  LoadContext* context_ = nullptr;
  TypeHandle pointee_;
  const MethodSignature* signature_ = nullptr;
  u32 token_ = 0;
  u32 ownerToken_ = 0;
};

}  // namespace hearth
