// System.Math and System.MathF. As on dotnet, the results are the C library's.
#include <cmath>

#include "corelib/bindings.h"

namespace hearth::corelib {
namespace {

template <typename T>
T modF(T x, T* whole) noexcept {
  return std::modf(x, whole);
}

template <typename T>
void sinCos(T x, T* sine, T* cosine) noexcept {
  *sine = std::sin(x);
  *cosine = std::cos(x);
}

template <typename T>
T fusedMultiplyAdd(T x, T y, T z) noexcept {
  return std::fma(x, y, z);
}

}  // namespace

// clang-format off
#define UNARY(name, call)                                                                   \
  method<[](double x) noexcept { return std::call(x); }>("System.Math", name, "Double"),    \
  method<[](float x) noexcept { return std::call(x); }>("System.MathF", name, "Single")
#define BINARY(name, call)                                                                  \
  method<[](double x, double y) noexcept { return std::call(x, y); }>("System.Math", name), \
  method<[](float x, float y) noexcept { return std::call(x, y); }>("System.MathF", name)

HEARTH_BINDINGS(
    UNARY("Acos", acos), UNARY("Acosh", acosh), UNARY("Asin", asin), UNARY("Asinh", asinh),
    UNARY("Atan", atan), UNARY("Atanh", atanh), UNARY("Cos", cos), UNARY("Cosh", cosh),
    UNARY("Sin", sin), UNARY("Sinh", sinh), UNARY("Tan", tan), UNARY("Tanh", tanh),
    UNARY("Exp", exp), UNARY("Log", log), UNARY("Log2", log2), UNARY("Log10", log10),
    UNARY("Sqrt", sqrt), UNARY("Cbrt", cbrt), UNARY("Ceiling", ceil), UNARY("Floor", floor),
    BINARY("Atan2", atan2), BINARY("Pow", pow),
    method<modF<double>>("System.Math", "ModF"), method<modF<float>>("System.MathF", "ModF"),
    method<sinCos<double>>("System.Math", "SinCos", "Double,Double*,Double*"),
    method<sinCos<float>>("System.MathF", "SinCos", "Single,Single*,Single*"),
    method<fusedMultiplyAdd<double>>("System.Math", "FusedMultiplyAdd"),
    method<fusedMultiplyAdd<float>>("System.MathF", "FusedMultiplyAdd"))
// clang-format on

}  // namespace hearth::corelib
