// System.Runtime.InteropServices.TypeMapping: finds the attributes of a group without loading the types that they name.
#include <algorithm>
#include <bit>
#include <vector>

#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "gc/mutator.h"
#include "metadata/attribute_reader.h"
#include "runtime/allocation.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

using metadata::AttributeReader;

// CallbackContext, which lies on the caller's stack. It goes on with fields of CoreLib's own.
struct Context {
  Object* currentAssembly;
};

// ProcessAttributesCallbackArg.
struct Entry {
  const char* key;
  const char* value;
  i32 keyLength;
  i32 valueLength;
};

// An [UnmanagedCallersOnly] method, or null. It answers false after an error, which it leaves in the context.
using AddEntry = Bool32 (*)(Context*, Entry*);

std::string_view readName(AttributeReader& reader) {
  const std::optional<std::string_view> name = reader.readString();
  if (!name) raise(ErrorKind::BadImageFormat, "An argument of a type map attribute is null.");
  return *name;
}

bool add(AddEntry callback, Context* context, AttributeReader& reader) {
  if (callback == nullptr) return true;
  const std::string_view key = readName(reader);
  const std::string_view value = readName(reader);
  Entry entry{key.data(), value.data(), static_cast<i32>(key.size()), static_cast<i32>(value.size())};
  const gc::SafeRegion safe;
  return callback(context, &entry);
}

// The name of the attribute's class if that is one of CoreLib's, instantiated over the group; otherwise empty.
std::string_view kindOf(Module* module, metadata::Token constructor, TypeHandle group) {
  if (metadata::tableOf(constructor) != metadata::Table::MemberRef) return {};
  const metadata::Token parent = module->metadata().memberRef(constructor).parent();
  if (metadata::tableOf(parent) != metadata::Table::TypeSpec) return {};
  const MethodTable* type = module->resolveType(parent).asMethodTable();
  const bool matches = type != nullptr && type->isCoreLib() && type->isGeneric() && type->instantiation()[0] == group;
  return matches ? type->name() : std::string_view();
}

Assembly* loadTarget(Object* requester, std::string_view name) {
  static constinit CoreLibMethod contextOf{"System.Runtime.Loader.AssemblyLoadContext", "GetLoadContext"};
  static constinit CoreLibMethod parse{"System.Reflection.AssemblyName", ".ctor", "String"};
  static constinit CoreLibMethod load{"System.Runtime.Loader.AssemblyLoadContext", "LoadFromAssemblyName"};
  Object* parsed = newObject(parse.get()->owner());
  parse.call(parsed, newString(name));
  return assemblyOfObject(load.call<Object*>(contextOf.call<Object*>(requester), parsed));
}

void processAttributes(QCallAssembly root, QCallTypeHandle group, AddEntry addExternal, AddEntry addProxy,
                       Context* context) {
  std::vector<Assembly*> assemblies = {root.handle};
  for (size_t index = 0; index < assemblies.size(); ++index) {
    Module* module = assemblies[index]->module();
    context->currentAssembly = assemblyObject(assemblies[index]);
    for (const metadata::Token token : module->metadata().customAttributesOf(metadata::kAssemblyToken)) {
      const metadata::CustomAttributeRow attribute = module->metadata().customAttribute(token);
      const std::string_view kind = kindOf(module, attribute.constructor(), group.handle);
      if (kind.empty()) continue;
      AttributeReader reader = AttributeReader::afterProlog(attribute.value());
      if (kind == "TypeMapAttribute`1" && !add(addExternal, context, reader)) return;
      if (kind == "TypeMapAssociationAttribute`1" && !add(addProxy, context, reader)) return;
      if (kind != "TypeMapAssemblyTargetAttribute`1") continue;
      Assembly* target = loadTarget(context->currentAssembly, readName(reader));
      if (std::ranges::find(assemblies, target) == assemblies.end()) assemblies.push_back(target);
    }
  }
}

constexpr const char* kHashCodes = "Internal.VersionResilientHashCode";

// It must equal the hash that CoreLib makes of the type's name in an attribute.
i32 hashOf(TypeHandle type) {
  static constinit CoreLibMethod ofName{kHashCodes, "NameHashCode", "String,String"};
  static constinit CoreLibMethod ofNested{kHashCodes, "NestedTypeHashCode"};
  static constinit CoreLibMethod ofArray{kHashCodes, "ArrayTypeHashCode"};
  static constinit CoreLibMethod ofPointer{kHashCodes, "PointerTypeHashCode"};
  static constinit CoreLibMethod ofByRef{kHashCodes, "ByrefTypeHashCode"};
  if (type.isPointer() || type.isByRef())
    return (type.isByRef() ? ofByRef : ofPointer).call<i32>(hashOf(type.element()));
  const MethodTable* table = type.asMethodTable();
  if (table == nullptr) return 0;
  if (table->isArray()) return ofArray.call<i32>(hashOf(table->element()), table->rank());

  MethodTable* enclosing = table->enclosingType();
  u32 hash = ofName.call<u32>(newString(enclosing != nullptr ? "" : table->nameSpace()), newString(table->name()));
  if (enclosing != nullptr) hash = ofNested.call<u32>(hashOf(enclosing), hash);
  if (!table->isGeneric() || table->isGenericDefinition()) return static_cast<i32>(hash);
  for (const TypeHandle argument : table->instantiation()) hash = (hash + std::rotl(hash, 13)) ^ hashOf(argument);
  return static_cast<i32>(hash + std::rotl(hash, 15));
}

}  // namespace

HEARTH_BINDINGS(
    qcall<processAttributes>("TypeMapLazyDictionary_ProcessAttributes"),
    qcall<[](QCallTypeHandle type) { return hashOf(type.handle); }>("VersionResilientHashCode_TypeHashCode"))

}  // namespace hearth::corelib
