// Softmax along one axis of LENGTH elements; the views SRC and DST hold the other axes. TEAM work-items share a line.
// Each keeps a running maximum and a sum relative to it, so one pass over the line and one meeting in local memory
// give both. A line that fits the team's registers is read only once.
// One access moves ALONG elements of a line or, where lines lie side by side, one element of ACROSS lines.
#include "layers/view.h"

#define WIDTH (ALONG * ACROSS)
#define JOBS_IN_GROUP (GROUP / TEAM)
#define STEPS CEIL_DIV(LENGTH / ALONG, TEAM)
#define BATCHES CEIL_DIV(STEPS, 32 / WIDTH)
#define BATCH CEIL_DIV(STEPS, BATCHES)

// Of some numbers: x is the largest, and y the sum of exp(number - x).
typedef float2 Total;

// A finite floor keeps a batch of -infinity from making NaN.
#define NO_TOTAL ((Total)(-FLT_MAX, 0))

INLINE Total merge(Total a, Total b) {
    const float top = fmax(a.x, b.x);
    return (Total)(top, a.y * exp(a.x - top) + b.y * exp(b.x - top));
}

INLINE int place_in_line(int batch, int step, int member) { return ((batch * BATCH + step) * TEAM + member) * ALONG; }

INLINE void read_batch(float (*x)[WIDTH], global const element *line, int batch, int member, bool active) {
    UNROLL for (int step = 0; step < BATCH; ++step) {
        const int place = place_in_line(batch, step, member);
        load_run_or(x[step], line + (offset_t)place * SRC_STEP, WIDTH, active & (place < LENGTH), 0);
        UNROLL for (int i = 0; i < WIDTH; ++i)
            x[step][i] = place < LENGTH ? BETA * x[step][i] : -INFINITY;
    }
}

INLINE Total total_of_batch(float (*x)[WIDTH], int line) {
    float top = NO_TOTAL.x, sum = 0;
    UNROLL for (int i = line; i < BATCH * WIDTH; i += ACROSS)
        top = fmax(top, x[i / WIDTH][i % WIDTH]);
    UNROLL for (int i = line; i < BATCH * WIDTH; i += ACROSS)
        sum += exp(x[i / WIDTH][i % WIDTH] - top);
    return (Total)(top, sum);
}

kernel WORK_GROUP(GROUP) void softmax(TENSOR(element, dst), TENSOR(const element, src)) {
    const uint item = get_local_id(0), member_stride = SIDE_BY_SIDE ? JOBS_IN_GROUP : 1;
    const uint member = item / member_stride % TEAM, slot = SIDE_BY_SIDE ? item % JOBS_IN_GROUP : item / TEAM;
    const index_t first_line = (get_group_id(0) * JOBS_IN_GROUP + slot) * ACROSS;
    const bool active = first_line < LINES;
    src += src_offset + offset_of(SRC, active ? first_line : 0);
    dst += dst_offset + offset_of(DST, active ? first_line : 0);

    float x[BATCH][WIDTH];
    Total totals[ACROSS];
    UNROLL for (int line = 0; line < ACROSS; ++line)
        totals[line] = NO_TOTAL;
    NO_UNROLL for (int batch = 0; batch < BATCHES; ++batch) {
        read_batch(x, src, batch, member, active);
        UNROLL for (int line = 0; line < ACROSS; ++line)
            totals[line] = BATCHES == 1 ? total_of_batch(x, line) : merge(totals[line], total_of_batch(x, line));
    }

#if TEAM > 1
    local Total shared[ACROSS][GROUP];
    UNROLL for (int left = TEAM; left > 0; left /= 2) {
        if (member < left) {
            UNROLL for (int line = 0; line < ACROSS; ++line) {
                if (left < TEAM) totals[line] = merge(totals[line], shared[line][item + left * member_stride]);
                shared[line][item] = totals[line];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    UNROLL for (int line = 0; line < ACROSS; ++line)
        totals[line] = shared[line][item - member * member_stride];
#endif

    NO_UNROLL for (int batch = 0; batch < BATCHES; ++batch) {
        if (BATCHES > 1) read_batch(x, src, batch, member, active);
        UNROLL for (int step = 0; step < BATCH; ++step) {
            UNROLL for (int i = 0; i < WIDTH; ++i) {
                const float top = totals[i % ACROSS].x, sum = totals[i % ACROSS].y;
                x[step][i] = LOGARITHM ? x[step][i] - top - log(sum) : exp(x[step][i] - top) * (1 / sum);
            }
            const int place = place_in_line(batch, step, member);
            if (active && place >= BEGIN && place < END) store_run(dst + (offset_t)place * DST_STEP, x[step], WIDTH);
        }
    }
}
