// Words by which the work-groups of one launch signal each other, on devices whose facts have a device fence.
#pragma once

#include "ptx/device_scope.h"

// Stores a signal and gives the one before. Whoever reads it sees what this work-group wrote before its last barrier.
INLINE uint swap_signal(global uint *signal, uint value) {
#if PTX
    asm volatile("atom.acq_rel.gpu.global.exch.b32 %0, [%1], %0;" : "+r"(value) : "l"(signal) : "memory");
#else
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    value = atomic_xchg(signal, value);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
    return value;
}

INLINE uint read_signal(global uint *signal) {
    uint value;
#if PTX
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(signal) : "memory");
#else
    value = atomic_or(signal, 0);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
    return value;
}
