#pragma once

namespace hearth {

// The instructions that generated code may use. Both tiers and every `IsSupported` read this, so that they agree.
// Features come in whole x86-64 levels, because the class library assumes that each implies those before it.
struct CpuFeatures {
  // x86-64-v2
  bool sse3, ssse3, sse41, sse42, popcnt;
  // x86-64-v3
  bool avx, avx2, bmi1, bmi2, fma, lzcnt, movbe, f16c;
  // In no level
  bool aes, pclmulqdq;
};

// What the processor has, up to `Options::cpuLevel`. The first call fixes the answer.
const CpuFeatures& cpuFeatures();

// Tells the processor that the caller is in a spin loop.
void spinPause();

}  // namespace hearth
