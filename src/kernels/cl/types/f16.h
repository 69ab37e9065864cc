// F16, held as bits, so that it needs no cl_khr_fp16. It has the names of f32.h. A type of 16 bits also has some for a
// *pair* of elements in one word, and its name is the one that PTX's matrix instructions give it.
#pragma once

#include "prelude.h"

typedef ushort f16_element;
#define f16_minus_infinity 0xfc00
#define f16_quiet_bit 0x0200  // The bit of a NaN's mantissa that arithmetic always sets

#define f16_scalar ushort
#if NATIVE_HALF
#define f16_to_floats(count, elements) VECTOR_OF(convert_float, count)(VECTOR_OF(as_half, count)(elements))
#else
#define f16_to_floats(count, elements) VECTOR_OF(vload_half, count)(0, (private const half *)&(elements))
#endif

INLINE float f16_to_float(ushort bits) {
#if PTX
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#elif NATIVE_HALF
    return as_half(bits);
#else
    return vload_half(0, (private const half *)&bits);
#endif
}

INLINE ushort f16_from_float(float value) {
    ushort bits;
#if PTX
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#elif NATIVE_HALF
    bits = as_ushort(convert_half_rte(value));
#else
    vstore_half_rte(value, 0, (private half *)&bits);
#endif
    return bits;
}

INLINE float2 f16_unpack_pair(uint pair) {
#if PTX
    float low, high;
    asm("{.reg .f16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h;}"
        : "=f"(low), "=f"(high)
        : "r"(pair));
    return (float2)(low, high);
#elif NATIVE_HALF
    return convert_float2(as_half2(pair));
#else
    return vload_half2(0, (private const half *)&pair);
#endif
}

INLINE uint f16_pack_pair(float low, float high) {
    uint pair;
#if PTX
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
#elif NATIVE_HALF
    pair = as_uint(convert_half2_rte((float2)(low, high)));
#else
    vstore_half2_rte((float2)(low, high), 0, (private half *)&pair);
#endif
    return pair;
}

INLINE float f16_in_word(uint word, int i) {
    const float2 pair = f16_unpack_pair(word);
    return i ? pair.y : pair.x;
}

INLINE uint f16_word_of(const float *values) { return f16_pack_pair(values[0], values[1]); }

INLINE uint f16_max_of_pairs(uint a, uint b) {
#if PTX >= 80
    uint larger;
    asm("max.NaN.f16x2 %0, %1, %2;" : "=r"(larger) : "r"(a), "r"(b));
    return larger;
#elif NATIVE_HALF
    const half2 x = as_half2(a), y = as_half2(b);
    return as_uint(select(y, x, isgreater(x, y) | isnan(x)));
#else
    const float2 x = f16_unpack_pair(a), y = f16_unpack_pair(b);
    return f16_pack_pair(max_or_nan(x.x, y.x), max_or_nan(x.y, y.y));
#endif
}
