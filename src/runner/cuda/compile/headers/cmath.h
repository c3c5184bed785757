// NVRTC declares these, with their overloads for float, outside std.
#pragma once
namespace std {
using ::abs, ::fabs, ::fmin, ::fmax, ::fmod, ::fma, ::copysign, ::ldexp, ::frexp;
using ::sqrt, ::cbrt, ::hypot, ::pow, ::exp, ::exp2, ::expm1, ::log, ::log2, ::log10, ::log1p;
using ::sin, ::cos, ::tan, ::asin, ::acos, ::atan, ::atan2, ::sinh, ::cosh, ::tanh, ::erf, ::erfc;
using ::floor, ::ceil, ::trunc, ::round, ::rint, ::nearbyint, ::isnan, ::isinf, ::isfinite, ::signbit;
}
