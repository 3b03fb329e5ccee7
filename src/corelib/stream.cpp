// System.IO.Stream, whose ReadAsync and WriteAsync go through BeginRead and BeginWrite where a class overrides those.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "types/core_types.h"
#include "types/dispatch.h"
#include "types/method_desc.h"

namespace hearth::corelib {
namespace {

bool overrides(MethodTable* type, std::string_view name) {
  MethodDesc* declared = coreMethod("System.IO.Stream", name);
  return resolveVirtual(type, declared) != declared;
}

// CoreLib reads the flags before it asks again.
Bool32 hasOverridden(MethodTable* type, Bool32 isRead) {
  const bool reads = overrides(type, "BeginRead") || overrides(type, "EndRead");
  const bool writes = overrides(type, "BeginWrite") || overrides(type, "EndWrite");
  type->auxiliary().flags |= AuxiliaryData::kStreamOverridesChecked |
                             (reads ? AuxiliaryData::kStreamReadOverridden : 0) |
                             (writes ? AuxiliaryData::kStreamWriteOverridden : 0);
  return isRead ? reads : writes;
}

}  // namespace

HEARTH_BINDINGS(qcall<hasOverridden>("Stream_HasOverriddenSlow"))

}  // namespace hearth::corelib
