// Local response normalisation: each element is scaled by a power of the sum of the squares in a window around it.
//
// The window has SIZE places along a line, and ROWS along another axis. A work-item makes STEPS neighbouring results of
// a line, so it reads most elements once for all the windows that hold them. An access is ALONG elements of a line or,
// where lines lie side by side, one element of ACROSS lines.
#include "layers/view.h"

#pragma parameter token DST, SRC, ROW  // The views that lead to a line, and one that gives its row
#pragma parameter int DST_STEP, SRC_STEP, SRC_ROW_STEP, LINES, LENGTH, HEIGHT
#pragma parameter int SIZE, ROWS, STEPS, ALONG, ACROSS
#pragma parameter int INNER_LINES  // How many lie between one place of a line and the next
#pragma parameter float BIAS, SCALE, POWER

#define RUN (ALONG * ACROSS)
// An even size has one more neighbour ahead than behind.
#define BEHIND ((SIZE - 1) / 2)
// The runs under a work-item's windows start so many places before its first result.
#define LEAD ROUND_UP(BEHIND, ALONG)
#define RUNS CEIL_DIV(LEAD + STEPS + SIZE / 2, ALONG)

INLINE float factor_of(float squares) {
    const float base = BIAS + SCALE * squares;
#if PTX
    // The base is positive, so it needs none of the cases that make pow() slow. NVIDIA's are right to the last digits.
    float factor;
    asm("{.reg .f32 t; lg2.approx.f32 t, %1; mul.f32 t, t, %2; ex2.approx.ftz.f32 %0, t;}"
        : "=f"(factor)
        : "f"(base), "f"(-POWER));
    return factor;
#else
    return exp2(-POWER * log2(base));
#endif
}

// Adds the squares of the run at `place`, counted from the first result, to the sums of the windows that hold it.
INLINE void add_run(float *sums, float *values, global const element *src, int first, int place, bool is_own_row) {
    float run[RUN];
    load_run_or(run, src + (offset_t)place * SRC_STEP, RUN, within(first + place, LENGTH), 0);
    UNROLL for (int step = 0; step < STEPS; ++step) {
        UNROLL for (int i = 0; i < RUN; ++i) {
            const int result = step * ACROSS + i % ACROSS, distance = place + i / ACROSS - step;
            if (within(distance + BEHIND, SIZE)) sums[result] += run[i] * run[i];
            if (distance == 0 && is_own_row) values[result] = run[i];
        }
    }
}

kernel void local_response(UNALIASED_TENSOR(element, dst), UNALIASED_TENSOR(const element, src)) {
    index_t rest = get_global_id(0);
    const index_t inner = take_digit(&rest, INNER_LINES / ACROSS) * ACROSS;
    const int first = take_digit(&rest, CEIL_DIV(LENGTH, STEPS)) * STEPS;
    if (rest >= LINES / INNER_LINES) return;
    const index_t line = rest * INNER_LINES + inner;
    dst += dst_offset + offset_of(DST, line) + (offset_t)first * DST_STEP;
    src += src_offset + offset_of(SRC, line) + (offset_t)first * SRC_STEP;

    float sums[STEPS * ACROSS], values[STEPS * ACROSS];
    UNROLL for (int i = 0; i < STEPS * ACROSS; ++i)
        sums[i] = values[i] = 0;
    NO_UNROLL for (int row = -((ROWS - 1) / 2); row <= ROWS / 2; ++row) {
        if (ROWS > 1 && !within(offset_of(ROW, line) + row, HEIGHT)) continue;
#define ADD_RUN(i) add_run(sums, values, src + (offset_t)row * SRC_ROW_STEP, first, (i) * ALONG - LEAD, row == 0)
#if SIZE <= 16
        UNROLLED(RUNS, ADD_RUN);
#else
        for (int i = 0; i < RUNS; ++i) ADD_RUN(i);
#endif
    }
    UNROLL for (int i = 0; i < STEPS * ACROSS; ++i)
        values[i] *= factor_of(sums[i]);
    UNROLL for (int step = 0; step < STEPS; step += ALONG)
        if (LENGTH % STEPS == 0 || first + step < LENGTH)
            store_run(dst + (offset_t)step * DST_STEP, values + step * ACROSS, RUN);
}
