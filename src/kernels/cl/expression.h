// What the code of an Expression needs.
#pragma once

#pragma parameter optional bool LONG_ELEMENTS  // Whether some integer has 64 bits

#include "activation.h"

#ifdef LONG_ELEMENTS
typedef long integer;
typedef ulong natural;
#else
typedef int integer;
typedef uint natural;
#endif

#include "operations.h"

// The same, in one instruction where the device has it.
#define real_max max_or_nan

// The quotient is rounded as a CPU's is, so that the same numbers lie halfway between two steps.
INLINE float quantize(float x, float scale, float zero) {
    float steps = x / scale;
#if PTX
    if (scale != 1) asm("div.rn.f32 %0, %1, %2;" : "=f"(steps) : "f"(x), "f"(scale));
#endif
    return rint(steps) + zero;
}

INLINE float dequantize(float x, float scale, float zero) { return (x - zero) * scale; }
