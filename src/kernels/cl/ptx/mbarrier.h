// Hopper's barriers in local memory, which count arrivals and bytes. They let warps of one work-group play different
// roles, which OpenCL's barrier cannot. So their twins do nothing, and the caller must have the roles take turns.
#pragma once

#include "ptx/async_copy.h"

#if PTX >= 90
typedef ulong mbarrier;

INLINE void mbarrier_init(local mbarrier *b, uint arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(b)), "r"(arrivals) : "memory");
}

// Gives the barrier's memory back. PTX requires that before any other use of it. Leaving it out gives wrong results now
// and then, but only while another process shares the GPU.
INLINE void mbarrier_invalidate(local mbarrier *b) {
    asm volatile("mbarrier.inval.shared::cta.b64 [%0];" ::"r"(shared_address(b)) : "memory");
}

INLINE void mbarrier_arrive(local mbarrier *b) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(b)) : "memory");
}

// Arrives when the work-item's copy_async calls so far have landed.
INLINE void mbarrier_arrive_after_copies(local mbarrier *b) {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(shared_address(b)) : "memory");
}

// Waits for the end of a phase of this parity. A new barrier counts as having ended one of parity 1.
// A wait that lasts far longer than any step of a kernel fails the launch instead of hanging the device.
INLINE void mbarrier_wait(local mbarrier *b, uint parity) {
    asm volatile(
        "{.reg .pred done; .reg .u32 tries; mov.u32 tries, 0;\n"
        "AGAIN: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
        "@done bra DONE; add.u32 tries, tries, 1; setp.eq.u32 done, tries, 0x10000000; @!done bra AGAIN; trap;\n"
        "DONE:}" ::"r"(shared_address(b)),
        "r"(parity)
        : "memory");
}

// Makes the barrier's phase last until the copy engine has delivered this many more bytes.
INLINE void mbarrier_expect_bytes(local mbarrier *b, uint bytes) {
    asm volatile("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;" ::"r"(shared_address(b)), "r"(bytes)
                 : "memory");
}

// Starts the copy engine on a multiple of 16 aligned bytes. The barrier's phase lasts until they have landed.
// Call it before the work-item's own arrival.
INLINE void copy_bulk(local void *to, global const void *from, uint bytes, local mbarrier *b) {
    mbarrier_expect_bytes(b, bytes);
    // The mask changes nothing. Without it, ptxas 13.0 drops the upper half of `from` if `to` has a term in common with
    // it.
    asm volatile(
        "{.reg .b64 from; and.b64 from, %1, -16;\n"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [from], %2, [%3];}" ::"r"(
            shared_address(to)),
        "l"(from), "r"(bytes), "r"(shared_address(b))
        : "memory");
}

// Orders ordinary accesses to local memory with those of wgmma and the copy engine.
INLINE void fence_async_proxy(void) { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// A barrier among `count` work-items. Number 0 is OpenCL's.
INLINE void barrier_among(uint number, uint count) {
    asm volatile("bar.sync %0, %1;" ::"r"(number), "r"(count) : "memory");
}

// Counts towards such a barrier without waiting for it.
INLINE void arrive_among(uint number, uint count) {
    asm volatile("bar.arrive %0, %1;" ::"r"(number), "r"(count) : "memory");
}

INLINE void sync_warp(void) { asm volatile("bar.warp.sync -1;" ::: "memory"); }

// Lane 0's value. It tells the compiler that the value, such as a warp's role, can live in a uniform register.
INLINE uint same_for_warp(uint value) {
    asm("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(value));
    return value;
}
#elif PTX
#define same_for_warp(value) (value)
#else
typedef uint2 mbarrier;

#define mbarrier_init(b, arrivals)
#define mbarrier_arrive(b) (void)0
#define mbarrier_arrive_after_copies(b)
#define mbarrier_wait(b, parity)
#define fence_async_proxy() (void)0
#define barrier_among(number, count) (void)0
#define arrive_among(number, count) (void)0
#define sync_warp() (void)0
#define same_for_warp(value) (value)

INLINE void copy_bulk(local void *to, global const void *from, uint bytes, local mbarrier *b) {
    NO_UNROLL for (uint i = 0; i < bytes / 16; ++i)
        ((local uint4 *)to)[i] = ((global const uint4 *)from)[i];
}
#endif
