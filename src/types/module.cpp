#include "types/module.h"

#include "metadata/dynamic_metadata.h"
#include "metadata/pe_image.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/definition_builder.h"
#include "types/load_context.h"
#include "types/load_errors.h"
#include "types/member_resolution.h"
#include "types/method_factory.h"
#include "types/module_uses.h"
#include "types/signature_decoder.h"
#include "types/type_names.h"

namespace hearth {

using metadata::raiseBadImage;
using metadata::rowOf;
using metadata::SignatureReader;
using metadata::Table;
using metadata::tableOf;
using metadata::Token;

namespace {

// Of forwarders, and of TypeRefs nested in one another. Either can form a cycle.
constexpr u32 kMaxIndirections = 64;

MethodSignature loadTypesOf(const MethodSignature& signature, Trust trust) {
  TypeFactory::load(signature.returnType, trust);
  for (const TypeHandle parameter : signature.parameters) TypeFactory::load(parameter, trust);
  return signature;
}

}  // namespace

Module::Module(Assembly& assembly, const metadata::PeImage& image)
    : assembly_(&assembly), metadata_(&image.metadata()), image_(&image) {}

Module::Module(Assembly& assembly, metadata::DynamicMetadata& metadata)
    : assembly_(&assembly), metadata_(&metadata), dynamicMetadata_(&metadata) {}

LoadContext& Module::loadContext() const { return assembly_->loadContext(); }

Arena& Module::heap() const { return loadContext().lowFrequencyHeap(); }

bool Module::isCoreLib() const { return assembly_->isCoreLib(); }

metadata::MethodBody Module::methodBody(u32 rva) const {
  return image_ != nullptr ? image_->methodBody(rva) : dynamicMetadata_->methodBody(rva);
}

u8* Module::fieldData(u32 rva, size_t size) const {
  return image_ != nullptr ? image_->fieldData(rva, size) : dynamicMetadata_->fieldData(rva, size);
}

bool Module::isComplete(u32 typeDef) const { return image_ != nullptr || dynamicMetadata_->isComplete(typeDef); }

MethodTable* Module::moduleType() {
  if (isComplete(metadata::kGlobalTypeToken)) return resolveType(metadata::kGlobalTypeToken).asMethodTable();
  return TypeFactory::load(TypeFactory::declare(emptyModuleDefinition(this)), Trust::Assume);
}

TypeHandle Module::resolveType(u32 token, const GenericContext& context) {
  return TypeFactory::load(SignatureDecoder(this, context).typeOf(token), trustIn(this));
}

TypeHandle Module::resolveMemberParent(u32 token, const GenericContext& context) {
  if (tableOf(token) == Table::MethodSpec) token = metadata_->methodSpec(token).method();
  return TypeFactory::load(declareMemberParent(this, token, context), trustIn(this));
}

MethodDesc* Module::resolveMethod(u32 token, const GenericContext& context) {
  switch (tableOf(token)) {
    case Table::MethodDef:
      if (MethodDesc* known = caches.methodDefs.find(rowOf(token))) return known;
      return remember(caches.methodDefs, token, methodOn(resolveMemberParent(token), this, token));
    case Table::MemberRef:
      if (isFieldToken(token)) break;
      return methodOn(resolveMemberParent(token, context), this, token);
    case Table::MethodSpec: {
      if (MethodDesc* known = caches.methodSpecs.find(rowOf(token))) return known;
      const metadata::MethodSpecRow row = metadata_->methodSpec(token);
      MethodDesc* generic = resolveMethod(row.method(), context);
      SignatureDecoder decoder(this, context);
      SignatureReader reader(row.instantiation());
      TypeList arguments = decoder.readTypes(reader, reader.readMethodSpecHeader());
      for (const TypeHandle argument : arguments) TypeFactory::load(argument, trustIn(this));
      MethodDesc* method = MethodFactory::instantiate(generic, arguments.view(), trustIn(this));
      const bool dependsOnContext =
          decoder.usedContext() || (tableOf(row.method()) == Table::MemberRef &&
                                    tableOf(metadata_->memberRef(row.method()).parent()) == Table::TypeSpec);
      return dependsOnContext ? method : remember(caches.methodSpecs, token, method);
    }
    default: break;
  }
  raiseBadImage("a token names no method");
}

FieldDesc* Module::resolveField(u32 token, const GenericContext& context) {
  if (!isFieldToken(token)) raiseBadImage("a token names no field");
  return fieldOn(resolveMemberParent(token, context), this, token);
}

bool Module::isFieldToken(u32 token) const {
  return tableOf(token) == Table::Field ||
         (tableOf(token) == Table::MemberRef &&
          SignatureReader(metadata_->memberRef(token).signature()).peekKind() == metadata::SignatureKind::Field);
}

TypeHandle Module::readType(SignatureReader& reader, const GenericContext& context) {
  return TypeFactory::load(SignatureDecoder(this, context).readType(reader), trustIn(this));
}

MethodSignature Module::readMethodSignature(SignatureReader& reader, const GenericContext& context, Arena& heap) {
  return loadTypesOf(SignatureDecoder(this, context).readMethod(reader, heap), trustIn(this));
}

TypeHandle Module::readDynamicType(SignatureReader& reader) {
  return TypeFactory::load(SignatureDecoder::forDynamicMethod(this).readType(reader), Trust::Check);
}

MethodSignature Module::readDynamicMethodSignature(SignatureReader& reader, Arena& heap) {
  return loadTypesOf(SignatureDecoder::forDynamicMethod(this).readMethod(reader, heap), Trust::Check);
}

Assembly* Module::resolveAssembly(u32 assemblyRef) {
  if (Assembly* known = caches.assemblyRefs.find(rowOf(assemblyRef))) return known;
  const auto name = metadata::AssemblyName::ofReference(*metadata_, assemblyRef);
  return remember(caches.assemblyRefs, assemblyRef, loadContext().load(name, assembly_));
}

TypeLocation Module::locateType(u32 typeDefOrRef) {
  if (tableOf(typeDefOrRef) == Table::TypeDef) return {this, typeDefOrRef};
  if (tableOf(typeDefOrRef) != Table::TypeRef) raiseBadImage("a token names no type");
  const TypeLocation location = locateTypeRef(typeDefOrRef, 0);
  noteRoute(typeDefOrRef, location);
  return location;
}

// The reference has been resolved, perhaps long ago.
void Module::noteRoute(u32 typeRef, TypeLocation location) {
  ModuleUses* uses = ModuleUses::current();
  if (uses == nullptr) return;
  uses->add(location.module);
  while (tableOf(typeRef) == Table::TypeRef) typeRef = metadata_->typeRef(typeRef).scope();
  if (Assembly* named = tableOf(typeRef) == Table::AssemblyRef ? caches.assemblyRefs.find(rowOf(typeRef)) : nullptr) {
    uses->add(named->module());
  }
}

TypeLocation Module::locateTypeRef(u32 token, u32 depth) {
  if (const TypeLocation* known = caches.typeRefs.find(rowOf(token))) return *known;
  if (depth > kMaxIndirections) raiseBadImage("a type reference is nested in itself");
  const metadata::TypeRefRow row = metadata_->typeRef(token);
  const Token scope = row.scope();
  Module* searched = this;
  TypeLocation location;
  if (tableOf(scope) == Table::TypeRef) {
    const TypeLocation enclosing = locateTypeRef(scope, depth + 1);
    searched = enclosing.module;
    if (const Token nested = searched->metadata_->findType(row.nameSpace(), row.name(), enclosing.token)) {
      location = {searched, nested};
    }
  } else {
    if (tableOf(scope) == Table::AssemblyRef) searched = resolveAssembly(scope)->module();
    location = searched->locateType(row.nameSpace(), row.name());
  }
  if (!location) refuseType(definitionName(this, token), searched);
  return *remember(caches.typeRefs, token, heap().make<TypeLocation>(location));
}

TypeLocation Module::locateType(std::string_view nameSpace, std::string_view name) {
  return locateByName(nameSpace, name, 0);
}

TypeLocation Module::locateByName(std::string_view nameSpace, std::string_view name, u32 depth) {
  const Token token = metadata_->findType(nameSpace, name);
  if (tableOf(token) == Table::TypeDef) return {this, token};
  if (token == 0 || depth > kMaxIndirections) return {};
  const Token target = metadata_->exportedType(token).implementation();
  if (tableOf(target) != Table::AssemblyRef) return {};
  Module* next = resolveAssembly(target)->module();
  if (ModuleUses* uses = ModuleUses::current()) uses->add(next);
  return next->locateByName(nameSpace, name, depth + 1);
}

MethodTable* Module::findType(std::string_view nameSpace, std::string_view name) {
  const TypeLocation location = locateType(nameSpace, name);
  if (!location || !location.module->isComplete(location.token)) return nullptr;
  return location.module->resolveType(location.token).asMethodTable();
}

MethodTable* Module::findNestedType(MethodTable* enclosing, std::string_view name) {
  Module* module = enclosing->module();
  if (enclosing->isArray()) return nullptr;
  // Compilers keep a dot in the name of a nested type, whereas TypeBuilder takes it for the end of a namespace.
  Token token = module->metadata_->findType({}, name, enclosing->token());
  if (token == 0) {
    const auto split = metadata::TypeName::ofFullName(name);
    token = module->metadata_->findType(split.nameSpace, split.name, enclosing->token());
  }
  return token != 0 && module->isComplete(token) ? module->resolveType(token).asMethodTable() : nullptr;
}

}  // namespace hearth
