// Turns signatures and type tokens into types that are declared, and not yet loaded. Only the loader includes this.
#pragma once

#include <array>
#include <vector>

#include "metadata/signature.h"
#include "types/method_signature.h"
#include "types/type_handle.h"

namespace hearth {

// A list of types, on the stack unless it is long.
class TypeList {
 public:
  explicit TypeList(size_t size) : size_(size), spilled_(size > kInline ? size : 0) {}

  TypeHandle* begin() { return size_ > kInline ? spilled_.data() : inline_.data(); }
  TypeHandle* end() { return begin() + size_; }
  TypeHandle& operator[](size_t index) { return begin()[index]; }
  Instantiation view() { return {begin(), size_}; }

 private:
  static constexpr size_t kInline = 6;

  size_t size_;
  std::array<TypeHandle, kInline> inline_;
  std::vector<TypeHandle> spilled_;
};

class SignatureDecoder {
 public:
  SignatureDecoder(Module* module, const GenericContext& context) : module_(module), context_(context) {}

  // Accepts the type handles that the signatures of dynamic methods embed.
  static SignatureDecoder forDynamicMethod(Module* module);

  TypeHandle typeOf(metadata::Token token, u32 depth = 0);
  TypeHandle readType(metadata::SignatureReader& reader, u32 depth = 0);
  TypeList readTypes(metadata::SignatureReader& reader, u32 count, u32 depth = 0);
  MethodSignature readMethod(metadata::SignatureReader& reader, Arena& heap);

  // Whether anything read so far has depended on the generic context.
  bool usedContext() const { return usedContext_; }

 private:
  MethodTable* readNamedType(metadata::SignatureReader& reader, ElementType kind, u32 depth);
  TypeHandle readArgument(metadata::SignatureReader& reader, Instantiation arguments);
  TypeHandle readEmbeddedHandle(metadata::SignatureReader& reader) const;
  TypeList readMethodParts(metadata::SignatureReader& reader, MethodSignature& signature, u32 depth);
  bool readsSuppressGcTransition(metadata::SignatureReader reader) const;

  Module* module_;
  GenericContext context_;
  bool usedContext_ = false;
  bool acceptsHandles_ = false;
};

}  // namespace hearth
