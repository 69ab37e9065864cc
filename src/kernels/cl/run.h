// Neighbouring elements as they lie in memory. A kernel can fetch them long before it converts them, so that it does
// not wait for the load.
#pragma once

#include "element.h"

typedef uint4 Run;

// `i` is a constant.
INLINE uint run_word(Run run, int i) { return i == 0 ? run.x : i == 1 ? run.y : i == 2 ? run.z : run.w; }

// Reads a constant power of two of elements, at most 16 bytes, in one aligned access. Zeros unless `present`.
INLINE Run fetch_run(global const element *from, int count, bool present) {
    uint words[4] = {0};
    if (present && count * ELEMENT_BYTES == 2) words[0] = *from;
    if (present && count * ELEMENT_BYTES > 2) load_words(words, from, count * ELEMENT_BYTES / 4);
    return (Run)(words[0], words[1], words[2], words[3]);
}

INLINE float run_at(Run run, int i) {
    if (ELEMENT_BYTES == 4) return as_float(run_word(run, i));
    const float2 pair = unpack_pair(run_word(run, i / 2));
    return i % 2 ? pair.y : pair.x;
}
