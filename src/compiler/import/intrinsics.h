// Methods of CoreLib that become IR in place of a call, in both tiers. Each function answers empty, having emitted
// nothing, when the call is to be made after all.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "compiler/import/emitter.h"

namespace hearth {

// Those that pay off when an argument is a known type, a token or a box. The arguments may be pending.
std::optional<Operand> foldKnownArguments(Emitter& emitter, MethodDesc* method, std::span<Operand> arguments);

// All others. The arguments have their parameters' shapes.
std::optional<Operand> expandIntrinsic(Emitter& emitter, MethodDesc* method, std::span<Operand> arguments);

// What the expanders below share.
struct IntrinsicCall {
  Emitter& emitter;
  MethodDesc* method;
  std::string_view name;
  std::span<Operand> arguments;

  [[nodiscard]] ir::Value value(size_t index) const { return emitter.scalar(arguments[index]); }
  [[nodiscard]] Place pointee(size_t index) const { return emitter.pointee(arguments[index]); }
  [[nodiscard]] TypeHandle typeArgument(size_t index = 0) const;
  [[nodiscard]] Shape result() const;
};

// Unsafe, SpanHelpers, Volatile and Interlocked.
std::optional<Operand> expandSpanHelpers(const IntrinsicCall& call);
std::optional<Operand> expandUnsafe(const IntrinsicCall& call);
std::optional<Operand> expandVolatile(const IntrinsicCall& call);
std::optional<Operand> expandInterlocked(const IntrinsicCall& call);

// `cpblk` and `initblk`.
void emitCopyBlock(Emitter& emitter, const Operand& to, const Operand& from, const Operand& size);
void emitFillBlock(Emitter& emitter, const Operand& to, const Operand& byte, const Operand& size);

// Math, MathF, Double and Single; BitOperations and BinaryPrimitives.
std::optional<Operand> expandMath(const IntrinsicCall& call);
std::optional<Operand> expandBitOperations(const IntrinsicCall& call);

}  // namespace hearth
