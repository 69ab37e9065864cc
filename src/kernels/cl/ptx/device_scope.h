// Passing data between work-groups within one launch, on devices whose facts have a device fence.
#pragma once

#include "prelude.h"

// Counts one of `count` arrivals at a counter that starts at zero, and says whether it was the last, which leaves zero
// again. The last sees what the others' work-groups wrote before a barrier that preceded their arrival.
INLINE bool arrive_last(global uint *counter, uint count) {
#if PTX
    uint before;
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(counter), "r"(count - 1)
                 : "memory");
    return before == count - 1;
#else
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    const bool last = atomic_inc(counter) == count - 1;
    if (last) atomic_xchg(counter, 0);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    return last;
#endif
}

// Reads past this compute unit's own cache.
INLINE float4 load_from_other_group(global const float4 *from) {
#if PTX
    float x, y, z, w;
    asm volatile("ld.global.cg.v4.f32 {%0, %1, %2, %3}, [%4];" : "=f"(x), "=f"(y), "=f"(z), "=f"(w) : "l"(from));
    return (float4)(x, y, z, w);
#else
    return *from;
#endif
}
