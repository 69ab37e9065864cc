// The loader for a few channels of bytes, which no aligned access can move. It has the interface of loader.h.
//
// Under one row of the kernel, all the channels of all the taps follow each other in memory: a *span*. It is read as
// the aligned words that hold it, and shifted into place. Rows of the input are whole words, so a word is all inputs or
// all padding. With three channels and three taps, that is three loads in place of nine:
//
//     memory   . . a a | a b b b | c c c x        x is the next pixel's. It meets a weight of zero.
//     span     a a a b | b b c c | c x 0 0
//
// One step holds all the spans of a position.
#pragma once

#include "conv/halo.h"

#define LOADER_POSITIONS CEIL_DIV(POSITIONS, LOADERS)
#define SPAN_WORDS (SPAN / 4)
#define SPANS (FOLDED_Y * FOLDED_Z)

STATIC_ASSERT(ROW_VECTORS == 1 && SPANS * SPAN <= STEP_TERMS, a_step_has_all_spans_and_no_swizzle);

typedef struct {
    Origin origins[LOADER_POSITIONS];
    uint words[LOADER_POSITIONS][4 * VECTORS];
} Loader;

INLINE void aim_loader(Loader *loader, const Launch *launch, uint id, Job job) {
    UNROLL for (int p = 0; p < LOADER_POSITIONS; ++p) {
        set_origin(loader->origins + p, position_origin(launch, job.tile, 0, id + p * LOADERS, 0));
        if (id + p * LOADERS >= POSITIONS) loader->origins[p].offset = NOWHERE;
    }
}

// The word that starts fewer than 32 bits into `low`.
INLINE uint word_across(uint low, uint high, uint bits) {
#if PTX
    asm("shf.r.wrap.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(bits));
    return low;
#else
    return low >> bits | high << 1 << (31 - bits);
#endif
}

INLINE void read_span(uint *words, const Launch *launch, Origin origin, int span) {
    const int4 shift = folded_tap(span * KERNEL_X * CHANNELS) * XYZ(DILATION, 0), at = origin.at + shift;
    const bool real =
        (origin.offset != NOWHERE) & (!MAY_MISS(Y) | within(at.y, SRC_Y)) & (!MAY_MISS(Z) | within(at.z, SRC_Z));
    const int first = origin.at.x * CHANNELS, lead = first & 3;
    global const uint *from =
        (global const uint *)(launch->src + (offset_t)((index_t)origin.offset - lead) + OFFSET(SRC, shift));
    uint held[SPAN_WORDS + 1];
    UNROLL for (int i = 0; i <= SPAN_WORDS; ++i) {
        const bool needed = 4 * i < KERNEL_X * CHANNELS + 3;
        held[i] = (needed & real & within((first >> 2) + i, SRC_X * CHANNELS / 4)) ? from[i] : 0;
    }
    UNROLL for (int i = 0; i < SPAN_WORDS; ++i)
        words[i] = word_across(held[i], held[i + 1], 8 * lead);
}

INLINE void start_loading(Loader *loader, const Launch *launch, uint id, int step, local uint4 *vectors) {
    UNROLL for (int p = 0; p < LOADER_POSITIONS; ++p) {
        UNROLL for (int span = 0; span < SPANS; ++span)
            read_span(loader->words[p] + span * SPAN_WORDS, launch, loader->origins[p], span);
        UNROLL for (int i = SPANS * SPAN_WORDS; i < 4 * VECTORS; ++i)
            loader->words[p][i] = 0;
    }
}

INLINE void finish_loading(const Loader *loader, uint id, local uint4 *vectors, local uint4 *weights) {
    UNROLL for (int p = 0; p < LOADER_POSITIONS; ++p) {
        UNROLL for (int v = 0; v < VECTORS; ++v) {
            const uint *words = loader->words[p] + 4 * v;
            if (id + p * LOADERS < POSITIONS)
                vectors[input_vector(id + p * LOADERS, v)] = (uint4)(words[0], words[1], words[2], words[3]);
        }
    }
}
