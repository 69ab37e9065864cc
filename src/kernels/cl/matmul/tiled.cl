// Matrix products on the tile core (tile/kernel.h). Its inputs are `a`, and its weights `b`; both are read as they lie.
// A tile is TILE_SLOTS rows of one product, and a job takes TILE_FILTERS of its columns. In each step, a block of each
// operand goes to local memory (tile/block.h). Bytes have been through pack.cl first.
#pragma parameter int COLUMNS
#pragma parameter int ARRIVALS_AT  // `kept` holds two tensor maps for each work-group, and from this byte on, counters
#pragma varying int ARRIVALS_AT

#include "matmul/problem.h"
#if QUANTIZED
#include "matmul/packed.h"
#endif

typedef struct UNPADDED {
    global output *dst;
    global const element *a, *b;
    global const addend *c;
    global char *kept;
    global float4 *partials;
    offset_t first_tile, tiles;
} Launch;

#define ROW_TILES CEIL_DIV(ROWS, TILE_SLOTS)
#define LAUNCH_PARAMETERS MATRIX_PARAMETERS, global char *kept, global float4 *partials
// They are `b` and `kept`. Sums of bytes start from what pack.cl found.
#define EARLY_ARGUMENTS (QUANTIZED ? 0 : 1 << 4 | 1 << 8)
#define LAUNCH                              \
    {dst + dst_offset,                      \
     OR_SHARED(element, a, dst) + a_offset, \
     OR_SHARED(element, b, dst) + b_offset, \
     OR_SHARED(addend, c, dst) + c_offset,  \
     kept,                                  \
     partials,                              \
     0,                                     \
     (offset_t)ROW_TILES * BATCH_X * BATCH_Y * BATCH_Z * BATCH_N}

#include "tile/atom.h"
#include "tile/block.h"

INLINE int block_position(int block) { return block * BLOCK; }
INLINE int tap_position(int4 tap) { return 0; }
INLINE bool is_blank(index_t tile) { return false; }

INLINE int4 product_of(index_t tile) { return unravel(tile / ROW_TILES, XYZN(BATCH)); }
INLINE int first_row(index_t tile) { return tile % ROW_TILES * TILE_SLOTS; }

// ---- Loading ----

// The lines of a step of `b` are its filters, or else its terms.
#define BY_FILTER (WEIGHT_LAYOUT == WEIGHTS_BY_FILTER)
#define B_LINES (BY_FILTER ? TILE_FILTERS : STEP_TERMS)
#define B_VECTORS (BY_FILTER ? VECTORS : TILE_FILTERS / VECTOR)
#define B_ROW_VECTORS (MATRIX_UNIT ? ROW_VECTORS : B_VECTORS)

#define A_LAYOUT ((BlockLayout){TILE_SLOTS, VECTORS, ROW_VECTORS, ROW_STEP, SWIZZLED, A_PIECE, A_ROW_STEP, A_STEP_C})
#define B_LAYOUT                                                                                             \
    ((BlockLayout){B_LINES, B_VECTORS, B_ROW_VECTORS, MATRIX_UNIT ? ROW_STEP : B_VECTORS, SWIZZLED, B_PIECE, \
                   BY_FILTER ? B_STEP_C : B_ROW_STEP, BY_FILTER ? B_ROW_STEP : B_STEP_C})

INLINE Block a_block(const Launch *launch, offset_t tile, int step) {
    const int row = first_row(tile), term = step * STEP_TERMS;
    return (Block){launch->a + OFFSET(A, product_of(tile)) + (offset_t)row * A_ROW_STEP + (offset_t)term * A_STEP_C,
                   ROWS % TILE_SLOTS ? ROWS - row : TILE_SLOTS, DEPTH % STEP_TERMS ? DEPTH - term : STEP_TERMS};
}

INLINE Block b_block(const Launch *launch, offset_t tile, int filter_tile, int step) {
    const int filter = filter_tile * TILE_FILTERS, term = step * STEP_TERMS;
    const int filters = FILTERS % TILE_FILTERS ? FILTERS - filter : TILE_FILTERS;
    const int terms = DEPTH % STEP_TERMS ? DEPTH - term : STEP_TERMS;
    return (Block){launch->b + OFFSET(B, product_of(tile)) + (offset_t)term * B_ROW_STEP + (offset_t)filter * B_STEP_C,
                   BY_FILTER ? filters : terms, BY_FILTER ? terms : filters};
}

typedef struct {
    uint4 a[BLOCK_SHARE(TILE_SLOTS, VECTORS, LOADERS)], b[BLOCK_SHARE(B_LINES, B_VECTORS, LOADERS)];
    offset_t tile, filter_tile, unused[2];  // Mesa keeps a struct with padding in memory.
} Loader;

#include "tile/kernel.h"

INLINE void aim_loader(Loader *loader, const Launch *launch, uint id, Job job) {
    loader->tile = job.tile, loader->filter_tile = job.filter_tile;
}

INLINE void start_loading(Loader *loader, const Launch *launch, uint id, int step, local uint4 *inputs) {
    if (ASYNC_COPIES) return copy_block(inputs, A_LAYOUT, a_block(launch, loader->tile, step), id, LOADERS);
    fetch_block(loader->a, A_LAYOUT, a_block(launch, loader->tile, step), id, LOADERS);
    fetch_block(loader->b, B_LAYOUT, b_block(launch, loader->tile, loader->filter_tile, step), id, LOADERS);
}

INLINE void load_weights(const Launch *launch, uint id, Job job, int step, local uint4 *weights) {
    if (ASYNC_COPIES) copy_block(weights, B_LAYOUT, b_block(launch, job.tile, job.filter_tile, step), id, LOADERS);
}

INLINE void finish_loading(const Loader *loader, uint id, local uint4 *inputs, local uint4 *weights) {
    if (ASYNC_COPIES) return;
    put_block(inputs, loader->a, A_LAYOUT, id, LOADERS);
    put_block(weights, loader->b, B_LAYOUT, id, LOADERS);
}

#if TENSOR_MAPS
#include "matmul/boxes.h"
#elif IN_RING
INLINE bool copy_weights(const Launch *launch, uint id, Job job, int step, local uint4 *weights,
                         local mbarrier *filled) {
    return false;
}
#endif

// ---- Results ----

#if QUANTIZED
INLINE void initial_slot_sums(int *sums, const Launch *launch, Job job, int slot, int filter) {
    const int4 product = product_of(job.tile);
    UNROLL for (int i = 0; i < RUN; ++i)
        sums[i] = start_at(launch->a + OFFSET(A, product), launch->b + OFFSET(B, product), first_row(job.tile) + slot,
                           filter + i);
}

INLINE float filter_scale(const Launch *launch, int group, int filter) { return SUM_SCALE; }
#else
INLINE void initial_sums(float *sums, const Launch *launch, int group, int filter, int count) {
    UNROLL for (int i = 0; i < RUN; ++i)
        sums[i] = 0;
}

INLINE void mend_sums(float *sums, local const CrewNotes *notes, const Launch *launch, Seat seat, Job job) {}
#endif

INLINE void prefetch_residual(const Launch *launch, Job job, offset_t slot_offset, int filter) {}

INLINE global uint *arrival_counters(const Launch *launch) { return (global uint *)(launch->kept + ARRIVALS_AT); }

INLINE offset_t slot_output(const Launch *launch, offset_t tile, uint slot) {
    const int row = first_row(tile) + slot;
    return row < ROWS ? OFFSET(DST, product_of(tile)) + (offset_t)row * DST_ROW_STEP : NOWHERE;
}

INLINE global output *output_at(const Launch *launch, Job job, offset_t slot_offset, int filter) {
    return launch->dst + slot_offset + (offset_t)filter * DST_STEP_C;
}

INLINE void finish_run(const Launch *launch, Job job, int pass, int slot, offset_t slot_offset, int filter,
                       float *run) {
    const offset_t addend_row =
        OFFSET(ADDEND, product_of(job.tile)) + (offset_t)min(first_row(job.tile) + slot, ROWS - 1) * ADDEND_ROW_STEP;
    if (pass != STORING_PASS || slot_offset != NOWHERE)
        finish_row(pass, launch->dst + slot_offset, launch->c + addend_row, filter, run, RUN);
}
