#include <cpuid.h>

#include "support/cpu_features.h"
#include "support/integers.h"
#include "support/options.h"

namespace hearth {
namespace {

struct CpuidLeaf {
  // A leaf that the processor lacks reads as zeros.
  explicit CpuidLeaf(u32 leaf) { __get_cpuid_count(leaf, 0, &eax, &ebx, &ecx, &edx); }

  u32 eax = 0, ebx = 0, ecx = 0, edx = 0;
};

bool hasAll(u32 bits, u32 wanted) { return (bits & wanted) == wanted; }

bool systemSavesAvxState() {
  constexpr u32 kXmmAndYmmState = 0x6;
  u32 low = 0;
  asm volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
  return hasAll(low, kXmmAndYmmState);
}

CpuFeatures detect() {
  const CpuidLeaf basic(1);
  const bool v2 = hasAll(basic.ecx, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT);
  const bool v3 = v2 && options().cpuLevel >= CpuLevel::kV3 &&
                  hasAll(basic.ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_MOVBE | bit_F16C) && systemSavesAvxState() &&
                  hasAll(CpuidLeaf(7).ebx, bit_AVX2 | bit_BMI | bit_BMI2) &&
                  hasAll(CpuidLeaf(0x80000001).ecx, bit_LZCNT);
  CpuFeatures features{};
  features.sse3 = features.ssse3 = features.sse41 = features.sse42 = features.popcnt = v2;
  features.avx = features.avx2 = features.bmi1 = features.bmi2 = v3;
  features.fma = features.lzcnt = features.movbe = features.f16c = v3;
  features.aes = v2 && hasAll(basic.ecx, bit_AES);
  features.pclmulqdq = v2 && hasAll(basic.ecx, bit_PCLMUL);
  return features;
}

}  // namespace

const CpuFeatures& cpuFeatures() {
  static const CpuFeatures features = detect();
  return features;
}

void spinPause() { __builtin_ia32_pause(); }

}  // namespace hearth
