// Attention as both kernels see it. Each query of a head scores every key, and its result is the values weighted by the
// softmax of those scores.
//
// A work-group takes GROUP_QUERIES queries of one head, and goes through the keys in steps of STEP_KEYS, so the scores
// never reach memory. The softmax is *online*: a query keeps the highest score so far, and sums whose weights are
// relative to that. When a step raises it, the sums are scaled down to match.
#pragma once

#pragma parameter int QUERIES, KEYS, HEADS
#pragma parameter int SHARING_HEADS     // The neighbouring heads that have the same keys and values
#pragma parameter int SIZE, VALUE_SIZE  // The elements of a query or a key, and of a value
// Strides. _C is along a token's elements or a mask's keys, _X along tokens, _Y along heads and _N through the batch.
#pragma parameter axes QUERY_STEP, KEY_STEP, VALUE_STEP, DST_STEP, MASK_STEP
#pragma parameter int QUERY_PIECE, KEY_PIECE, VALUE_PIECE, DST_PIECE  // The elements of one access
#pragma parameter float SCALE, SOFTCAP
#pragma parameter bool IS_PLAIN  // Whether scores are only products times a positive SCALE
#pragma parameter bool HAS_SOFTCAP, HAS_MASK, CAUSAL
#pragma parameter int CAUSAL_OFFSET  // Query i sees the keys up to i + CAUSAL_OFFSET
#pragma parameter token MASK         // Names a header of types/, or is `flag`
#pragma parameter int GROUP_QUERIES, STEP_KEYS
#pragma parameter int HEADS_AT_ONCE  // Those whose work-groups take turns; see own_head
#pragma varying int QUERIES, KEYS, CAUSAL_OFFSET, HEADS_AT_ONCE
#pragma varying axes QUERY_STEP, KEY_STEP, VALUE_STEP, DST_STEP, MASK_STEP

#include "coordinates.h"

// A mask of flags, as a number to add.
typedef uchar flag_element;
INLINE float flag_to_float(uchar attends) { return attends ? 0 : -INFINITY; }

typedef PASTE(MASK, _element) mask_element;

#define ATTENTION_PARAMETERS                                                                                      \
    TENSOR(element, dst), TENSOR(const element, query), TENSOR(const element, key), TENSOR(const element, value), \
        TENSOR(const mask_element, mask)

// A work-group's head, and its queries.
typedef struct {
    global element *dst;
    global const element *query, *key, *value;
    global const mask_element *mask;
    int first_query, steps;
} Head;

// With causality later queries see more keys, so they start first. They do so for as many heads at once as the cache
// holds, which leaves only short work-groups for the end.
INLINE Head own_head(ATTENTION_PARAMETERS) {
    const int tiles = CEIL_DIV(QUERIES, GROUP_QUERIES);
    const int4 place = unravel(get_group_id(0), (int4)(HEADS_AT_ONCE, tiles, 1, 1));
    const uint number = place.w * HEADS_AT_ONCE + place.x;
    const int4 head = (int4)(0, number % HEADS, 0, number / HEADS), shared = head / (int4)(1, SHARING_HEADS, 1, 1);
    const int first = (CAUSAL ? tiles - 1 - place.y : place.y) * GROUP_QUERIES;
    const int keys = CAUSAL ? clamp(first + GROUP_QUERIES + CAUSAL_OFFSET, 0, KEYS) : KEYS;
    return (Head){dst + dst_offset + OFFSET(DST, head),
                  OR_SHARED(element, query, dst) + query_offset + OFFSET(QUERY, head),
                  OR_SHARED(element, key, dst) + key_offset + OFFSET(KEY, shared),
                  OR_SHARED(element, value, dst) + value_offset + OFFSET(VALUE, shared),
                  OR_SHARED(mask_element, mask, dst) + mask_offset + OFFSET(MASK, head),
                  first,
                  CEIL_DIV(keys, STEP_KEYS)};
}

#define OWN_HEAD own_head(dst, dst_offset, query, query_offset, key, key_offset, value, value_offset, mask, mask_offset)

// A plain score is left unscaled, and weight_of makes up for it.
INLINE float score_of(Head head, float product, int query, int key) {
    if (IS_PLAIN) return product;
    const float score = HAS_SOFTCAP ? SOFTCAP * tanh(product * (SCALE / SOFTCAP)) : product * SCALE;
    const offset_t place = (offset_t)min(query, QUERIES - 1) * MASK_STEP_X + (offset_t)min(key, KEYS - 1) * MASK_STEP_C;
    return HAS_MASK ? score + PASTE(MASK, _to_float)(head.mask[place]) : score;
}

INLINE bool sees(int query, int key) { return (key < KEYS) & (!CAUSAL || key <= query + CAUSAL_OFFSET); }

// What the highest score is before the first. A finite floor keeps a score of -infinity from making NaN.
#define NO_SCORE (-FLT_MAX)

// What turns a difference of scores into a power of two.
#define TO_EXPONENT (IS_PLAIN ? SCALE * M_LOG2E_F : M_LOG2E_F)

INLINE float weight_of(float score, float highest) { return two_to_the((score - highest) * TO_EXPONENT); }

// What turns a query's sums into its result. One that sees no key gives zeros.
INLINE float normaliser(float total_weight) { return total_weight == 0 ? 0 : 1 / total_weight; }
