// Depthwise convolution for large tensors: a work-item keeps its weights in registers and walks down a strip.
//
// A strip is BOX_X outputs wide and BOX_Y tall, for one run of channels. Each *turn* of the loop adds STRIDE_Y input
// rows to the LIVE output rows that they reach, stores the oldest of those, and has the next turn's inputs under way.
// So a strip loads each of its inputs once. With three rows of taps and a stride of one:
//
//     input row 2   ends output row 0,   adds to row 1,   begins row 2
//     input row 3   ends output row 1,   adds to row 2,   begins row 3
//
// Accesses are runs of RUN channels or, channels first, of PIXEL_RUN pixels.
#pragma parameter int PIXEL_RUN
#pragma parameter int AHEAD  // See look_ahead; 0 for none

#include "conv/depthwise_packing.h"
#include "ptx/prefetch.h"

#define LIVE CEIL_DIV(KERNEL_Y, STRIDE_Y)
#define TURN_ROWS MIN(STRIDE_Y, KERNEL_Y)
#define ACCESS (RUN * PIXEL_RUN)
#define OVERHANG (ROUND_UP(PAD_X, PIXEL_RUN) - PAD_X)
#define ROW_RUNS CEIL_DIV(OVERHANG + ROW_SPAN, PIXEL_RUN)

// The input rows of one turn, through all planes.
#define ROWS (KERNEL_Z * TURN_ROWS)

LARGE_INLINE void fetch_row(Run runs[ROW_RUNS], global const element *src, int4 at, int row, bool wanted) {
    const int z = row / TURN_ROWS * DILATION_Z, y = row % TURN_ROWS;
    const bool real = wanted & within(at.y + y, SRC_Y) & REACHES(Z, at.z, z);
    src += OFFSET(SRC, at) + OFFSET(SRC, (int4)(0, y, z, 0));
#define START(r) (r * PIXEL_RUN - OVERHANG)
#define FETCH_RUN(r) \
    runs[r] = fetch_inputs(src + (offset_t)START(r) * SRC_STEP_X, ACCESS, real & REACHES(X, at.x, START(r)))
    UNROLLED(ROW_RUNS, FETCH_RUN);
}

// `at` is the first input of the first row.
LARGE_INLINE void fetch_rows(Run rows[ROWS][ROW_RUNS], global const element *src, int4 at, bool wanted) {
#define FETCH_ROW(row) fetch_row(rows[row], src, at, row, wanted)
    UNROLLED(ROWS, FETCH_ROW);
}

// One turn is too short to hide a trip to memory, so the rows of AHEAD turns later are called into the shared cache.
// The lanes that share a sector call one pixel each.
INLINE void look_ahead(global const element *src, int4 at, uint column) {
    const int sharing = 32 / (ACCESS * ELEMENT_BYTES), width = BOX_X * STRIDE_X;
    UNROLL for (int y = 0; y < TURN_ROWS; ++y) {
        UNROLL for (int x = 0; x < width; x += SRC_STEP_C > 1 ? width : sharing) {
            const int4 input = at + (int4)(PAD_X + (x + column % sharing) % width, y, PAD_Z, 0);
            if (inside(input, XYZN(SRC))) prefetch_sector(src + OFFSET(SRC, input));
        }
    }
}

INLINE void convert_pixel(Operand values[ROW_SPAN][RUN], const Run runs[ROW_RUNS], int x) {
    UNROLL for (int c = 0; c < RUN; ++c)
        set_operand(values, x, c, runs[(OVERHANG + x * RUN + c) / ACCESS], (OVERHANG + x * RUN + c) % ACCESS);
}

LARGE_INLINE void convert_row(Operand values[ROW_SPAN][RUN], const Run runs[ROW_RUNS]) {
#define CONVERT_PIXEL(x) convert_pixel(values, runs, x)
    UNROLLED(ROW_SPAN, CONVERT_PIXEL);
}

// Adds an input row to an output row, under one row of the kernel if that exists.
LARGE_INLINE void add_under(accumulator sums[BOX_X][RUN], Operand values[ROW_SPAN][RUN],
                            Operand filters[KERNEL_Z * KERNEL_Y][ROW_WEIGHTS][RUN], int z, int tap_y) {
    if (tap_y < KERNEL_Y) spread_row(sums, values, filters[z * KERNEL_Y + tap_y]);
}

LARGE_INLINE void add_row(accumulator sums[LIVE][BOX_X][RUN], Operand values[ROW_SPAN][RUN],
                          Operand filters[KERNEL_Z * KERNEL_Y][ROW_WEIGHTS][RUN], int row) {
#define ADD_TO_ROW(j) add_under(sums[j], values, filters, row / TURN_ROWS, (LIVE - 1 - j) * STRIDE_Y + row % TURN_ROWS)
    UNROLLED(LIVE, ADD_TO_ROW);
}

// The outputs of one access, from pixel x on.
INLINE void finish_access(const Launch *launch, int pass, Outputs place, float sums[BOX_X][RUN], int x) {
    float values[ACCESS];
    UNROLL for (int i = 0; i < ACCESS; ++i)
        values[i] = sums[x + i / RUN][i % RUN];
    finish_sums(launch, pass, place, values);
    UNROLL for (int i = 0; i < ACCESS; ++i)
        sums[x + i / RUN][i % RUN] = values[i];
}

LARGE_INLINE void finish_row(const Launch *launch, int pass, int4 pixel, int channel, float sums[BOX_X][RUN]) {
#define IS_REAL(i) (i * PIXEL_RUN < (DST_X - 1) % BOX_X + 1 || pixel.x + i * PIXEL_RUN < DST_X)
#define PLACE(i) (IS_REAL(i) ? OFFSET(DST, pixel) + (offset_t)i * PIXEL_RUN * DST_STEP_X : NOWHERE)
#define FINISH(i) finish_access(launch, pass, (Outputs){PLACE(i), channel, INT_MAX, ACCESS, 0}, sums, i *PIXEL_RUN)
    UNROLLED(BOX_X / PIXEL_RUN, FINISH);
}

INLINE void copy_row(accumulator to[BOX_X][RUN], accumulator from[BOX_X][RUN]) {
    UNROLL for (int i = 0; i < BOX_X * RUN; ++i)
        to[i / RUN][i % RUN] = from[i / RUN][i % RUN];
}

kernel ANY_WORK_GROUP void convolve(LAUNCH_PARAMETERS) {
    const Launch launch = LAUNCH;
    offset_t tile;
    int column;
    if (!claim_item(&launch, &tile, &column)) return;
    const int channel = column * RUN;
    global const element *inputs = launch.src + (offset_t)(channel / FILTERS) * SRC_STEP_C;

    int4 pixel = BOX_CORNER(tile);
    const int top = pixel.y, bottom = min(top + BOX_Y, DST_Y);
    // Turns above the image would add only padding.
    if (SKIPS_PADDING) pixel.y = clamp(PAD_Y / STRIDE_Y, top, top + LIVE - 1);
    Run rows[ROWS][ROW_RUNS];
    fetch_rows(rows, inputs, first_input(pixel), true);
    UNROLL for (int turn = 1; turn < AHEAD; ++turn)
        look_ahead(inputs, first_input(pixel + (int4)(0, turn, 0, 0)), column);

    Operand filters[KERNEL_Z * KERNEL_Y][ROW_WEIGHTS][RUN];
    accumulator biases[RUN], sums[LIVE][BOX_X][RUN];
    float scales[RUN];
#define LOAD_FILTERS(row) load_filters(filters[row], under_row(launch.weights, row) + channel)
    UNROLLED(KERNEL_Z * KERNEL_Y, LOAD_FILTERS);
    initial_run(biases, &launch, channel, RUN);
    load_run_scales(scales, &launch, channel, RUN);
#define BEGIN_ROW(j) begin_row(sums[j], biases)
    UNROLLED(LIVE, BEGIN_ROW);

    // A turn begins the row of `pixel`, and ends the one LIVE - 1 above it.
    NO_UNROLL for (; pixel.y < bottom + LIVE - 1; ++pixel.y) {
        Operand values[ROWS][ROW_SPAN][RUN];
#define CONVERT_ROW(row) convert_row(values[row], rows[row])
        UNROLLED(ROWS, CONVERT_ROW);
        fetch_rows(rows, inputs, first_input(pixel + (int4)(0, 1, 0, 0)), pixel.y + 1 < bottom + LIVE - 1);
        if (AHEAD && pixel.y + AHEAD < bottom + LIVE - 1)
            look_ahead(inputs, first_input(pixel + (int4)(0, AHEAD, 0, 0)), column);
#define ADD_ROW(row) add_row(sums, values[row], filters, row)
        UNROLLED(ROWS, ADD_ROW);
        if (pixel.y >= top + LIVE - 1) {
            const int4 finished = pixel - (int4)(0, LIVE - 1, 0, 0);
            float results[BOX_X][RUN];
            scale_row(results, sums[0], scales);
            if (HAS_BLENDING_PASS) finish_row(&launch, 0, finished, channel, results);
            finish_row(&launch, STORING_PASS, finished, channel, results);
        }
#define MOVE_UP(j) copy_row(sums[j], sums[(j + 1) % LIVE])
        UNROLLED(LIVE - 1, MOVE_UP);
        BEGIN_ROW(LIVE - 1);
    }
}
