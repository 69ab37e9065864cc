// Depthwise convolution for large tensors: a work-item keeps its weights in registers and walks down a strip.
//
// Each turn of the loop adds STRIDE_Y input rows to the LIVE output rows that they reach, stores the oldest of those,
// and has the next turn's inputs under way. Accesses are runs of RUN channels or, channels first, of PIXEL_RUN pixels.
#include "conv/depthwise.h"
#include "ptx/prefetch.h"
#include "run.h"

#define LIVE CEIL_DIV(KERNEL_Y, STRIDE_Y)
#define TURN_ROWS MIN(STRIDE_Y, KERNEL_Y)
#define ACCESS (RUN * PIXEL_RUN)
#define OVERHANG (ROUND_UP(PAD_X, PIXEL_RUN) - PAD_X)
#define ROW_RUNS CEIL_DIV(OVERHANG + ROW_SPAN, PIXEL_RUN)

typedef struct {
    Run runs[KERNEL_Z][TURN_ROWS][ROW_RUNS];
} Rows;

// `at` is the first input of the first row.
INLINE void fetch_rows(Rows *rows, global const element *src, int4 at, bool wanted) {
    src += OFFSET(SRC, at);
    UNROLL for (int z = 0; z < KERNEL_Z; ++z) {
        UNROLL for (int y = 0; y < TURN_ROWS; ++y) {
            const bool real = wanted & within(at.y + y, SRC_Y) & REACHES(Z, at.z, z * DILATION_Z);
            UNROLL for (int r = 0; r < ROW_RUNS; ++r) {
                const int4 step = (int4)(r * PIXEL_RUN - OVERHANG, y, z * DILATION_Z, 0);
                rows->runs[z][y][r] = fetch_run(src + OFFSET(SRC, step), ACCESS, real & REACHES(X, at.x, step.x));
            }
        }
    }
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

INLINE void convert_rows(float values[KERNEL_Z * TURN_ROWS][ROW_SPAN * RUN], const Rows *rows) {
    UNROLL for (int row = 0; row < KERNEL_Z * TURN_ROWS; ++row) {
        UNROLL for (int i = OVERHANG; i < OVERHANG + ROW_SPAN * RUN; ++i)
            values[row][i - OVERHANG] = run_at(rows->runs[row / TURN_ROWS][row % TURN_ROWS][i / ACCESS], i % ACCESS);
    }
}

INLINE void add_rows(float sums[LIVE][BOX_X * RUN], float values[KERNEL_Z * TURN_ROWS][ROW_SPAN * RUN],
                     float filters[TAPS][RUN]) {
    UNROLL for (int row = 0; row < KERNEL_Z * TURN_ROWS; ++row) {
        const int z = row / TURN_ROWS, y = row % TURN_ROWS;
        UNROLL for (int input = 0; input < ROW_SPAN * RUN; ++input) {
            const int x = input / RUN, c = input % RUN;
            UNROLL for (int tap_x = 0; tap_x < KERNEL_X; ++tap_x) {
                const int reach = x - tap_x * DILATION_X;
                if (reach < 0 || reach % STRIDE_X != 0 || reach / STRIDE_X >= BOX_X) continue;
                UNROLL for (int j = 0; j < LIVE; ++j) {
                    const int tap_y = (LIVE - 1 - j) * STRIDE_Y + y;
                    if (tap_y < KERNEL_Y)
                        sums[j][reach / STRIDE_X * RUN + c] +=
                            values[row][input] * filters[(z * KERNEL_Y + tap_y) * KERNEL_X + tap_x][c];
                }
            }
        }
    }
}

INLINE void store_row(Launch launch, int4 pixel, int channel, float *sums) {
    launch.dst += OFFSET(DST, pixel);
    launch.residual += OFFSET(DST, pixel);
    FOR_EACH_PASS (pass) {
        UNROLL for (int x = 0; x < BOX_X; x += PIXEL_RUN) {
            const bool real = x < (DST_X - 1) % BOX_X + 1 || pixel.x + x < DST_X;
            const Outputs place = {real ? (offset_t)x * DST_STEP_X : NOWHERE, channel, INT_MAX, ACCESS};
            finish_sums(&launch, pass, place, sums + x * RUN);
        }
    }
}

kernel void convolve(LAUNCH_PARAMETERS) {
    const Launch launch = LAUNCH;
    offset_t tile;
    int column;
    if (!claim_item(&launch, &tile, &column)) return;
    const int channel = column * RUN;
    global const element *inputs = launch.src + (offset_t)(channel / FILTERS) * SRC_STEP_C;

    // Turns above the image would add only zeros.
    int4 pixel = BOX_CORNER(tile);
    const int top = pixel.y, bottom = min(top + BOX_Y, DST_Y);
    pixel.y = clamp(PAD_Y / STRIDE_Y, top, top + LIVE - 1);
    Rows rows;
    fetch_rows(&rows, inputs, first_input(pixel), true);
    UNROLL for (int turn = 1; turn < AHEAD; ++turn)
        look_ahead(inputs, first_input(pixel + (int4)(0, turn, 0, 0)), column);

    float filters[TAPS][RUN], biases[RUN], sums[LIVE][BOX_X * RUN];
    UNROLL for (int tap = 0; tap < TAPS; ++tap)
        load_floats(filters[tap], under_tap(launch.weights, tap) + channel, RUN, true);
    initial_run(biases, &launch, channel, RUN);
    UNROLL for (int i = 0; i < LIVE * BOX_X * RUN; ++i)
        sums[i / (BOX_X * RUN)][i % (BOX_X * RUN)] = biases[i % RUN];

    // A turn begins the row of `pixel`, and ends the one LIVE - 1 above it.
    NO_UNROLL for (; pixel.y < bottom + LIVE - 1; ++pixel.y) {
        float values[KERNEL_Z * TURN_ROWS][ROW_SPAN * RUN];
        convert_rows(values, &rows);
        fetch_rows(&rows, inputs, first_input(pixel + (int4)(0, 1, 0, 0)), pixel.y + 1 < bottom + LIVE - 1);
        if (AHEAD && pixel.y + AHEAD < bottom + LIVE - 1)
            look_ahead(inputs, first_input(pixel + (int4)(0, AHEAD, 0, 0)), column);
        add_rows(sums, values, filters);
        if (pixel.y >= top + LIVE - 1) store_row(launch, pixel - (int4)(0, LIVE - 1, 0, 0), channel, sums[0]);
        UNROLL for (int i = 0; i < BOX_X * RUN; ++i) {
            UNROLL for (int j = 0; j < LIVE; ++j)
                sums[j][i] = j + 1 < LIVE ? sums[MIN(j + 1, LIVE - 1)][i] : biases[i % RUN];
        }
    }
}
