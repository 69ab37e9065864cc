// Neighbouring elements as they lie in memory. A kernel can fetch them long before it converts them, so that it does
// not wait for the load.
#pragma once

#include "element.h"

typedef struct {
    uint words[4];
} Run;

// Reads a constant power of two of elements, at most 16 bytes, in one aligned access. Zeros unless `present`.
INLINE Run fetch_run(global const element *from, int count, bool present) {
    Run run = {{0}};
    if (present && count * ELEMENT_BYTES == 2) run.words[0] = *from;
    if (present && count * ELEMENT_BYTES > 2) load_words(run.words, from, count * ELEMENT_BYTES / 4);
    return run;
}

INLINE float run_at(Run run, int i) {
    if (ELEMENT_BYTES == 4) return as_float(run.words[i]);
    const float2 pair = floats_from_halves(run.words[i / 2]);
    return i % 2 ? pair.y : pair.x;
}
