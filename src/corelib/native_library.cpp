// System.Runtime.InteropServices.NativeLibrary.
#include "compiler/stubs/interop/native_library.h"

#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "support/error.h"
#include "support/text.h"

namespace hearth::corelib {
namespace {

void* loadFromPath(const char16_t* path, Bool32 required) {
  return interop::loadLibraryFromPath(toUtf8(path), required);
}

void* loadByName(const char16_t* name, QCallAssembly requester, Bool32 hasSearchPath, u32 searchPath, Bool32 required) {
  return interop::loadLibraryByName(toUtf8(name), requester.handle,
                                    hasSearchPath ? std::optional(searchPath) : std::nullopt, required);
}

void* getSymbol(void* library, const char16_t* wideName, Bool32 required) {
  const std::string name = toUtf8(wideName);
  void* address = interop::findExport(library, name.c_str());
  if (address == nullptr && required)
    raise(ErrorKind::EntryPointNotFound, "Unable to find an entry point named '{}' in shared library.", name);
  return address;
}

}  // namespace

HEARTH_BINDINGS(qcall<loadFromPath>("NativeLibrary_LoadFromPath"), qcall<loadByName>("NativeLibrary_LoadByName"),
                qcall<getSymbol>("NativeLibrary_GetSymbol"), qcall<interop::freeLibrary>("NativeLibrary_FreeLib"))

}  // namespace hearth::corelib
