// System.Reflection.RuntimeAssembly: an assembly's identity, module and resources.
#include "corelib/assembly_loading.h"
#include "corelib/assembly_name.h"
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "metadata/pe_image.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "support/error.h"
#include "support/text.h"
#include "types/assembly.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

using metadata::Table;
using metadata::Token;

constexpr const char* kClass = "System.Reflection.RuntimeAssembly";

const metadata::Metadata& metadataOf(Assembly* assembly) { return assembly->module()->metadata(); }

void getFullName(QCallAssembly assembly, StringHandleOnStack result) {
  result.set(newString(assembly.handle->name().displayName()));
}

void getSimpleName(QCallAssembly assembly, StringHandleOnStack result) {
  result.set(newString(assembly.handle->simpleName()));
}

void getCulture(QCallAssembly assembly, StringHandleOnStack result) {
  const std::string& culture = assembly.handle->name().culture;
  if (!culture.empty()) result.set(newString(culture));
}

void getVersion(QCallAssembly assembly, i32* major, i32* minor, i32* build, i32* revision) noexcept {
  const metadata::Version& version = assembly.handle->name().version;
  *major = version[0];
  *minor = version[1];
  *build = version[2];
  *revision = version[3];
}

void getPublicKey(QCallAssembly assembly, ObjectHandleOnStack result) {
  result.set(newByteArray(assembly.handle->name().publicKeyOrToken));
}

u32 getFlags(QCallAssembly assembly) noexcept { return assembly.handle->name().flags; }

u32 getHashAlgorithm(QCallAssembly assembly) { return metadataOf(assembly.handle).assembly().hashAlgorithm(); }

void getLocation(QCallAssembly assembly, StringHandleOnStack result) { result.set(newString(assembly.handle->path())); }

Bool32 getCodeBase(QCallAssembly assembly, StringHandleOnStack result) {
  const std::string_view path = assembly.handle->path();
  result.set(newString(path.empty() ? std::string() : fmt::format("file://{}", path)));
  return true;
}

void getRuntimeVersion(QCallAssembly assembly, StringHandleOnStack result) {
  result.set(newString(metadataOf(assembly.handle).runtimeVersion()));
}

bool isDynamic(Assembly* assembly) noexcept { return assembly->isDynamic(); }

Bool32 isCollectible(QCallAssembly assembly) noexcept { return assembly.handle->loadContext().isCollectible(); }

Bool32 tryGetRawMetadata(QCallAssembly assembly, const u8** bytes, u32* size) noexcept {
  const metadata::PeImage* image = assembly.handle->module()->image();
  if (image == nullptr) return false;
  *bytes = image->metadataBytes().data();
  *size = static_cast<u32>(image->metadataBytes().size());
  return true;
}

void getReferences(QCallAssembly assembly, ObjectHandleOnStack result) {
  const metadata::Metadata& tables = metadataOf(assembly.handle);
  result.set(mapToArray(
      coreType("System.Reflection.AssemblyName"), tables.allRows(Table::AssemblyRef),
      [&](Token reference) { return newAssemblyName(metadata::AssemblyName::ofReference(tables, reference)); }));
}

void getEntryPoint(QCallAssembly assembly, ObjectHandleOnStack result) {
  if (MethodDesc* main = assembly.handle->entryPoint()) result.set(methodInfoStub(main));
}

void getEntryAssembly(ObjectHandleOnStack result) {
  if (Assembly* assembly = entryAssembly()) result.set(assemblyObject(assembly));
}

// The mark decides between GetExecutingAssembly and GetCallingAssembly.
void getAssemblyOnStack(StackCrawlMarkHandle mark, ObjectHandleOnStack result) {
  if (const MethodDesc* method = methodFor(mark)) {
    result.set(assemblyObject(method->module()->assembly()));
  } else if (*mark == StackCrawlMark::LookForMyCallersCaller) {
    // Main has no caller, and counts as its own.
    getEntryAssembly(result);
  }
}

Object* manifestModuleOf(Object* assembly) { return moduleObject(assemblyOfObject(assembly)->module()); }

void getModules(QCallAssembly assembly, Bool32 /*loadIfNotFound*/, Bool32 /*withResourceModules*/,
                ObjectHandleOnStack result) {
  result.set(mapToArray(coreType(CoreType::RuntimeModule), std::array{assembly.handle->module()}, moduleObject));
}

void getModule(QCallAssembly assembly, const char16_t* name, ObjectHandleOnStack result) {
  if (name == nullptr) raise(ErrorKind::ArgumentNull, "File name cannot be null.");
  if (*name == 0) raise(ErrorKind::Argument, "Empty file name is not legal.");
  if (equalsIgnoringAsciiCase(toUtf8(name), metadataOf(assembly.handle).module().name())) {
    result.set(moduleObject(assembly.handle->module()));
  }
}

// The assembly that embeds a resource.
struct ResourceHome {
  Assembly* assembly = nullptr;
  u32 offset = 0;
};

ResourceHome findResource(Assembly* assembly, const char16_t* resourceName) {
  // Assemblies may forward a resource to one another, also in a circle.
  constexpr int kMaxForwards = 32;
  if (resourceName == nullptr) raise(ErrorKind::ArgumentNull, "String reference not set to an instance of a String.");
  if (*resourceName == 0) raise(ErrorKind::Argument, "String cannot have zero length.");
  const std::string name = toUtf8(resourceName);
  if (metadataOf(assembly).findResource(name) == 0) assembly = resolveResource(assembly, name);

  for (int forwards = 0; assembly != nullptr && forwards < kMaxForwards; ++forwards) {
    const Token resource = metadataOf(assembly).findResource(name);
    if (resource == 0) break;
    const metadata::ManifestResourceRow row = metadataOf(assembly).manifestResource(resource);
    if (row.implementation() == 0) return {assembly, row.offset()};
    // As on dotnet, a resource in a linked file is not found.
    if (metadata::tableOf(row.implementation()) != Table::AssemblyRef) break;
    assembly = assembly->module()->resolveAssembly(row.implementation());
  }
  return {};
}

const u8* getResource(QCallAssembly assembly, const char16_t* name, u32* size) {
  const ResourceHome home = findResource(assembly.handle, name);
  if (home.assembly == nullptr) return nullptr;
  const metadata::Blob bytes = home.assembly->module()->image()->resource(home.offset);
  *size = static_cast<u32>(bytes.size());
  return bytes.data();
}

// Returns a ResourceLocation, or -1.
i32 getResourceInfo(QCallAssembly assembly, const char16_t* name, ObjectHandleOnStack otherAssembly,
                    StringHandleOnStack /*fileName*/) {
  constexpr i32 kEmbedded = 1, kInAnotherAssembly = 2, kInManifestFile = 4;
  const ResourceHome home = findResource(assembly.handle, name);
  if (home.assembly == nullptr) return -1;
  if (home.assembly == assembly.handle) return kEmbedded | kInManifestFile;
  otherAssembly.set(assemblyObject(home.assembly));
  return kEmbedded | kInManifestFile | kInAnotherAssembly;
}

void getResourceNames(QCallAssembly assembly, ObjectHandleOnStack result) {
  const metadata::Metadata& tables = metadataOf(assembly.handle);
  result.set(mapToArray(coreType(CoreType::String), tables.allRows(Table::ManifestResource),
                        [&](Token resource) { return newString(tables.manifestResource(resource).name()); }));
}

}  // namespace

HEARTH_BINDINGS(qcall<getFullName>("AssemblyNative_GetFullName"), qcall<getSimpleName>("AssemblyNative_GetSimpleName"),
                qcall<getCulture>("AssemblyNative_GetLocale"), qcall<getVersion>("AssemblyNative_GetVersion"),
                qcall<getPublicKey>("AssemblyNative_GetPublicKey"), qcall<getFlags>("AssemblyNative_GetFlags"),
                qcall<getHashAlgorithm>("AssemblyNative_GetHashAlgorithm"),
                qcall<getLocation>("AssemblyNative_GetLocation"), qcall<getCodeBase>("AssemblyNative_GetCodeBase"),
                qcall<getRuntimeVersion>("AssemblyNative_GetImageRuntimeVersion"),
                method<isDynamic>(kClass, "GetIsDynamic"), qcall<isCollectible>("AssemblyNative_GetIsCollectible"),
                constantMethod<metadata::kAssemblyToken>(kClass, "GetTokenInternal"),
                qcall<tryGetRawMetadata>("AssemblyNative_InternalTryGetRawMetadata"),
                qcall<getReferences>("AssemblyNative_GetReferencedAssemblies"),
                qcall<getEntryPoint>("AssemblyNative_GetEntryPoint"),
                qcall<getEntryAssembly>("AssemblyNative_GetEntryAssembly"),
                qcall<getAssemblyOnStack>("AssemblyNative_GetExecutingAssembly"),
                method<manifestModuleOf>(kClass, "GetManifestModule", "RuntimeAssembly"),
                qcall<getModules>("AssemblyNative_GetModules"), qcall<getModule>("AssemblyNative_GetModule"),
                qcall<getResource>("AssemblyNative_GetResource"),
                qcall<getResourceInfo>("AssemblyNative_GetManifestResourceInfo"),
                qcall<getResourceNames>("AssemblyNative_GetManifestResourceNames"))

}  // namespace hearth::corelib
