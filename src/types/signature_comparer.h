// Compares signatures without loading the types in them. Custom modifiers count.
#pragma once

#include "metadata/blob_reader.h"
#include "types/ee_class.h"
#include "types/type_handle.h"

namespace hearth {

// Gives meaning to the tokens and `!n` of a signature. With neither kind of arguments, `!n` stands for itself.
// The two sides of a comparison do not mix the kinds.
struct SignatureScope {
  Module* module = nullptr;
  Instantiation arguments = {};
  // Arguments that are still signatures, one after another, to be read in the scope `outer`.
  metadata::Blob argumentSignatures = {};
  const SignatureScope* outer = nullptr;

  // The scope of the members of `derived.base`, in the terms of `derivedScope`.
  static SignatureScope ofBase(const TypeDefinition& derived, const SignatureScope& derivedScope);
};

// Of two methods or two fields.
bool signaturesMatch(metadata::Blob first, const SignatureScope& firstScope, metadata::Blob second,
                     const SignatureScope& secondScope);

// Calls `found(base, scope)` for each base of `type`, nearest first, until it returns true.
template <typename Predicate>
bool searchBases(const TypeDefinition& type, const SignatureScope& scope, const Predicate& found) {
  if (type.base == nullptr) return false;
  const SignatureScope baseScope = SignatureScope::ofBase(type, scope);
  return found(*type.base, baseScope) || searchBases(*type.base, baseScope, found);
}

}  // namespace hearth
