// A hint that memory will soon be read. The twin does nothing.
#pragma once

#include "prelude.h"

// Starts to bring the 32 bytes around an address into the cache that all cores share.
INLINE void prefetch_sector(global const void *address) {
#if PTX
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}
