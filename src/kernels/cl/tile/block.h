// Brings a block of a strided matrix into local memory. The block is *lines* of vectors, and lies there in panels:
// [vectors / row_vectors][lines][row_step].
#pragma once

#include "ptx/async_copy.h"
#include "strided.h"
#include "tile/vector.h"

// Every field is a constant.
typedef struct {
    int lines, vectors;
    int row_vectors, row_step;
    int swizzled;              // As operands.h says, for rows of eight vectors
    int piece;                 // The elements of one access to global memory
    offset_t line_step, step;  // There, between lines and between the elements of one
} BlockLayout;

// Beyond `lines` and `length`, a block is zeros.
typedef struct {
    global const element *first;
    int lines, length;
} Block;

// The vectors that each of `loaders` work-items takes.
#define BLOCK_SHARE(lines, vectors, loaders) CEIL_DIV((lines) * (vectors), loaders)

// The line and the vector of a loader's i-th. Neighbouring loaders read neighbouring memory.
INLINE int2 share_place(BlockLayout layout, uint id, int loaders, int i) {
    const uint n = id + i * loaders, lines = layout.lines, vectors = layout.vectors;
    if (layout.line_step == 1 && layout.step > 1) return (int2)(n % lines, n / lines);
    return loaders % vectors ? (int2)(n / vectors, n % vectors)
                             : (int2)(id / vectors + i * (loaders / vectors), id % vectors);
}

INLINE bool is_in_share(BlockLayout layout, uint id, int loaders, int i) {
    return (i + 1) * loaders <= layout.lines * layout.vectors || id + i * loaders < layout.lines * layout.vectors;
}

INLINE int local_place(BlockLayout layout, int2 place) {
    const uint line = place.x, vector = place.y;
    return (vector / layout.row_vectors * layout.lines + line) * layout.row_step +
           (vector % layout.row_vectors ^ (layout.swizzled ? line % 8 : 0));
}

INLINE global const element *global_place(BlockLayout layout, Block block, int2 place) {
    return block.first + (place.x * layout.line_step + place.y * VECTOR * layout.step);
}

// How many of the elements from a vector's first on exist.
INLINE int present_from(Block block, int2 place) { return place.x < block.lines ? block.length - place.y * VECTOR : 0; }

INLINE uint4 read_vector(BlockLayout layout, Block block, int2 place) {
    global const element *from = global_place(layout, block, place);
    if (layout.piece * ELEMENT_BYTES == 16) return present_from(block, place) > 0 ? *(global const uint4 *)from : 0;
    float values[LONGEST_RUN];
    load_line(values, from, layout.step, VECTOR, layout.piece, present_from(block, place));
    return vector_of(values);
}

// Reads a loader's share into registers, from which put_block writes it.
INLINE void fetch_block(uint4 *held, BlockLayout layout, Block block, uint id, int loaders) {
    UNROLL for (int i = 0; i < BLOCK_SHARE(layout.lines, layout.vectors, loaders); ++i)
        if (is_in_share(layout, id, loaders, i))
            held[i] = read_vector(layout, block, share_place(layout, id, loaders, i));
}

INLINE void put_block(local uint4 *to, const uint4 *held, BlockLayout layout, uint id, int loaders) {
    UNROLL for (int i = 0; i < BLOCK_SHARE(layout.lines, layout.vectors, loaders); ++i)
        if (is_in_share(layout, id, loaders, i)) to[local_place(layout, share_place(layout, id, loaders, i))] = held[i];
}

// Copies a loader's share: with copy_async if its pieces allow, else at once.
INLINE void copy_block(local uint4 *to, BlockLayout layout, Block block, uint id, int loaders) {
    UNROLL for (int i = 0; i < BLOCK_SHARE(layout.lines, layout.vectors, loaders); ++i) {
        if (!is_in_share(layout, id, loaders, i)) continue;
        const int2 place = share_place(layout, id, loaders, i);
        local uint4 *vector = to + local_place(layout, place);
        if (OPERAND_BYTES != ELEMENT_BYTES || layout.piece * ELEMENT_BYTES < 4) {
            *vector = read_vector(layout, block, place);
            continue;
        }
        UNROLL for (int e = 0; e < VECTOR; ++e)
            if (e % layout.piece == 0)
                copy_async((local element *)vector + e, global_place(layout, block, place) + e * layout.step,
                           layout.piece * ELEMENT_BYTES, e < present_from(block, place));
    }
}
