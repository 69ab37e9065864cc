// Convolution in register tiles, with no local memory and no barrier: for mobile GPUs, CPUs and small groups.
//
// A work-item computes a tile of M0 pixels for a column of N0 filters. It *visits* each row of the kernel, finds its
// pixels' inputs once, and then takes *steps* of K0 channels. A step goes through the row's taps, and multiplies
// M0 x K0 inputs by K0 x N0 weights for each. Where the pixels lie along x, the inputs slide through registers:
//
//     tap 0    a b c d
//     tap 1      b c d e       Only e is loaded.
//     tap 2        c d e f
//
// With a stride of two, the even taps slide and then the odd ones: two PHASES. Where nothing would slide, or a row is
// too long to unroll, a visit is a single tap.
//
// LANES neighbouring work-items take neighbouring columns of one tile: they read the same inputs, and one run of
// weights. PATCH tiles follow, which find those weights in the cache, and then the next columns.
// register_weights.h has the layout of the weights.
#include "conv/register_inputs.h"
#include "conv/register_step.h"

kernel ANY_WORK_GROUP void convolve(LAUNCH_PARAMETERS GATES_PARAMETER IMAGE_PARAMETER) {
    const Launch launch = LAUNCH;
    offset_t tile;
    int column;
    if (!claim_tile(&launch, get_global_id(0), &tile, &column)) return;
    const int group = GROUPS == 1 ? 0 : column / FILTER_TILES, first_filter = (column - group * FILTER_TILES) * N0;

    Sums sums[M0];
    Factors products[M0];
    int windows[M0];
    const Sums biases = column_biases(&launch, group, first_filter);
    UNROLL for (int m = 0; m < M0; ++m)
        sums[m] = biases, windows[m] = 0;
#if GATED
    global const gate *next_gates = seek_gates(gates + gates_offset, tile);  // There is only one visit
#endif

    NO_UNROLL for (int z = 0; z < VISITS.z; ++z) {
        NO_UNROLL for (int y = 0; y < VISITS.y; ++y) {
            NO_UNROLL for (int x = 0; x < VISITS.x; ++x) {
                const int4 visit = (int4)(x, y, z, 0);
                if (SKIPS_PADDING && is_all_padding(tile, visit)) continue;
                Input pixels[STEP_TAPS][M0];
#define FIND_INPUTS(turn) find_inputs(pixels[turn], &launch, tile, group, visit, tap_at(turn))
                LIST(STEP_TAPS, FIND_INPUTS);
                global const char *base = (global const char *)(launch.src + find_base(&launch, tile, group, visit));
                global const element *next_weights = seek_weights(launch.weights, column, visit);
                // Mesa would unroll a loop that starts at a constant, and run out of registers.
                uint step = first_step(column, visit);
                ADD_STEPS(TERMS / K0)
#if TERMS % K0
                const int count = TERMS % K0;
                LIST(M0, BEGIN_PRODUCTS);
                ADD_STEP;
                LIST(M0, END_PRODUCTS);
#endif
            }
        }
    }

    store_tile(&launch, tile, group, first_filter, sums, windows);
}
