// Brings one step's inputs and weights into local memory, with LOADERS work-items. Include a main loop first.
//
// A work-item keeps the origins of a few positions for a whole tile. ROW_CELLS neighbouring work-items share each
// position, so that together they read a contiguous run of channels. A cell is read in pieces of PIECE terms, as wide
// as the input's alignment allows. With ASYNC, pieces go straight to local memory. Otherwise they wait in registers
// between start_loading and finish_loading.
#pragma once

#include "ptx/async_copy.h"

#define LOADER_ROWS (LOADERS / ROW_CELLS)
#define LOADER_POSITIONS CEIL_DIV(POSITIONS, LOADER_ROWS)
#define LOADER_WEIGHTS CEIL_DIV(WEIGHT_CELLS, LOADERS)
#define PIECE_WORDS (PIECE * OPERAND_BYTES / 4)

typedef struct {
    Origin origins[LOADER_POSITIONS];
    uint inputs[PANELS][LOADER_POSITIONS][4];
} Loader;

INLINE uint loader_position(uint id, int p) { return id / ROW_CELLS + p * LOADER_ROWS; }
INLINE uint loader_cell(uint id, int c) { return id % ROW_CELLS + c * ROW_CELLS; }
// LOADER_ROWS is a multiple of eight, so all of a work-item's positions are swizzled alike.
INLINE int loader_place(uint id, int c, int p) {
    const uint swizzle = SWIZZLED ? id / 8 % ROW_CELLS : 0;
    return input_cell(id / ROW_CELLS, id % ROW_CELLS ^ swizzle) + input_cell(p * LOADER_ROWS, c * ROW_CELLS);
}
INLINE bool loads_position(uint id, int p) {
    return (p + 1) * LOADER_ROWS <= POSITIONS || loader_position(id, p) < POSITIONS;
}

INLINE void aim_loader(Loader *loader, const Launch *launch, uint id, Job job) {
    UNROLL for (int p = 0; p < LOADER_POSITIONS; ++p)
        loader->origins[p] = position_origin(launch, job.tile, job.group, loader_position(id, p));
}

// Reads one piece into the words of its cell.
INLINE void read_piece(uint *words, int piece, global const element *from, bool real) {
#if PIECE_WORDS == 0
    const uint bits = real ? *from : 0;
    words[piece / 2] = piece % 2 ? words[piece / 2] | bits << 16 : bits;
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

INLINE void start_loading(Loader *loader, const Launch *launch, uint id, int step, local uint4 *cells) {
    UNROLL for (int c = 0; c < PANELS; ++c) {
        const uint cell = loader_cell(id, c), first_term = ((STEPS > 1 ? step : 0) * CELLS + cell) * CELL;
        UNROLL for (int piece = 0; piece < CELL / PIECE; ++piece) {
            const Term term = term_at(first_term + piece * PIECE);
            UNROLL for (int p = 0; p < LOADER_POSITIONS; ++p) {
                offset_t offset;
                const bool real = reach(loader->origins[p], term, launch->table, &offset);
                local uint *to = (local uint *)(cells + loader_place(id, c, p)) + piece * PIECE_WORDS;
                if (!ASYNC)
                    read_piece(loader->inputs[c][p], piece, launch->src + offset, real & loads_position(id, p));
                else if (loads_position(id, p))
                    copy_async(to, launch->src + offset, PIECE_WORDS * 4, real);
            }
        }
    }
}

INLINE void finish_loading(const Loader *loader, uint id, local uint4 *cells) {
    UNROLL for (int c = 0; c < (ASYNC ? 0 : PANELS); ++c) {
        UNROLL for (int p = 0; p < LOADER_POSITIONS; ++p) {
            const uint *words = loader->inputs[c][p];
            if (loads_position(id, p)) cells[loader_place(id, c, p)] = (uint4)(words[0], words[1], words[2], words[3]);
        }
    }
}

// The weights of a job's step, as an index into packed weights: [group][filter tile][step][WEIGHT_CELLS].
INLINE size_t first_weight_cell(Job job, int step) {
    return ((size_t)(job.group * FILTER_TILES + job.filter_tile) * STEPS + step) * WEIGHT_CELLS;
}

// One cell of packed weights, from the user's tensor.
INLINE uint4 pack_cell(global const element *weights, size_t index) {
    const uint cell = index % WEIGHT_CELLS, step = index / WEIGHT_CELLS % STEPS, column = index / WEIGHT_CELLS / STEPS;
    const int4 halo_tap = unravel(cell / (CELLS * TILE_FILTERS), HALO_KERNEL);
    float v[8] = {0};
    UNROLL for (int i = 0; i < CELL; ++i) {
        const int2 place = packed_place(cell % (CELLS * TILE_FILTERS) * CELL + i);
        const uint k = step * CELLS * CELL + place.y;
        const int filter = column % FILTER_TILES * TILE_FILTERS + place.x;
        if (k < DEPTH)
            v[i] =
                packed_value(weight_at(weights, column / FILTER_TILES, filter, halo_tap + folded_tap(k), k % CHANNELS));
    }
    if (OPERAND_BYTES == 4) return as_uint4((float4)(v[0], v[1], v[2], v[3]));
    return (uint4)(halves_from_floats(v[0], v[1]), halves_from_floats(v[2], v[3]), halves_from_floats(v[4], v[5]),
                   halves_from_floats(v[6], v[7]));
}

// Loads a step's weights with all the loaders: in the background where the device can, else at once.
INLINE void load_weights(const Launch *launch, uint id, Job job, int step, local uint4 *cells) {
    const size_t first = first_weight_cell(job, step);
#if WEIGHTS == WEIGHTS_RAW
    NO_UNROLL for (uint i = id; i < WEIGHT_CELLS; i += LOADERS)
        cells[i] = pack_cell(launch->weights, first + i);
#else
    global const uint4 *packed = (global const uint4 *)launch->weights + first + id;
    UNROLL for (int i = 0; i < LOADER_WEIGHTS; ++i) {
        if ((i + 1) * LOADERS > WEIGHT_CELLS && id + i * LOADERS >= WEIGHT_CELLS) continue;
        if (PTX)
            copy_async(cells + id + i * LOADERS, packed + i * LOADERS, 16, true);
        else
            cells[id + i * LOADERS] = packed[i * LOADERS];
    }
#endif
}

kernel void pack_weights(TENSOR(const element, weights), TENSOR(uint4, packed)) {
    const size_t index = get_global_id(0);
    if (index < (size_t)GROUPS * FILTER_TILES * STEPS * WEIGHT_CELLS)
        packed[index] = pack_cell(weights + weights_offset, index);
}
