#include "corelib/assembly_name.h"

#include "runtime/allocation.h"
#include "runtime/managed_call.h"
#include "support/error.h"
#include "support/text.h"
#include "types/method_desc.h"

namespace hearth::corelib {

metadata::AssemblyName AssemblyNameParts::toName() const {
  if (name == nullptr || *name == 0) raise(ErrorKind::Argument, "String cannot have zero length.");
  return {.name = toUtf8(name),
          .version = version,
          .culture = culture == nullptr ? std::string() : toUtf8(culture),
          .publicKeyOrToken = {publicKeyOrToken, publicKeyOrToken + publicKeyOrTokenSize},
          .flags = flags};
}

Object* newAssemblyName(const metadata::AssemblyName& name) {
  static constinit CoreLibMethod construct{"System.Reflection.AssemblyName", ".ctor", "NativeAssemblyNameParts*"};
  // An empty key prints as "PublicKeyToken=null", and a null one as nothing.
  static constexpr u8 kEmptyKey = 0;
  const std::u16string simpleName = toUtf16(name.name);
  const std::u16string culture = toUtf16(name.culture);
  const AssemblyNameParts parts{
      .name = simpleName.c_str(),
      .version = name.version,
      .culture = culture.c_str(),
      .publicKeyOrToken = name.publicKeyOrToken.empty() ? &kEmptyKey : name.publicKeyOrToken.data(),
      .publicKeyOrTokenSize = static_cast<u32>(name.publicKeyOrToken.size()),
      .flags = name.flags};
  Object* result = newObject(construct.get()->owner());
  construct.call(result, &parts);
  return result;
}

}  // namespace hearth::corelib
