// A kernel can fetch a Run long before it converts its elements, so that it does not wait for the load.
#pragma once

#include "element.h"

typedef uint4 Run;

// Reads a constant power of two of elements, at most 16 bytes, in one access. Zeros unless `present`.
INLINE Run fetch_run(global const element *from, int count, bool present) {
    Run run = 0;
    if (present) run = load_into_run(run, from, count);
    return run;
}

// As it is, where run_at converts it.
INLINE element element_at(Run run, int i) {
#if ELEMENT_BYTES == 1
    return run_word(run, i / 4) >> i % 4 * 8;
#elif ELEMENT_BYTES == 2
    const ushort2 pair = as_ushort2(run_word(run, i / 2));
    return i % 2 ? pair.y : pair.x;
#else
    return as_float(run_word(run, i));
#endif
}
