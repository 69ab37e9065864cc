// The loader for channels-first inputs, which transposes in registers. It has the interface of loader.h.
//
// A *patch* is PIXEL_RUN neighbouring inputs of a row for each term of a vector: one aligned load a term, and one
// vector a pixel. Patches start at multiples of PIXEL_RUN in the tensor, so those at a row's ends overhang the halo.
// ROW_VECTORS neighbouring work-items take the same pixels, so that their vectors fall in different banks.
#pragma once

#pragma parameter int PIXEL_RUN

#include "conv/halo.h"
#include "run.h"

#if ADDRESSING == ADDRESS_HALO
#define ROW_POSITIONS HALO_X
#define ROW_PHASES PHASES_X
#define PHASE_ROWS (HALO_Y * HALO_Z * HALO_N)
#define ROWS (PHASES_Y * PHASES_Z * PHASE_ROWS)
#else
#define ROW_POSITIONS POSITIONS
#define ROW_PHASES 1
#define PHASE_ROWS 1
#define ROWS 1
#endif

#define OVERHANG (ROUND_UP(PAD_X, PIXEL_RUN) - PAD_X)
#define ROW_PATCHES CEIL_DIV(OVERHANG + (ROW_POSITIONS - 1) * STRIDE_X + ROW_PHASES, PIXEL_RUN)
#define LOADER_PATCHES CEIL_DIV(ROWS *ROW_PATCHES *ROW_VECTORS, LOADERS)

typedef struct {
    Origin origins[LOADER_PATCHES];
    Run runs[PANELS][LOADER_PATCHES][VECTOR];
} Loader;

typedef struct {
    int real;
    uint row_start;  // The first position of its row
    int dx;          // From that position's input to the patch's first
} Patch;

INLINE Patch loader_patch(uint id, int p) {
    const uint index = (id + p * LOADERS) / ROW_VECTORS, row = index / ROW_PATCHES;
    const Patch patch = {(p + 1) * LOADERS <= ROWS * ROW_PATCHES * ROW_VECTORS || row < ROWS,
                         row / PHASE_ROWS * ROW_PHASES * PHASE_PITCH + row % PHASE_ROWS * ROW_POSITIONS,
                         (int)(index % ROW_PATCHES) * PIXEL_RUN - OVERHANG};
    return patch;
}

INLINE void aim_loader(Loader *loader, const Launch *launch, uint id, Job job) {
    UNROLL for (int p = 0; p < LOADER_PATCHES; ++p) {
        const Patch patch = loader_patch(id, p);
        set_origin(loader->origins + p, position_origin(launch, job.tile, job.group, patch.row_start, patch.dx));
        if (!patch.real) loader->origins[p].offset = NOWHERE;
    }
}

INLINE void start_loading(Loader *loader, const Launch *launch, uint id, int step, local uint4 *vectors) {
    UNROLL for (int c = 0; c < PANELS; ++c) {
        const uint first_term = first_term_of(step) + (c * ROW_VECTORS + id % ROW_VECTORS) * VECTOR;
        UNROLL for (int k = 0; k < VECTOR; ++k) {
            // Where vectors hold whole runs of one tap's channels, their terms differ by a constant.
            Term term = term_at(CHANNELS % VECTOR ? first_term + k : first_term);
            if (CHANNELS % VECTOR == 0) term.offset += (offset_t)k * SRC_STEP_C;
            UNROLL for (int p = 0; p < LOADER_PATCHES; ++p) {
                offset_t offset;
                const bool real = reach(loader->origins[p], term, 0, &offset);
                loader->runs[c][p][k] = fetch_run(launch->src + offset, PIXEL_RUN, real);
            }
        }
    }
}

// A word of the i-th pixel's vector.
INLINE uint vector_word(const Run *terms, int word, int i) {
    if (OPERAND_BYTES == 4) return as_uint(run_at(terms[word], i));
#define BYTE(k) (uchar) element_at(terms[4 * word + k], i)
    if (OPERAND_BYTES == 1) return as_uint((uchar4)(LIST(4, BYTE)));
    const ushort2 low = as_ushort2(run_word(terms[2 * word], i / 2)),
                  high = as_ushort2(run_word(terms[2 * word + 1], i / 2));
    return as_uint(i % 2 ? (ushort2)(low.y, high.y) : (ushort2)(low.x, high.x));
}

INLINE void finish_loading(const Loader *loader, uint id, local uint4 *vectors, local uint4 *weights) {
    UNROLL for (int p = 0; p < LOADER_PATCHES; ++p) {
        const Patch patch = loader_patch(id, p);
        UNROLL for (int i = 0; i < PIXEL_RUN; ++i) {
            const uint dx = patch.dx + i, position = patch.row_start + dx % STRIDE_X * PHASE_PITCH + dx / STRIDE_X;
            const uint vector = id % ROW_VECTORS ^ (SWIZZLED ? position * ROW_VECTORS / 8 % ROW_VECTORS : 0);
            const bool wanted = patch.real & (dx < ROW_POSITIONS * STRIDE_X) & (dx % STRIDE_X < ROW_PHASES);
            UNROLL for (int c = 0; c < PANELS; ++c) {
                const Run *terms = loader->runs[c][p];
                if (wanted)
                    vectors[input_vector(position, 0) + vector + input_vector(0, c * ROW_VECTORS)] =
                        (uint4)(vector_word(terms, 0, i), vector_word(terms, 1, i), vector_word(terms, 2, i),
                                vector_word(terms, 3, i));
            }
        }
    }
}
