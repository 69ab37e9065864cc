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
// too long to unroll, a visit is a single tap. Visits that would read only zeros of padding are left out.
//
// LANES neighbouring work-items take neighbouring columns of one tile: they read the same inputs, and one run of
// weights. PATCH tiles follow, which find those weights in the cache, and then the next columns.
// register_weights.h has the layout of the weights.
#include "conv/register_inputs.h"
#include "conv/register_step.h"

// Moves on within a box of visits, x fastest, or returns false after the last.
INLINE bool next_visit(int4 *visit, int4 begin, int4 end) {
    const bool ends_row = VISITS.x == 1 || visit->x + 1 == end.x;
    const bool ends_plane = ends_row & (VISITS.y == 1 || visit->y + 1 == end.y);
    visit->x = ends_row ? begin.x : visit->x + 1;
    if (VISITS.y > 1) visit->y = VISITS.z > 1 && ends_plane ? begin.y : visit->y + ends_row;
    if (VISITS.z > 1) visit->z += ends_plane;
    return VISITS.z > 1 ? visit->z != end.z : !ends_plane;
}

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

    const int4 begin = first_visit(tile), end = visits_end(tile);
    int4 visit = begin;
    global const char *base = (global const char *)(launch.src + find_base(&launch, tile, group, visit));
    global const element *next_weights = seek_weights(launch.weights, column, visit);
    // Mesa would unroll a loop that starts at a constant, and run out of registers.
    uint step = first_step(column, visit);

    // One loop takes all the axes, and has no branch, since Mesa copies or spills the sums wherever two paths meet.
    NO_UNROLL for (bool more = has_visits(begin, end); more;) {
        Input pixels[STEP_TAPS][M0];
#define FIND_INPUTS(turn) find_inputs(pixels[turn], &launch, tile, group, visit, tap_at(turn))
        LIST(STEP_TAPS, FIND_INPUTS);
        ADD_STEPS(WHOLE_STEPS)
#if TERMS % K0
        const int count = TERMS % K0;
        LIST(M0, BEGIN_PRODUCTS);
        ADD_STEP;
        LIST(M0, END_PRODUCTS);
#endif

        // The pointers go on from where the steps left them, so what they were found from needs no registers.
        const int4 last = visit;
        more = next_visit(&visit, begin, end);
        base +=
            (ptrdiff_t)(base_distance(tile, last, visit) - (offset_t)WHOLE_STEPS * K0 * CHANNEL_STEP) * ELEMENT_BYTES;
        next_weights = next_visit_weights(next_weights, visit - last);
        step += skipped_steps(visit - last);
    }

    store_tile(&launch, tile, group, first_filter, sums, windows);
}
