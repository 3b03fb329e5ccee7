#include "compiler/stubs/interop/native_library.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#include <cerrno>
#include <unordered_map>

#include "compiler/stubs/stub_methods.h"
#include "gc/mutator.h"
#include "metadata/attribute_reader.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "runtime/shutdown.h"
#include "runtime/strings.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/load_context.h"

namespace hearth::interop {
namespace {

constexpr const char* kLoadContext = "System.Runtime.Loader.AssemblyLoadContext";
constinit CoreLibMethod askImportResolver{"System.Runtime.InteropServices.NativeLibrary", "LoadLibraryCallbackStub"};
constinit CoreLibMethod askLoadContext{kLoadContext, "ResolveUnmanagedDll"};
constinit CoreLibMethod raiseResolvingEvent{kLoadContext, "ResolveUnmanagedDllUsingEvent"};

// DllImportSearchPath.AssemblyDirectory. On its own, it rules out the system's search.
constexpr u32 kAssemblyDirectory = 2;

[[clang::no_destroy]] constinit std::vector<std::string> searchDirectories;

// What probing has found for P/Invokes, by the name that they give.
class LibraryCache {
 public:
  void* find(const std::string& name) {
    const LockGuard guard(lock_);
    const auto known = libraries_.find(name);
    return known != libraries_.end() ? known->second : nullptr;
  }

  void add(const std::string& name, void* library) {
    const LockGuard guard(lock_);
    libraries_.emplace(name, library);
  }

 private:
  Mutex lock_;
  std::unordered_map<std::string, void*> libraries_;
};

bool isFrameworkLibrary(std::string_view name) { return name.starts_with("libSystem."); }

// One search for a library, which collects the loader's complaints.
class Search {
 public:
  explicit Search(const std::string& name) : name_(name) {}

  void* open(const std::string& path) {
    // Opening a library runs its constructors, which may take any time.
    const gc::SafeRegion safe;
    // libc.so is a linker script.
    void* library = dlopen(path == "libc" ? LIBC_SO : path.c_str(), RTLD_LAZY);
    if (library == nullptr) {
      const std::string complaint = std::string(dlerror()) + "\n";
      if (complaints_.find(complaint) == std::string::npos) complaints_ += complaint;
    } else if (!isFrameworkLibrary(name_)) {
      runNativeExitHandlers();
    }
    return library;
  }

  void* askContextOf(Assembly* requester) {
    const LoadContext& context = requester->bindingContext();
    return context.isDefault() ? nullptr : askLoadContext.call<void*>(newString(name_), context.managedHandle);
  }

  void* probe(Assembly* requester, std::optional<u32> searchPath) {
    const std::string_view home = requester->path().substr(0, requester->path().rfind('/') + 1);
    const bool searchesHome = !home.empty() && (searchPath.value_or(kAssemblyDirectory) & kAssemblyDirectory) != 0;
    for (const std::string& file : fileNames()) {
      std::vector<std::string> paths;
      if (!file.starts_with('/')) {
        for (const std::string& directory : searchDirectories) paths.push_back(directory + "/" + file);
        if (searchesHome) paths.push_back(std::string(home) + file);
      }
      if (file.starts_with('/') || searchPath != kAssemblyDirectory) paths.push_back(file);
      for (const std::string& path : paths) {
        if (void* library = open(path)) return library;
      }
    }
    const std::string ofHost = hostLibraries != nullptr ? hostLibraries->findLibrary(name_) : std::string();
    return ofHost.empty() ? nullptr : open(ofHost);
  }

  void* raiseEvent(Assembly* requester) {
    void* context = requester->bindingContext().managedHandle;
    return context == nullptr ? nullptr
                              : raiseResolvingEvent.call<void*>(newString(name_), assemblyObject(requester), context);
  }

  void* conclude(void* library, bool required) const {
    if (library != nullptr || !required) return library;
    raise(ErrorKind::DllNotFound,
          "Unable to load shared library '{}' or one of its dependencies. In order to help diagnose loading "
          "problems, consider using a tool like strace. If you're using glibc, consider setting the LD_DEBUG "
          "environment variable: {}",
          name_, complaints_);
  }

 private:
  std::vector<std::string> fileNames() const {
    if (name_.starts_with('/')) return {name_};
    const bool hasSuffix = name_.ends_with(".so") || name_.find(".so.") != std::string::npos;
    std::vector<std::string> names;
    for (const char* suffix : {hasSuffix ? "" : ".so", hasSuffix ? ".so" : ""}) {
      names.push_back(name_ + suffix);
      if (name_.find('/') == std::string::npos) names.push_back("lib" + name_ + suffix);
    }
    return names;
  }

  const std::string& name_;
  std::string complaints_ = "\n";
};

std::optional<u32> declaredSearchPath(Module* module, metadata::Token parent) {
  const metadata::Metadata& metadata = module->metadata();
  const metadata::Token attribute =
      metadata.findAttribute(parent, "System.Runtime.InteropServices", "DefaultDllImportSearchPathsAttribute");
  if (attribute == 0) return std::nullopt;
  return metadata::AttributeReader::afterProlog(metadata.customAttribute(attribute).value()).read<u32>();
}

void* libraryOf(MethodDesc* method, const std::string& name) {
  [[clang::no_destroy]] static LibraryCache cache;
  Assembly* assembly = method->module()->assembly();
  std::optional<u32> searchPath = declaredSearchPath(method->module(), method->token());
  if (!searchPath) searchPath = declaredSearchPath(method->module(), metadata::kAssemblyToken);

  Search search(name);
  if (!assembly->isCoreLib()) {
    void* chosen = askImportResolver.call<void*>(newString(name), assemblyObject(assembly), searchPath.has_value(),
                                                 searchPath.value_or(0));
    if (chosen == nullptr) chosen = search.askContextOf(assembly);
    if (chosen != nullptr) return chosen;
  }
  if (void* known = cache.find(name)) return known;
  void* library = search.probe(assembly, searchPath);
  if (library == nullptr) return search.conclude(search.raiseEvent(assembly), /*required=*/true);
  cache.add(name, library);
  return library;
}

void* symbolIn(void* library, const char* name) {
  // It waits for any library that another thread is opening.
  const gc::SafeRegion safe;
  return dlsym(library, name);
}

}  // namespace

void setNativeSearchDirectories(std::vector<std::string> directories) { searchDirectories = std::move(directories); }

void* loadLibraryFromPath(const std::string& path, bool required) {
  Search search(path);
  return search.conclude(search.open(path), required);
}

void* loadLibraryByName(const std::string& name, Assembly* requester, std::optional<u32> searchPath, bool required) {
  if (!searchPath) searchPath = declaredSearchPath(requester->module(), metadata::kAssemblyToken);
  Search search(name);
  void* library = search.askContextOf(requester);
  if (library == nullptr) library = search.probe(requester, searchPath);
  if (library == nullptr) library = search.raiseEvent(requester);
  return search.conclude(library, required);
}

void freeLibrary(void* library) {
  const gc::SafeRegion safe;
  dlclose(library);
}

void* findExport(void* library, const char* name) {
  if (onForeignFunction != nullptr) onForeignFunction();
  return symbolIn(library, name);
}

const void* resolvePInvoke(MethodDesc* method) {
  return stubs::makeOnce(stubs::stubsOf(method).nativeFunction, [=] {
    // The function may be the one that reads errno.
    const int error = errno;
    const metadata::Metadata& metadata = method->module()->metadata();
    const metadata::ImplMapRow import = metadata.implMapOf(method->token()).value();
    const std::string library(metadata.moduleRef(import.library()).name());
    const std::string_view entry = import.importName().empty() ? method->name() : import.importName();
    const void* function = hostLibraries != nullptr ? hostLibraries->findFunction(library, entry) : nullptr;
    const auto find = isFrameworkLibrary(library) ? symbolIn : findExport;
    if (function == nullptr) function = find(libraryOf(method, library), entry.data());
    errno = error;
    if (function != nullptr) return function;
    raise(ErrorKind::EntryPointNotFound, "Unable to find an entry point named '{}' in shared library '{}'.", entry,
          library);
  });
}

}  // namespace hearth::interop
