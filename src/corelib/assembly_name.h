// Assembly names, between the runtime's form and the class library's.
#pragma once

#include "metadata/assembly_name.h"

namespace hearth {
class Object;
}

namespace hearth::corelib {

// Laid out as System.Reflection.NativeAssemblyNameParts. Any of the pointers may be null.
struct AssemblyNameParts {
  const char16_t* name;
  metadata::Version version;
  const char16_t* culture;
  const u8* publicKeyOrToken;
  u32 publicKeyOrTokenSize;
  u32 flags;

  metadata::AssemblyName toName() const;
};

// A new System.Reflection.AssemblyName.
Object* newAssemblyName(const metadata::AssemblyName& name);

}  // namespace hearth::corelib
