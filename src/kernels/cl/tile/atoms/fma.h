// The atom for strict F32, and for GPUs without tensor cores: outer products from local memory.
//
// A team is 32 work-items: eight along the slots by four along the filters. Each has one slot of every eight. In a
// column block those lie one below the other in the image, so the tap below reads nearly the same inputs, which are
// still in registers. Weights are [term][filter], so one read gives a work-item several filters of one term. Bytes go
// four at a time: their terms are words, and their products dot products.
#pragma once

#include "tile/stage.h"

#if QUANTIZED
#include "dot.h"
typedef uint Word;
typedef uint2 Word2;
typedef uint4 Word4;
#define add_product(sum, input, weight) dot4(input, SIGNED_ELEMENTS, weight, true, sum)
#else
typedef float Word;
typedef float2 Word2;
typedef float4 Word4;
#define add_product(sum, input, weight) (sum + input * weight)
#endif
#define WORD_TERMS (4 / OPERAND_BYTES)

#define ITEM_SLOTS (BLOCK / 8)
#define ITEM_FILTERS (TEAM_FILTERS / 4)
#define SLICE_VECTORS (VECTORS / SLICES)

// Lanes 0 and 1 share their inputs, and lanes 0 and 2 their weights: the pattern that local memory broadcasts best.
INLINE uint slot_lane(uint lane) { return lane / 2 % 2 + lane / 8 * 2; }
INLINE uint filter_lane(uint lane) { return lane % 2 + lane / 4 % 2 * 2; }

INLINE int sum_index(int s, int f) { return s * ITEM_FILTERS + f; }
INLINE int team_slot(uint lane, int s) { return s * 8 + slot_lane(lane); }
INLINE int team_filter(uint lane, int f) { return interleaved_filter(filter_lane(lane), f); }

INLINE int2 packed_place(uint i) {
    return (int2)(i / WORD_TERMS % TILE_FILTERS, i / WORD_TERMS / TILE_FILTERS * WORD_TERMS + i % WORD_TERMS);
}
INLINE float packed_value(float weight) { return weight; }

INLINE void read_filters(Word *filters, local const Word *from) {
#if RUN == 4
    const Word4 run = *(local const Word4 *)from;
    filters[2] = run.z, filters[3] = run.w;
#else
    const Word2 run = *(local const Word2 *)from;
#endif
    filters[0] = run.x, filters[1] = run.y;
}

INLINE void multiply_vector(accumulator *sums, local const Word4 *inputs, local const Word *weights) {
    Word values[ITEM_SLOTS][4];
    UNROLL for (int s = 0; s < ITEM_SLOTS; ++s) {
        const Word4 vector = inputs[input_vector(s * OCTET_STEP, 0)];
        values[s][0] = vector.x, values[s][1] = vector.y, values[s][2] = vector.z, values[s][3] = vector.w;
    }
    UNROLL for (int k = 0; k < (QUANTIZED ? 4 : MIN(DEPTH, 4)); ++k) {
        Word filters[ITEM_FILTERS];
        UNROLL for (int f = 0; f < ITEM_FILTERS; f += RUN)
            read_filters(filters + f, weights + k * TILE_FILTERS + 4 * f);
        UNROLL for (int s = 0; s < ITEM_SLOTS; ++s) {
            UNROLL for (int f = 0; f < ITEM_FILTERS; ++f)
                sums[sum_index(s, f)] = add_product(sums[sum_index(s, f)], values[s][k], filters[f]);
        }
    }
}

// Enough work in the innermost loop that its first loads are a small part.
#define VECTORS_AT_ONCE (TAP_COUNT > 1 ? 1 : SLICE_VECTORS % 4 == 0 ? 4 : SLICE_VECTORS % 2 == 0 ? 2 : 1)

// Bytes that are multiplied one by one take four times the registers, too many to keep for the next tap.
#if QUANTIZED && !PTX && !DOT_PRODUCTS && !defined(__AMDGCN__)
#define UNROLL_TAPS NO_UNROLL
#else
#define UNROLL_TAPS UNROLL
#endif

INLINE void start_products(accumulator *sums, Seat seat, local const uint4 *input_vectors,
                           local const uint4 *weight_vectors) {
    local const Word4 *inputs =
        (local const Word4 *)input_vectors + input_vector(block_position(seat.first_block) + slot_lane(seat.lane), 0);
    local const Word *weights = (local const Word *)weight_vectors + seat.first_filter + team_filter(seat.lane, 0);
    NO_UNROLL for (int z = 0; z < STEP_TAPS_Z; ++z) {
        NO_UNROLL for (int x = 0; x < STEP_TAPS_X; ++x) {
            NO_UNROLL for (int done = 0; done < SLICE_VECTORS; done += VECTORS_AT_ONCE) {
                const int first = seat.slice * SLICE_VECTORS + done;
                const int4 column = (int4)(x, 0, z, 0);
                local const Word4 *a = inputs + input_vector(tap_position(column), first);
                local const Word *b = weights + (ravel(column, TAP_GRID) * VECTORS + first) * 4 * TILE_FILTERS;
                UNROLL for (int vector = 0; vector < VECTORS_AT_ONCE; ++vector) {
                    UNROLL_TAPS for (int y = 0; y < STEP_TAPS_Y; ++y)
                        multiply_vector(sums, a + input_vector(tap_position((int4)(0, y, 0, 0)), vector),
                                        b + (y * STEP_TAPS_X * VECTORS + vector) * 4 * TILE_FILTERS);
                }
            }
        }
    }
}
