// Brings one step's inputs into local memory, with LOADERS work-items.
//
// A work-item keeps the origins of a few positions for a whole tile. ROW_VECTORS neighbouring work-items share each
// position, so that together they read a contiguous run of channels. A vector is read in pieces of PIECE terms, as wide
// as the input's alignment allows. With ASYNC_COPIES, pieces go straight to local memory. Otherwise they wait in
// registers between start_loading and finish_loading.
#pragma once

#pragma parameter int PIECE

#include "conv/halo.h"
#include "ptx/async_copy.h"
#include "run.h"

#define LOADER_ROWS (LOADERS / ROW_VECTORS)
#define LOADER_POSITIONS CEIL_DIV(POSITIONS, LOADER_ROWS)
#define PIECE_WORDS (PIECE * OPERAND_BYTES / 4)

typedef struct {
    Origin origins[LOADER_POSITIONS];
    uint inputs[PANELS][LOADER_POSITIONS][4];
} Loader;

INLINE uint loader_position(uint id, int p) { return id / ROW_VECTORS + p * LOADER_ROWS; }
INLINE uint loader_vector(uint id, int c) { return id % ROW_VECTORS + c * ROW_VECTORS; }
// LOADER_ROWS is a multiple of eight, so all of a work-item's positions are swizzled alike.
INLINE int loader_place(uint id, int c, int p) {
    const uint swizzle = SWIZZLED ? id / 8 % ROW_VECTORS : 0;
    return input_vector(id / ROW_VECTORS, id % ROW_VECTORS ^ swizzle) + input_vector(p * LOADER_ROWS, c * ROW_VECTORS);
}
INLINE bool loads_position(uint id, int p) {
    return (p + 1) * LOADER_ROWS <= POSITIONS || loader_position(id, p) < POSITIONS;
}

INLINE void aim_loader(Loader *loader, const Launch *launch, uint id, Job job) {
    UNROLL for (int p = 0; p < LOADER_POSITIONS; ++p)
        set_origin(loader->origins + p, position_origin(launch, job.tile, job.group, loader_position(id, p), 0));
}

// Reads one piece into the words of its vector.
INLINE void read_piece(uint *words, int piece, global const element *from, bool real) {
#if PIECE_WORDS == 0
    const int byte = piece * PIECE * OPERAND_BYTES;
    const uint bits = fetch_run(from, PIECE, real).x;
    words[byte / 4] = byte % 4 ? words[byte / 4] | bits << byte % 4 * 8 : bits;
#elif OPERAND_BYTES == ELEMENT_BYTES
    UNROLL for (int i = 0; i < PIECE_WORDS; ++i)
        words[piece * PIECE_WORDS + i] = 0;
    if (real) load_words(words + piece * PIECE_WORDS, from, PIECE_WORDS);
#else
    float values[8];
    load_run_or(values, from, PIECE, real, 0);
    UNROLL for (int i = 0; i < PIECE; ++i)
        words[piece * PIECE + i] = as_uint(values[i]);
#endif
}

INLINE void start_loading(Loader *loader, const Launch *launch, uint id, int step, local uint4 *vectors) {
    UNROLL for (int c = 0; c < PANELS; ++c) {
        const uint vector = loader_vector(id, c), first_term = first_term_of(step) + vector * VECTOR;
        UNROLL for (int piece = 0; piece < VECTOR / PIECE; ++piece) {
            const Term term = term_at(first_term + piece * PIECE);
            UNROLL for (int p = 0; p < LOADER_POSITIONS; ++p) {
                offset_t offset;
                const bool real = reach(loader->origins[p], term, launch->table, &offset);
                local uint *to = (local uint *)(vectors + loader_place(id, c, p)) + piece * PIECE_WORDS;
                if (!ASYNC_COPIES)
                    read_piece(loader->inputs[c][p], piece, launch->src + offset, real & loads_position(id, p));
                else if (loads_position(id, p))
                    copy_async(to, launch->src + offset, PIECE_WORDS * 4, real);
            }
        }
    }
}

INLINE void finish_loading(const Loader *loader, uint id, local uint4 *vectors, local uint4 *weights) {
    UNROLL for (int c = 0; c < (ASYNC_COPIES ? 0 : PANELS); ++c) {
        UNROLL for (int p = 0; p < LOADER_POSITIONS; ++p) {
            const uint *words = loader->inputs[c][p];
            if (loads_position(id, p))
                vectors[loader_place(id, c, p)] = (uint4)(words[0], words[1], words[2], words[3]);
        }
    }
}
