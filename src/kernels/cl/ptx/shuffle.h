// Passing registers among four lanes, while the rest of the warp may be elsewhere. It has no twin.
#pragma once

#include "prelude.h"

#if PTX
// The value of the lane whose number differs in these bits, among four neighbours that all call this.
INLINE float from_quad(float value, int bits) {
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, %2;"
                 : "+f"(value)
                 : "r"(bits), "r"(15u << (get_local_id(0) & 28)));
    return value;
}
#endif
