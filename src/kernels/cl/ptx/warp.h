// What the lanes of a warp hand each other between two products on tensor cores. The twins pass it through local
// memory, of which they need WARP_SCRATCH vectors for each warp and fragment, so the whole work-group must call them.
#pragma once

#include "ptx/mma.h"

#if PTX
#define WARP_SCRATCH 0

// The value of the lane whose number differs in these bits.
INLINE float from_other_lane(float value, int bits, local uint4 *scratch) {
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+f"(value) : "r"(bits));
    return value;
}

// Whether a condition holds in any lane. The twin cannot ask, and always says so.
INLINE bool in_any_lane(bool condition) {
    uint any;
    asm volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.any.pred p, p, -1; selp.u32 %0, 1, 0, p;}"
                 : "=r"(any)
                 : "r"((uint)condition));
    return any;
}

// The eight sums that a lane has of one `mma`, rounded to 16 bits, as the first operand of another.
INLINE Fragment fragment_of_sums(const float *s, local uint4 *scratch) {
    return (Fragment)(pack_pair(s[0], s[1]), pack_pair(s[2], s[3]), pack_pair(s[4], s[5]), pack_pair(s[6], s[7]));
}

// Comes between making fragments and using them.
INLINE void share_fragments(void) {}
#else
#define WARP_SCRATCH 32

INLINE bool in_any_lane(bool condition) { return true; }

INLINE float from_other_lane(float value, int bits, local uint4 *scratch) {
    const uint lane = get_local_id(0) % 32;
    barrier(CLK_LOCAL_MEM_FENCE);
    ((local float *)scratch)[lane] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = ((local float *)scratch)[lane ^ bits];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

INLINE Fragment fragment_of_sums(const float *s, local uint4 *scratch) {
    UNROLL for (int i = 0; i < 4; ++i)
        ((local uint *)scratch)[32 * i + get_local_id(0) % 32] = pack_pair(s[2 * i], s[2 * i + 1]);
    return (Fragment){scratch, 16, 1, 8};
}

INLINE void share_fragments(void) { barrier(CLK_LOCAL_MEM_FENCE); }
#endif
