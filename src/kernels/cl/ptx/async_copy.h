// Copies from global to local memory that bypass registers. The twins copy at once.
#pragma once

#include "prelude.h"

#if PTX
INLINE uint shared_address(local const void *pointer) { return (uint)(ulong)pointer; }
#endif

// Starts to copy 4, 8 or 16 aligned bytes. Unless `valid`, it writes zeros and reads nothing.
INLINE void copy_async(local void *to, global const void *from, int bytes, bool valid) {
#if PTX
#define COPY_ASYNC(cache, size)                                                                                    \
    asm volatile("cp.async." cache ".shared.global.L2::128B [%0], [%1], " #size ", %2;" ::"r"(shared_address(to)), \
                 "l"(from), "r"(valid ? size : 0))
    if (bytes == 16)
        COPY_ASYNC("cg", 16);
    else if (bytes == 8)
        COPY_ASYNC("ca", 8);
    else
        COPY_ASYNC("ca", 4);
#else
    for (int i = 0; i < bytes / 4; ++i) ((local uint *)to)[i] = valid ? ((global const uint *)from)[i] : 0;
#endif
}

#if PTX
// Closes the work-item's current group of copies.
#define commit_copies() asm volatile("cp.async.commit_group;" ::: "memory")
// Waits until at most `pending` of the work-item's groups are under way.
#define wait_for_copies(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")
#else
#define commit_copies()
#define wait_for_copies(pending)
#endif
