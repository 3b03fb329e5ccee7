// The casts that reflection and Array make from managed code. CoreLib's global cast cache is never created: its look-up
// is replaced by one in the dispatch cache of the source type.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "runtime/casts.h"
#include "types/casting.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

enum class CastResult : i32 { No, Yes, Unknown };

// Only for these is the question about objects, which the cache answers, the same as the one about types.
bool isCacheable(TypeHandle from, TypeHandle to) {
  return !from.isTypeDesc() && (to.isTypeDesc() || !to.asMethodTable()->isNullable());
}

CastResult lookUp(Array* /*table*/, TypeHandle from, TypeHandle to) noexcept {
  const DispatchCache::Entry* entry =
      isCacheable(from, to) ? from.asMethodTable()->dispatchCache()->find(to.pointer()) : nullptr;
  if (entry == nullptr) return CastResult::Unknown;
  return entry->value != nullptr ? CastResult::Yes : CastResult::No;
}

Bool32 typeCasts(TypeHandle from, TypeHandle to) {
  return isCacheable(from, to) ? isInstanceOf(from.asMethodTable(), to) : canCastTo(from, to);
}

Bool32 objectCasts(TypeHandle to, Bool32 throwsOnFailure, ObjectHandleOnStack object) {
  if (!throwsOnFailure) return isInstance(object.get(), to);
  checkCast(object.get(), to);
  return true;
}

void throwInvalidCast(TypeHandle from, TypeHandle to) { raiseInvalidCast(from, to); }

}  // namespace

HEARTH_BINDINGS(method<lookUp>("System.Runtime.CompilerServices.CastCache", "TryGet"),
                qcall<typeCasts>("TypeHandle_CanCastTo_NoCacheLookup"),
                qcall<objectCasts>("IsInstanceOf_NoCacheLookup"), qcall<throwInvalidCast>("ThrowInvalidCastException"))

}  // namespace hearth::corelib
