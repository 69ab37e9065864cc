// The operations of an Expression. The host includes this file too, to fold constants, so it keeps to what C++ and
// OpenCL C have in common. The includer defines the floating-point type `real`, and `integer` and `natural`, which are
// signed and unsigned and wide enough for every operand. It narrows an integer result, which then wraps as in ONNX.
#pragma once

INLINE real real_add(real a, real b) { return a + b; }
INLINE real real_subtract(real a, real b) { return a - b; }
INLINE real real_multiply(real a, real b) { return a * b; }
INLINE real real_divide(real a, real b) { return a / b; }
INLINE real real_power(real a, real b) { return pow(a, b); }
INLINE real real_rsqrt(real a) { return rsqrt(a); }
// Unlike fmin and fmax, these keep a NaN.
INLINE real real_min(real a, real b) { return a < b || a != a ? a : b; }
INLINE real real_max(real a, real b) { return a > b || a != a ? a : b; }

INLINE bool is_below(bool is_signed, integer a, integer b) { return is_signed ? a < b : (natural)a < (natural)b; }

// Signed overflow is undefined in both languages, so sums and products are unsigned.
INLINE integer integer_add(bool is_signed, integer a, integer b) { return (natural)a + (natural)b; }
INLINE integer integer_subtract(bool is_signed, integer a, integer b) { return (natural)a - (natural)b; }
INLINE integer integer_multiply(bool is_signed, integer a, integer b) { return (natural)a * (natural)b; }
INLINE integer integer_min(bool is_signed, integer a, integer b) { return is_below(is_signed, a, b) ? a : b; }
INLINE integer integer_max(bool is_signed, integer a, integer b) { return is_below(is_signed, a, b) ? b : a; }

// Rounds toward zero. A processor may trap on a divisor of 0 or -1, so neither reaches it; the first gives 0.
INLINE integer integer_divide(bool is_signed, integer a, integer b) {
    if (b == 0) return 0;
    if (!is_signed) return (natural)a / (natural)b;
    return b == -1 ? integer_subtract(true, 0, a) : a / b;
}

INLINE integer integer_power(bool is_signed, integer a, integer b) {
    // A negative power is a fraction, which rounds to zero, unless the base is 1 or -1.
    if (is_signed && b < 0 && a != 1 && a != -1) return 0;
    natural result = 1;
    for (natural square = a, bits = b; bits != 0; square *= square, bits /= 2)
        if (bits % 2 != 0) result *= square;
    return result;
}
