// System.Runtime.Intrinsics.X86.X86Base. The compiler expands all its other methods.
#include <cpuid.h>

#include "corelib/bindings.h"

namespace hearth::corelib {
namespace {

void cpuId(i32* registers, i32 leaf, i32 subleaf) noexcept { __cpuidex(registers, leaf, subleaf); }

}  // namespace

HEARTH_BINDINGS(qcall<cpuId>("X86BaseCpuId"))

}  // namespace hearth::corelib
