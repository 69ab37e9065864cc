// What a kernel needs to know of chains, in which it runs as part of a larger one (src/core/CL/Chain.h).
#pragma once

#include "prelude.h"

// A chain gives a work-group so many barriers, counting OpenCL's.
#define NUMBERED_BARRIERS 7

// Lets a chain start the kernel before the launch before it has ended. One work-item of each group calls this, ahead of
// a barrier. Until that barrier the kernel may touch only memory that is its own.
INLINE void await_inputs(void) {
#if PTX
    asm volatile("//await_inputs" ::: "memory");
#endif
}
