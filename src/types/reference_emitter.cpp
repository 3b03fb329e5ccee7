#include "types/reference_emitter.h"

#include "metadata/blob_writer.h"
#include "metadata/dynamic_metadata.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/load_context.h"

namespace hearth {
namespace {

using metadata::Blob;
using metadata::SignatureReader;
using metadata::Table;
using metadata::Token;

// The AssemblyRef is bound at once and never by its name, which finds neither a dynamic assembly nor one of another
// load context.
Token referenceTo(Module& module, Assembly& target) {
  if (&target == module.assembly()) return metadata::kModuleToken;
  for (const Token reference : module.metadata().allRows(Table::AssemblyRef)) {
    if (module.caches.assemblyRefs.find(metadata::rowOf(reference)) == &target) return reference;
  }
  if (target.loadContext().isCollectible() && !module.loadContext().isCollectible()) {
    raise(ErrorKind::NotSupported, "A non-collectible assembly may not reference a collectible assembly.");
  }
  module.loadContext().dependOn(target.loadContext());
  const Token reference = module.dynamicMetadata()->addAssemblyRef(target.name());
  module.remember(module.caches.assemblyRefs, reference, &target);
  return reference;
}

Token referenceTo(Module& module, TypeLocation type, u32 depth) {
  metadata::checkSignatureDepth(depth);
  if (type.module == &module) return type.token;
  const metadata::Metadata& tables = type.module->metadata();
  const Token enclosing = tables.enclosingTypeOf(type.token);
  return emitTypeRef(module, *type.module, tables.typeNameOf(type.token),
                     enclosing != 0 ? referenceTo(module, {type.module, enclosing}, depth + 1) : 0);
}

// Copies a signature from one module to another. Only the tokens in it change.
class SignatureImporter {
 public:
  SignatureImporter(Module& module, Module& source, Blob signature)
      : module_(module), source_(source), reader_(signature), copied_(signature.data()) {}

  Blob importMember() {
    if (reader_.peekKind() == metadata::SignatureKind::Field) {
      reader_.readFieldHeader();
      return importType(0);
    }
    visitMethod(0);
    return flush();
  }

 private:
  Blob importType(u32 depth) {
    visitType(depth);
    return flush();
  }

  Blob flush() {
    out_.writeBytes({std::exchange(copied_, reader_.position()), reader_.position()});
    return out_.bytes();
  }

  void visitMethod(u32 depth) {
    for (u32 types = reader_.readMethodHeader().parameterCount + 1; types > 0; --types) visitType(depth);
  }

  void visitType(u32 depth) {
    metadata::checkSignatureDepth(depth);
    switch (reader_.readElementType()) {
      case ElementType::Class:
      case ElementType::ValueType: visitToken(depth); break;
      case ElementType::RequiredModifier:
      case ElementType::OptionalModifier: visitToken(depth); [[fallthrough]];
      case ElementType::Ptr:
      case ElementType::ByRef:
      case ElementType::SzArray:
      case ElementType::Sentinel: visitType(depth + 1); break;
      case ElementType::Var:
      case ElementType::MVar: reader_.readCompressed(); break;
      case ElementType::Array:
        visitType(depth + 1);
        reader_.readArrayShape();
        break;
      case ElementType::GenericInst:
        visitType(depth + 1);
        for (u32 arguments = reader_.readCount(); arguments > 0; --arguments) visitType(depth + 1);
        break;
      case ElementType::FnPtr: visitMethod(depth + 1); break;
      default: break;
    }
  }

  void visitToken(u32 depth) {
    flush();
    Token token = reader_.readTypeToken();
    copied_ = reader_.position();
    if (metadata::tableOf(token) == Table::TypeSpec) {
      SignatureImporter inner(module_, source_, source_.metadata().typeSpec(token).signature());
      token = module_.dynamicMetadata()->intern(Table::TypeSpec, {inner.importType(depth + 1)});
    } else {
      token = referenceTo(module_, source_.locateType(token), 0);
    }
    out_.writeCompressed(metadata::encodeIndex(metadata::CodedIndex::TypeDefOrRef, token));
  }

  Module& module_;
  Module& source_;
  SignatureReader reader_;
  const u8* copied_;  // what lies before it has been written
  metadata::BlobWriter out_;
};

}  // namespace

Token emitTypeRef(Module& module, Module& definer, metadata::TypeName name, Token enclosing) {
  const Token scope = metadata::rowOf(enclosing) != 0 ? enclosing : referenceTo(module, *definer.assembly());
  return module.dynamicMetadata()->intern(Table::TypeRef, {scope, name.name, name.nameSpace});
}

Token emitMemberRef(Module& module, Token parent, Module& definer, Token member) {
  SignatureImporter importer(module, definer, definer.metadata().signatureOf(member));
  return module.dynamicMetadata()->intern(Table::MemberRef,
                                          {parent, definer.metadata().nameOf(member), importer.importMember()});
}

}  // namespace hearth
