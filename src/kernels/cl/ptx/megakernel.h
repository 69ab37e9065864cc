// What a kernel may say to a megakernel (src/core/CL/Megakernel.h) that it runs in. The host finds the comments in
// these lines of PTX, and puts its own code there. In a launch of the kernel's own they do nothing.
#pragma once

#include "prelude.h"

#if PTX
// Lets a megakernel start the kernel before the launches ahead of it have ended. One work-item of each group calls
// this. Until it returns, the group may touch only the buffers among the arguments whose bits are set in
// `early_arguments`.
#define await_inputs(early_arguments) asm volatile("//await_inputs %0" ::"n"(early_arguments) : "memory")

// How many bytes of those buffers are worth fetching before that: none in a launch of the kernel's own.
INLINE uint early_bytes(void) {
    uint bytes;
    asm volatile("mov.u32 %0, 0; //early_bytes" : "=r"(bytes));
    return bytes;
}

// The same wait for the whole work-group.
#define await_inputs_together(early_arguments)                   \
    if (early_bytes() > 0) {                                     \
        if (get_local_id(0) == 0) await_inputs(early_arguments); \
        barrier(CLK_GLOBAL_MEM_FENCE);                           \
    }

// Says how many registers a work-item needs, and how many numbered barriers the work-group has, counting OpenCL's.
// Without this, a kernel is taken to need at most 128, and only that barrier.
#define needs_as_link(registers, barriers) asm volatile("//needs %0 %1" ::"n"(registers), "n"(barriers))
#else
#define await_inputs_together(early_arguments)
#define needs_as_link(registers, barriers)
#endif
