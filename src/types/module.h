// Turns the tokens of one module into loaded types and members. Failures raise what dotnet does, and are not cached.
#pragma once

#include <atomic>
#include <string_view>

#include "metadata/metadata.h"
#include "types/method_signature.h"
#include "types/row_map.h"
#include "types/type_handle.h"

namespace hearth {

namespace metadata {
class DynamicMetadata;
class PeImage;
struct MethodBody;
}  // namespace metadata

class Assembly;
class FieldDesc;
class MethodDesc;
struct MemberLocation;
struct TypeDefinition;

// A TypeDef row, found but not loaded.
struct TypeLocation {
  Module* module = nullptr;
  u32 token = 0;

  explicit operator bool() const { return module != nullptr; }
  bool operator==(const TypeLocation&) const = default;
};

class Module {
 public:
  Module(Assembly& assembly, const metadata::PeImage& image);
  Module(Assembly& assembly, metadata::DynamicMetadata& metadata);

  Assembly* assembly() const { return assembly_; }
  LoadContext& loadContext() const;
  const metadata::Metadata& metadata() const { return *metadata_; }
  const metadata::PeImage* image() const { return image_; }                        // null for a dynamic module
  metadata::DynamicMetadata* dynamicMetadata() const { return dynamicMetadata_; }  // null for any other
  bool isCoreLib() const;

  // What an RVA refers to, in the image or in a dynamic module.
  metadata::MethodBody methodBody(u32 rva) const;
  u8* fieldData(u32 rva, size_t size) const;

  // False for a TypeDef that a TypeBuilder has not created yet. Such a type is neither loaded nor found by name.
  bool isComplete(u32 typeDef) const;

  // <Module>, which owns global members and the module initializer. Until it is complete, one without members.
  MethodTable* moduleType();

  // A generic TypeDef or TypeRef gives the generic definition.
  TypeHandle resolveType(u32 token, const GenericContext& context = {});
  MethodDesc* resolveMethod(u32 token, const GenericContext& context = {});
  FieldDesc* resolveField(u32 token, const GenericContext& context = {});
  bool isFieldToken(u32 token) const;  // a Field, or a MemberRef to one
  // The type that a method or field token names its member on: it can be derived from the one that declares it.
  TypeHandle resolveMemberParent(u32 token, const GenericContext& context = {});

  // These read from a signature blob of this module. `readType` skips modifiers and `pinned`.
  TypeHandle readType(metadata::SignatureReader& reader, const GenericContext& context = {});
  MethodSignature readMethodSignature(metadata::SignatureReader& reader, const GenericContext& context, Arena& heap);
  // Also accepts ElementType::Internal, which embeds a type handle: for the signatures of dynamic methods.
  TypeHandle readDynamicType(metadata::SignatureReader& reader);
  MethodSignature readDynamicMethodSignature(metadata::SignatureReader& reader, Arena& heap);

  Assembly* resolveAssembly(u32 assemblyRef);
  TypeLocation locateType(u32 typeDefOrRef);  // may load assemblies, but no types

  // By name, following forwarders. Empty or null if there is no such type.
  TypeLocation locateType(std::string_view nameSpace, std::string_view name);
  MethodTable* findType(std::string_view nameSpace, std::string_view name);
  static MethodTable* findNestedType(MethodTable* enclosing, std::string_view name);

  // These belong to the layers above.
  Object* managedObject = nullptr;
  std::atomic<u8> initialized = 0;
  std::atomic<const void*> cacheState = nullptr;

  // For the loader: what rows have resolved to, as far as that is the same in every generic context.
  struct Caches {
    RowMap<Assembly*> assemblyRefs;
    RowMap<const TypeLocation*> typeRefs;
    RowMap<TypeDefinition*> typeDefs;
    RowMap<TypeDesc*> genericParameters;
    RowMap<TypeHandle> typeSpecs;
    RowMap<MethodDesc*> methodDefs;
    RowMap<MethodDesc*> methodSpecs;
    RowMap<const MemberLocation*> memberRefs;
    std::atomic<TypeDefinition*> emptyModuleType = nullptr;
  } caches;

  // Returns the value that got there first.
  template <typename T>
  T remember(RowMap<T>& map, u32 token, std::type_identity_t<T> value) {
    return map.publish(metadata::rowOf(token), value, metadata_->rowCount(metadata::tableOf(token)), heap());
  }
  Arena& heap() const;  // the low-frequency one

 private:
  TypeLocation locateTypeRef(u32 token, u32 depth);
  void noteRoute(u32 typeRef, TypeLocation location);
  TypeLocation locateByName(std::string_view nameSpace, std::string_view name, u32 depth);

  Assembly* assembly_;
  const metadata::Metadata* metadata_;
  const metadata::PeImage* image_ = nullptr;
  metadata::DynamicMetadata* dynamicMetadata_ = nullptr;
};

}  // namespace hearth
