#include "compiler/intrinsic_table_x64.h"

#include <algorithm>

namespace hearth::x64 {
namespace {

using ir::Condition;
using ir::Lane;
using ir::Op;
using ir::Rounding;
using ir::VectorOp;

constexpr LaneSet only(Lane lane) { return static_cast<LaneSet>(1U << static_cast<u8>(lane)); }

constexpr LaneSet kI8 = only(Lane::I8), kU8 = only(Lane::U8), kI16 = only(Lane::I16), kU16 = only(Lane::U16),
                  kI32 = only(Lane::I32), kU32 = only(Lane::U32), kF32 = only(Lane::F32), kF64 = only(Lane::F64);
constexpr LaneSet kBytes = kI8 | kU8, kWords = kI16 | kU16, kDwords = kI32 | kU32;
constexpr LaneSet kQwords = only(Lane::I64) | only(Lane::U64);
constexpr LaneSet kIntegers = kBytes | kWords | kDwords | kQwords, kFloats = kF32 | kF64, kAll = kIntegers | kFloats;

// Lets the table read as phrases: on(name, parameters, lanes).is(what).how(...).
class Row {
 public:
  constexpr Row(const char* method, const char* parameters, LaneSet lanes) {
    row_.method = method;
    row_.parameters = parameters;
    row_.lanes = lanes;
  }

  template <typename Detail = u8>
  constexpr Row& by(Recipe recipe, Detail detail = {}) {
    row_.recipe = recipe;
    row_.detail = static_cast<u8>(detail);
    return *this;
  }

  template <typename Detail = u8>
  constexpr Row& is(VectorOp op, Detail detail = {}) {
    row_.op = op;
    return by(Recipe::Portable, detail);
  }

  constexpr Row& is(const char* mnemonic, Meaning meaning, u8 detail = 0) {
    row_.mnemonic = mnemonic;
    row_.meaning = meaning;
    return by(Recipe::Machine, detail);
  }

  constexpr Row& is(const char* mnemonic, const char* intrinsic128, const char* intrinsic256 = "",
                    Meaning meaning = Meaning::Intrinsic) {
    row_.intrinsic128 = intrinsic128;
    row_.intrinsic256 = intrinsic256;
    return is(mnemonic, meaning);
  }

  constexpr Row& in(Form form) {
    row_.form = form;
    return *this;
  }

  constexpr Row& reversed() {
    row_.isReversed = true;
    return *this;
  }

  constexpr Row& with(i16 fixedImmediate) {
    row_.fixedImmediate = fixedImmediate;
    return *this;
  }

  constexpr Row& reading(u8 immediateMask, bool rejectsOtherBits = false) {
    row_.immediateMask = immediateMask;
    row_.checksImmediate = rejectsOtherBits;
    return *this;
  }

  constexpr operator IntrinsicRow() const { return row_; }  // NOLINT(google-explicit-constructor)

 private:
  IntrinsicRow row_;
};

constexpr Row on(const char* method, const char* parameters, LaneSet lanes = kAll) {
  return {method, parameters, lanes};
}

constexpr Row comparison(const char* method, i16 predicate) {
  return on(method, "vv", kFloats).is("cmp$", Meaning::CompareFloats).with(predicate);
}

constexpr Row shift(const char* method, VectorOp op, bool isArithmetic, const char* mnemonic, const char* intrinsic128,
                    const char* intrinsic256) {
  return on(method, "v?").is(op).is(mnemonic, intrinsic128, intrinsic256).by(Recipe::Shift, isArithmetic);
}

constexpr Row fused(const char* method, const char* mnemonic, Meaning meaning) {
  return on(method, "vvv").is(mnemonic, "fma.vfmaddsub.$", "fma.vfmaddsub.$.256", meaning).in(Form::Accumulating);
}

constexpr Row gather(const char* method, const char* parameters) {
  return on(method, parameters)
      .is("vpgather@$", "avx2.gather.@.$", "avx2.gather.@.$.256")
      .in(Form::Gather)
      .by(Recipe::Gather);
}

// The first row that fits counts. A method with "Scalar" in its name and no row is the method without that word, on
// the first lane alone.
// clang-format off
constexpr IntrinsicRow kRows[] = {
    // Memory
    on("LoadVector", "p").by(Recipe::Load),
    on("LoadAligned*", "p").by(Recipe::Load),
    on("LoadDquVector", "p").by(Recipe::Load),
    on("LoadScalarVector", "p").by(Recipe::FromScalar),
    on("LoadLow", "vp").by(Recipe::LoadLane, 0),
    on("LoadHigh", "vp").by(Recipe::LoadLane, 1),
    on("LoadAndDuplicateToVector", "p").by(Recipe::Broadcast),
    on("BroadcastScalarToVector", "p").by(Recipe::Broadcast),
    on("BroadcastVectorToVector", "p").by(Recipe::BroadcastHalf),
    on("Store", "pv").by(Recipe::Store),
    on("StoreAligned", "pv").by(Recipe::Store),
    on("StoreLow", "pv").by(Recipe::StoreLane, 0),
    on("StoreHigh", "pv").by(Recipe::StoreLane, 1),
    on("StoreScalar", "pv").by(Recipe::StoreScalar),
    on("StoreAlignedNonTemporal", "pv").is("movntps", Meaning::StoreNonTemporal).by(Recipe::CheckedStore),
    on("StoreNonTemporal", "ps").is("movnti", Meaning::StoreNonTemporal).by(Recipe::CheckedStore),
    on("MaskLoad", "pv").is("vpmaskmov$", "avx2.maskload.$", "avx2.maskload.$.256").in(Form::Swapped).by(Recipe::Masked),
    on("MaskStore", "pvv").is("vpmaskmov$", "avx2.maskstore.$", "avx2.maskstore.$.256").by(Recipe::Masked),
    on("MaskMove", "vvp").is("maskmovdqu", "sse2.maskmov.dqu").in(Form::ThroughRdi).by(Recipe::Masked),
    gather("GatherVector", "pvi"),
    gather("GatherMaskVector", "vpvvi"),
    on("Prefetch0", "p").is("prefetcht0", Meaning::Prefetch, 3),
    on("Prefetch1", "p").is("prefetcht1", Meaning::Prefetch, 2),
    on("Prefetch2", "p").is("prefetcht2", Meaning::Prefetch, 1),
    on("PrefetchNonTemporal", "p").is("prefetchnta", Meaning::Prefetch, 0),
    on("LoadFence", "").is("lfence", "sse2.lfence"),
    on("StoreFence", "").is("sfence", "sse.sfence"),
    on("MemoryFence", "").is("mfence", "sse2.mfence"),

    // Bits
    on("And", "vv").is(VectorOp::And),
    on("AndNot", "vv").is(VectorOp::AndNot).reversed(),
    on("Or", "vv").is(VectorOp::Or),
    on("Xor", "vv").is(VectorOp::Xor),
    on("MoveMask", "v").is(VectorOp::SignMask),
    on("TestZ", "vv", kIntegers).is("ptest", "sse41.ptestz", "avx.ptestz.256").in(Form::SetsZero),
    on("TestC", "vv", kIntegers).is("ptest", "sse41.ptestc", "avx.ptestc.256").in(Form::SetsCarry),
    on("TestNotZAndNotC", "vv", kIntegers).is("ptest", "sse41.ptestnzc", "avx.ptestnzc.256").in(Form::SetsNeither),
    on("TestZ", "vv").is("vtest$", "avx.vtestz.$", "avx.vtestz.$.256").in(Form::SetsZero),
    on("TestC", "vv").is("vtest$", "avx.vtestc.$", "avx.vtestc.$.256").in(Form::SetsCarry),
    on("TestNotZAndNotC", "vv").is("vtest$", "avx.vtestnzc.$", "avx.vtestnzc.$.256").in(Form::SetsNeither),
    shift("ShiftLeftLogical", VectorOp::ShiftLeft, false, "psll$", "sse2.psll.$", "avx2.psll.$"),
    shift("ShiftRightLogical", VectorOp::ShiftRight, false, "psrl$", "sse2.psrl.$", "avx2.psrl.$"),
    shift("ShiftRightArithmetic", VectorOp::ShiftRight, true, "psra$", "sse2.psra.$", "avx2.psra.$"),
    on("ShiftLeftLogicalVariable", "vv").is("vpsllv$", "avx2.psllv.$", "avx2.psllv.$.256"),
    on("ShiftRightLogicalVariable", "vv").is("vpsrlv$", "avx2.psrlv.$", "avx2.psrlv.$.256"),
    on("ShiftRightArithmeticVariable", "vv").is("vpsrav$", "avx2.psrav.$", "avx2.psrav.$.256"),

    // Arithmetic
    on("Add", "vv").is(VectorOp::Add),
    on("Subtract", "vv").is(VectorOp::Sub),
    on("AddSaturate", "vv").is(VectorOp::AddSaturate),
    on("SubtractSaturate", "vv").is(VectorOp::SubSaturate),
    on("Multiply", "vv", kFloats).is(VectorOp::Mul),
    on("Multiply", "vv", kI32).is("pmuldq", Meaning::MultiplyEvenLanes),
    on("Multiply", "vv", kU32).is("pmuludq", Meaning::MultiplyEvenLanes),
    on("MultiplyLow", "vv").is(VectorOp::Mul),
    on("MultiplyHigh", "vv", kI16).is("pmulhw", "sse2.pmulh.w", "avx2.pmulh.w"),
    on("MultiplyHigh", "vv", kU16).is("pmulhuw", "sse2.pmulhu.w", "avx2.pmulhu.w"),
    on("MultiplyHighRoundScale", "vv").is("pmulhrsw", "ssse3.pmul.hr.sw.128", "avx2.pmul.hr.sw"),
    on("MultiplyAddAdjacent", "vv", kI16).is("pmaddwd", "sse2.pmadd.wd", "avx2.pmadd.wd"),
    on("MultiplyAddAdjacent", "vv", kU8).is("pmaddubsw", "ssse3.pmadd.ub.sw.128", "avx2.pmadd.ub.sw"),
    on("Divide", "vv").is(VectorOp::Div),
    on("Min", "vv").is(VectorOp::Min),
    on("Max", "vv").is(VectorOp::Max),
    on("Abs", "v").is(VectorOp::Abs),
    on("Sqrt", "v").is(VectorOp::Sqrt),
    on("Reciprocal", "v").is("rcpps", "sse.rcp.ps", "avx.rcp.ps.256"),
    on("ReciprocalSqrt", "v").is("rsqrtps", "sse.rsqrt.ps", "avx.rsqrt.ps.256"),
    on("Average", "vv").is("pavg$", "sse2.pavg.$", "avx2.pavg.$"),
    on("Sign", "vv").is("psign$", "ssse3.psign.$.128", "avx2.psign.$"),
    on("AddSubtract", "vv").is("addsub$", "sse3.addsub.$", "avx.addsub.$.256"),
    on("HorizontalAdd", "vv", kFloats).is("hadd$", "sse3.hadd.$", "avx.hadd.$.256"),
    on("HorizontalSubtract", "vv", kFloats).is("hsub$", "sse3.hsub.$", "avx.hsub.$.256"),
    on("HorizontalAdd", "vv").is("phadd$", "ssse3.phadd.$.128", "avx2.phadd.$"),
    on("HorizontalSubtract", "vv").is("phsub$", "ssse3.phsub.$.128", "avx2.phsub.$"),
    on("HorizontalAddSaturate", "vv").is("phaddsw", "ssse3.phadd.sw.128", "avx2.phadd.sw"),
    on("HorizontalSubtractSaturate", "vv").is("phsubsw", "ssse3.phsub.sw.128", "avx2.phsub.sw"),
    on("MinHorizontal", "v").is("phminposuw", "sse41.phminposuw"),
    on("SumAbsoluteDifferences", "vv").is("psadbw", "sse2.psad.bw", "avx2.psad.bw"),
    on("MultipleSumAbsoluteDifferences", "vvi").is("mpsadbw", "sse41.mpsadbw", "avx2.mpsadbw").reading(0x3F),
    on("DotProduct", "vvi").is("dp$", "sse41.dp$", "avx.dp.ps.256"),
    on("RoundToNearestInteger", "v").is(VectorOp::Round, Rounding::NearestEven),
    on("RoundToNegativeInfinity", "v").is(VectorOp::Round, Rounding::Down),
    on("RoundToPositiveInfinity", "v").is(VectorOp::Round, Rounding::Up),
    on("RoundToZero", "v").is(VectorOp::Round, Rounding::TowardZero),
    on("Floor", "v").is(VectorOp::Round, Rounding::Down),
    on("Ceiling", "v").is(VectorOp::Round, Rounding::Up),
    on("RoundCurrentDirection", "v").is("round$", "sse41.round.$", "avx.round.$.256").with(4),
    on("MultiplyAdd", "vvv").is(VectorOp::FusedMulAdd),
    fused("MultiplySubtract", "vfmsub213$", Meaning::MultiplySubtract),
    fused("MultiplyAddNegated", "vfnmadd213$", Meaning::NegatedMultiplyAdd),
    fused("MultiplySubtractNegated", "vfnmsub213$", Meaning::NegatedMultiplySubtract),
    fused("MultiplyAddSubtract", "vfmaddsub213$", Meaning::Intrinsic),
    fused("MultiplySubtractAdd", "vfmsubadd213$", Meaning::IntrinsicOnNegatedAddend),

    // Comparisons
    on("CompareEqual", "vv").is(VectorOp::Equal),
    on("CompareGreaterThan", "vv").is(VectorOp::Greater),
    on("CompareGreaterThanOrEqual", "vv").is(VectorOp::GreaterOrEqual),
    on("CompareLessThan", "vv").is(VectorOp::Greater).reversed(),
    on("CompareLessThanOrEqual", "vv").is(VectorOp::GreaterOrEqual).reversed(),
    comparison("CompareUnordered", 3),
    comparison("CompareNotEqual", 4),
    comparison("CompareNotLessThan", 5),
    comparison("CompareNotLessThanOrEqual", 6),
    comparison("CompareNotGreaterThan", 5).reversed(),
    comparison("CompareNotGreaterThanOrEqual", 6).reversed(),
    comparison("CompareOrdered", 7),
    on("Compare", "vvi").is("vcmp$", Meaning::CompareFloats).reading(0x1F, true),
    // "Ordered" and "Unordered" differ only in a floating-point exception, which is masked.
    on("CompareScalar*rderedEqual", "vv").by(Recipe::CompareScalars, Condition::Eq),
    on("CompareScalar*rderedNotEqual", "vv").by(Recipe::CompareScalars, Condition::Ne),
    on("CompareScalar*rderedLessThan", "vv").by(Recipe::CompareScalars, Condition::Lt),
    on("CompareScalar*rderedLessThanOrEqual", "vv").by(Recipe::CompareScalars, Condition::Le),
    on("CompareScalar*rderedGreaterThan", "vv").by(Recipe::CompareScalars, Condition::Gt),
    on("CompareScalar*rderedGreaterThanOrEqual", "vv").by(Recipe::CompareScalars, Condition::Ge),

    // Conversions
    on("PackSignedSaturate", "vv", kI16).is("packsswb", "sse2.packsswb.128", "avx2.packsswb"),
    on("PackSignedSaturate", "vv", kI32).is("packssdw", "sse2.packssdw.128", "avx2.packssdw"),
    on("PackUnsignedSaturate", "vv", kI16).is("packuswb", "sse2.packuswb.128", "avx2.packuswb"),
    on("PackUnsignedSaturate", "vv", kI32).is("packusdw", "sse41.packusdw", "avx2.packusdw"),
    on("ConvertToVectorInt*", "?", kI8 | kI16 | kI32).is("pmovsx$@", Meaning::ConvertLowerLanes).by(Recipe::Extend),
    on("ConvertToVectorInt*", "?", kU8 | kU16 | kU32).is("pmovzx$@", Meaning::ConvertLowerLanes).by(Recipe::Extend),
    on("ConvertToVectorInt32", "v", kF32).is("cvtps2dq", "sse2.cvtps2dq", "avx.cvt.ps2dq.256"),
    on("ConvertToVectorInt32", "v", kF64).is("cvtpd2dq", "sse2.cvtpd2dq", "avx.cvt.pd2dq.256"),
    on("ConvertToVectorInt32WithTruncation", "v").is("cvtt$2dq", "sse2.cvtt$2dq", "avx.cvtt.$2dq.256"),
    on("ConvertToVectorSingle", "v", kI32).is(VectorOp::IntToFloat),
    on("ConvertToVectorSingle", "v", kF64).is("cvtpd2ps", "sse2.cvtpd2ps", "avx.cvt.pd2.ps.256"),
    on("ConvertToVectorDouble", "v", kI32).is("cvtdq2pd", Meaning::ConvertLowerLanes),
    on("ConvertToVectorDouble", "v", kF32).is("cvtps2pd", Meaning::ConvertLowerLanes),
    on("ConvertTo*32", "v", kIntegers).by(Recipe::ToScalar),
    on("ConvertTo*64", "v", kIntegers).by(Recipe::ToScalar),
    on("ConvertToInt32", "v", kF32).is("cvtss2si", "sse.cvtss2si"),
    on("ConvertToInt64", "v", kF32).is("cvtss2si", "sse.cvtss2si64"),
    on("ConvertToInt32", "v", kF64).is("cvtsd2si", "sse2.cvtsd2si"),
    on("ConvertToInt64", "v", kF64).is("cvtsd2si", "sse2.cvtsd2si64"),
    on("ConvertToInt32WithTruncation", "v", kF32).is("cvttss2si", "sse.cvttss2si"),
    on("ConvertToInt64WithTruncation", "v", kF32).is("cvttss2si", "sse.cvttss2si64"),
    on("ConvertToInt32WithTruncation", "v", kF64).is("cvttsd2si", "sse2.cvttsd2si"),
    on("ConvertToInt64WithTruncation", "v", kF64).is("cvttsd2si", "sse2.cvttsd2si64"),
    on("ConvertScalarToVector*", "s").by(Recipe::FromScalar),
    on("ConvertScalarToVector*", "v?").by(Recipe::ConvertScalar),

    // Moving lanes
    on("Shuffle", "vv").is("pshufb", "ssse3.pshuf.b.128", "avx2.pshuf.b"),
    on("Shuffle", "vi").is("pshufd", Meaning::Shuffle),
    on("Shuffle", "vvi", kF32).is("shufps", Meaning::Shuffle),
    on("Shuffle", "vvi", kF64).is("shufpd", Meaning::Shuffle).reading(0x0F),
    on("ShuffleLow", "vi").is("pshuflw", Meaning::ShuffleLowWords),
    on("ShuffleHigh", "vi").is("pshufhw", Meaning::ShuffleHighWords),
    on("Permute", "vi", kF32).is("vpermilps", Meaning::Shuffle),
    on("Permute", "vi", kF64).is("vpermilpd", Meaning::Shuffle).reading(0x0F),
    on("Permute2x128", "vvi").is("vperm2f128", Meaning::PermuteHalves).reading(0xBB),
    on("Permute4x64", "vi").is("vpermq", Meaning::PermuteQuadwords),
    on("PermuteVar", "vv").is("vpermil$", "avx.vpermilvar.$", "avx.vpermilvar.$.256"),
    on("PermuteVar8x32", "vv", kF32).is("vpermps", "", "avx2.permps").in(Form::Swapped),
    on("PermuteVar8x32", "vv").is("vpermd", "", "avx2.permd").in(Form::Swapped),
    on("UnpackLow", "vv", kFloats).is("unpckl$", Meaning::UnpackLow),
    on("UnpackHigh", "vv", kFloats).is("unpckh$", Meaning::UnpackHigh),
    on("UnpackLow", "vv").is("punpckl$%", Meaning::UnpackLow),
    on("UnpackHigh", "vv").is("punpckh$%", Meaning::UnpackHigh),
    on("AlignRight", "vvi").is("palignr", Meaning::AlignBytes),
    on("ShiftLeftLogical128BitLane", "vi").is("pslldq", Meaning::ShiftBytesLeft).in(Form::ByteShift),
    on("ShiftRightLogical128BitLane", "vi").is("psrldq", Meaning::ShiftBytesRight).in(Form::ByteShift),
    on("Blend", "vvi", kFloats).is("blend$", Meaning::Blend),
    on("Blend", "vvi", kWords).is("pblendw", Meaning::Blend),
    on("Blend", "vvi", kDwords).is("vpblendd", Meaning::Blend),
    on("BlendVariable", "vvv").by(Recipe::BlendVariable),
    on("MoveHighToLow", "vv").is("movhlps", Meaning::HighToLow),
    on("MoveLowToHigh", "vv").is("movlhps", Meaning::LowToHigh),
    on("MoveAndDuplicate", "v").is("movddup", Meaning::DuplicateEven),
    on("MoveLowAndDuplicate", "v").is("movsldup", Meaning::DuplicateEven),
    on("MoveHighAndDuplicate", "v").is("movshdup", Meaning::DuplicateOdd),
    on("DuplicateEvenIndexed", "v", kF64).is("movddup", Meaning::DuplicateEven),
    on("DuplicateEvenIndexed", "v", kF32).is("movsldup", Meaning::DuplicateEven),
    on("DuplicateOddIndexed", "v").is("movshdup", Meaning::DuplicateOdd),
    on("MoveScalar", "v").by(Recipe::FromScalar),
    on("MoveScalar", "vv").by(Recipe::MoveScalar),
    on("BroadcastScalarToVector", "v").by(Recipe::Broadcast),
    on("Extract", "vs").by(Recipe::Extract),
    on("Insert", "vss").by(Recipe::Insert),
    on("Insert", "vvi").is("insertps", "sse41.insertps"),
    on("ExtractVector", "vi").by(Recipe::ExtractHalf).reading(1),
    on("InsertVector", "vvi").by(Recipe::InsertHalf).reading(1),

    // Cryptography
    on("Encrypt", "vv").is("aesenc", "aesni.aesenc"),
    on("EncryptLast", "vv").is("aesenclast", "aesni.aesenclast"),
    on("Decrypt", "vv").is("aesdec", "aesni.aesdec"),
    on("DecryptLast", "vv").is("aesdeclast", "aesni.aesdeclast"),
    on("InverseMixColumns", "v").is("aesimc", "aesni.aesimc"),
    on("KeygenAssist", "vi").is("aeskeygenassist", "aesni.aeskeygenassist"),
    on("CarrylessMultiply", "vvi").is("pclmulqdq", "pclmulqdq").reading(0x11),

    // Scalars
    on("PopCount", "s").by(Recipe::CountBits, Op::PopCount),
    on("LeadingZeroCount", "s").by(Recipe::CountBits, Op::LeadingZeros),
    on("TrailingZeroCount", "s").by(Recipe::CountBits, Op::TrailingZeros),
    on("BitScanForward", "s").is("bsf", Meaning::LowestSetBit),
    on("BitScanReverse", "s").is("bsr", Meaning::HighestSetBit),
    on("AndNot", "ss").by(Recipe::AndNot),
    on("ExtractLowestSetBit", "s").by(Recipe::IsolateLowestBit),
    on("ResetLowestSetBit", "s").by(Recipe::LowestBit, Op::And),
    on("GetMaskUpToLowestSetBit", "s").by(Recipe::LowestBit, Op::Xor),
    on("BitFieldExtract", "ss").is("bextr", "bmi.bextr.#"),
    on("BitFieldExtract", "sss").by(Recipe::Body),
    on("ZeroHighBits", "ss").is("bzhi", "bmi.bzhi.#"),
    on("ParallelBitDeposit", "ss").is("pdep", "bmi.pdep.#"),
    on("ParallelBitExtract", "ss").is("pext", "bmi.pext.#"),
    on("MultiplyNoFlags", "ss").by(Recipe::MultiplyWide),
    on("MultiplyNoFlags", "ssp").by(Recipe::MultiplyWide),
    on("DivRem", "sss").by(Recipe::DivRem),
    on("Crc32", "ss", kU8).is("crc32", "sse42.crc32.32.8").in(Form::Checksum),
    on("Crc32", "ss", kU16).is("crc32", "sse42.crc32.32.16").in(Form::Checksum),
    on("Crc32", "ss").is("crc32", "sse42.crc32.#.#").in(Form::Checksum),
    on("Pause", "").is("pause", "sse2.pause"),
    on("CpuId", "ss").by(Recipe::Body),
    on("__cpuidex", "pss").by(Recipe::Body),
};
// clang-format on

bool matchesName(std::string_view pattern, std::string_view name) {
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  return name.starts_with(pattern.substr(0, star)) && name.substr(star).ends_with(pattern.substr(star + 1));
}

bool matchesLetter(char pattern, char letter) { return pattern == '?' || (pattern == 'i' ? 's' : pattern) == letter; }

constexpr std::string_view kSuffixes[] = {"b", "b", "w", "w", "d", "d", "q", "q", "ps", "pd"};

std::string_view suffixOf(Lane lane) { return kSuffixes[static_cast<u8>(lane)]; }

}  // namespace

const IntrinsicRow* findIntrinsic(std::string_view method, std::string_view parameters, Lane lane) {
  const auto* row = std::ranges::find_if(kRows, [&](const IntrinsicRow& candidate) {
    return candidate.method.view().front() == method.front() && (candidate.lanes & only(lane)) != 0 &&
           std::ranges::equal(candidate.parameters.view(), parameters, matchesLetter) &&
           matchesName(candidate.method.view(), method);
  });
  return row != std::end(kRows) ? row : nullptr;
}

i64 MachineOperation::encode() const {
  return ir::VectorOperation{VectorOp::Machine, lane, immediate}.encode() | static_cast<i64>(other) << 32 |
         (row - kRows) << 40;
}

MachineOperation MachineOperation::decode(i64 imm) {
  const auto common = ir::VectorOperation::decode(imm);
  return {&kRows[imm >> 40], common.lane, static_cast<Lane>(imm >> 32 & 0xFF), common.detail};
}

std::string MachineOperation::spell(std::string_view pattern) const {
  const u32 size = ir::sizeOf(lane);
  std::string text;
  for (const char letter : pattern) {
    switch (letter) {
      case '$': text += suffixOf(lane); break;
      case '%': text += size == 8 ? "dq" : suffixOf(ir::signedLane(2 * size)); break;
      case '@': text += suffixOf(other); break;
      case '#': text += std::to_string(8 * ir::sizeOf(other)); break;
      default: text += letter; break;
    }
  }
  return text;
}

bool isWide(const ir::Instruction& instruction) {
  auto isV256 = [](const ir::Instruction* value) { return value->type == ir::Type::V256; };
  return isV256(&instruction) || std::ranges::any_of(instruction.operands, isV256);
}

}  // namespace hearth::x64
