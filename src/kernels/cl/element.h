// Tensor elements in memory, and floats in registers. Its parameters come from define_elements.
#pragma once

#pragma parameter token ELEMENT  // Names a header of types/
#pragma parameter int ELEMENT_BYTES
#pragma parameter token offset_t, index_t        // Signed and unsigned, and wide enough to count a tensor's elements
#pragma parameter optional int VECTOR_ALIGNMENT  // See load_run_bytes

#include "types/bf16.h"
#include "types/f16.h"
#include "types/f32.h"
#include "types/s8.h"

typedef PASTE(ELEMENT, _element) element;
STATIC_ASSERT(sizeof(element) == ELEMENT_BYTES, the_host_agrees_on_the_element);
#define MINUS_INFINITY PASTE(ELEMENT, _minus_infinity)
#define to_float PASTE(ELEMENT, _to_float)
#define ELEMENT_SCALAR PASTE(ELEMENT, _scalar)
#define to_floats PASTE(ELEMENT, _to_floats)
#define to_element PASTE(ELEMENT, _from_float)

// Products of bytes are summed exactly. Any array that holds a run has room for LONGEST_RUN.
#define QUANTIZED (ELEMENT_BYTES == 1)
#if QUANTIZED
typedef int accumulator;
#define SIGNED_ELEMENTS PASTE(ELEMENT, _is_signed)
#define LONGEST_RUN 16
#else
typedef float accumulator;
#define LONGEST_RUN 8
#endif

// Code for pairs stands behind plain `if`s, so it must compile for other elements too.
#if ELEMENT_BYTES == 2
#define PAIRED ELEMENT
#else
#define PAIRED f16
#endif
#define unpack_pair PASTE(PAIRED, _unpack_pair)
#define pack_pair PASTE(PAIRED, _pack_pair)
#define max_of_pairs PASTE(PAIRED, _max_of_pairs)

// A *vector* is the 16 bytes of the widest access. Any device can move one whose address is a multiple of only
// `alignment` bytes, a constant. A mobile GPU does that in one instruction; others may take one for each aligned piece.
INLINE uint4 load_unaligned_vector(global const void *from, int alignment) {
    if (alignment == 8) return (uint4)(((global const uint2 *)from)[0], ((global const uint2 *)from)[1]);
    if (alignment == 1) return as_uint4(vload16(0, (global const uchar *)from));
    return alignment == 4 ? vload4(0, (global const uint *)from) : as_uint4(vload8(0, (global const ushort *)from));
}

INLINE void store_unaligned_vector(global void *to, uint4 vector, int alignment) {
    if (alignment == 8)
        ((global uint2 *)to)[0] = vector.lo, ((global uint2 *)to)[1] = vector.hi;
    else if (alignment == 4)
        vstore4(vector, 0, (global uint *)to);
    else if (alignment == 1)
        vstore16(as_uchar16(vector), 0, (global uchar *)to);
    else
        vstore8(as_ushort8(vector), 0, (global ushort *)to);
}

// The first of the index-th `run` elements of `count`. Where runs do not divide them, the last overlaps its neighbour.
INLINE int run_start(int index, int run, int count) {
    return count % run ? min(index * run, count - run) : index * run;
}

// Moves 1, 2 or 4 words in one access, which must be aligned to its size.
INLINE void load_words(uint *words, global const void *from, int count) {
    if (count == 4) {
        const uint4 v = *(global const uint4 *)from;
        words[0] = v.x, words[1] = v.y, words[2] = v.z, words[3] = v.w;
    } else if (count == 2) {
        const uint2 v = *(global const uint2 *)from;
        words[0] = v.x, words[1] = v.y;
    } else {
        words[0] = *(global const uint *)from;
    }
}

INLINE void store_words(global void *to, const uint *words, int count) {
    if (count == 4)
        *(global uint4 *)to = (uint4)(words[0], words[1], words[2], words[3]);
    else if (count == 2)
        *(global uint2 *)to = (uint2)(words[0], words[1]);
    else
        *(global uint *)to = words[0];
}

// A whole vector of elements needs only VECTOR_ALIGNMENT bytes.
#ifndef VECTOR_ALIGNMENT
#define VECTOR_ALIGNMENT 16
#endif

// A *run* is neighbouring elements as they lie in memory, at most a vector of them. `i` is a constant.
INLINE uint run_word(uint4 run, int i) { return i == 0 ? run.x : i == 1 ? run.y : i == 2 ? run.z : run.w; }

// These take the name of any header of types/.
#define PER_WORD(type) (4 / (int)sizeof(PASTE(type, _element)))
#define RUN_AT(type, run, i) PASTE(type, _in_word)(run_word(run, (i) / PER_WORD(type)), (i) % PER_WORD(type))

INLINE float run_at(uint4 run, int i) { return RUN_AT(ELEMENT, run, i); }

// The words of `run` that the elements do not fill stay as they are.
INLINE uint4 load_run_bytes(uint4 run, global const void *from, int bytes) {
    if (bytes == 1) run.x = *(global const uchar *)from;
    if (bytes == 2) run.x = *(global const ushort *)from;
    if (bytes == 4) run.x = *(global const uint *)from;
    if (bytes == 8) run.xy = *(global const uint2 *)from;
    if (bytes < 16) return run;
    return VECTOR_ALIGNMENT < 16 ? load_unaligned_vector(from, VECTOR_ALIGNMENT) : *(global const uint4 *)from;
}

INLINE uint4 load_into_run(uint4 run, global const element *from, int count) {
    return load_run_bytes(run, from, count * ELEMENT_BYTES);
}

// Two bytes or more.
INLINE void store_run_bytes(global void *to, const uint *words, int bytes) {
    if (bytes == 2)
        *(global ushort *)to = words[0];
    else if (VECTOR_ALIGNMENT < 16 && bytes == 16)
        store_unaligned_vector(to, (uint4)(words[0], words[1], words[2], words[3]), VECTOR_ALIGNMENT);
    else
        store_words(to, words, bytes / 4);
}

INLINE void store_run_words(global element *to, const uint *words, int count) {
    store_run_bytes(to, words, count * ELEMENT_BYTES);
}

// Reads `count` neighbouring elements in one such access: a constant power of two, of at most 16 bytes.
// Where `present` is false it touches no memory and gives `fill`. The conversion stands outside that condition, so
// that a series of such loads can all be in flight at once.
INLINE void load_run_or(float *values, global const element *from, int count, bool present, element fill) {
    // Choosing between a byte and -128 crashes LLVM 19 in Mesa's CPU driver, so a byte goes as a word.
    if (count == 1 && ELEMENT_BYTES > 1) {
        values[0] = to_float(present ? *from : fill);
        return;
    }
#if ELEMENT_BYTES == 1
    const uint word = (uchar)fill * 0x1010101u;
#elif ELEMENT_BYTES == 2
    const uint word = fill * 0x10001u;
#else
    const uint word = as_uint(fill);
#endif
    uint4 run = word;
    if (present) run = load_into_run(run, from, count);
    UNROLL for (int i = 0; i < LONGEST_RUN; ++i)
        if (i < count) values[i] = run_at(run, i);
}

INLINE void load_run(float *values, global const element *from, int count) {
    load_run_or(values, from, count, true, 0);
}

// Defines a function that writes such a run, rounding to nearest. Two bytes are half of a word.
#define DEFINE_STORE(name, type)                                                                                  \
    INLINE void name(global PASTE(type, _element) * to, const float *values, int count) {                         \
        uint words[4];                                                                                            \
        UNROLL for (int i = 0; i < 4; ++i) if (i < count / PER_WORD(type)) words[i] =                             \
            PASTE(type, _word_of)(values + i * PER_WORD(type));                                                   \
        if (count == 2 && sizeof(*to) == 1)                                                                       \
            words[0] =                                                                                            \
                upsample((uchar)PASTE(type, _from_float)(values[1]), (uchar)PASTE(type, _from_float)(values[0])); \
        if (count == 1)                                                                                           \
            *to = PASTE(type, _from_float)(values[0]);                                                            \
        else                                                                                                      \
            store_run_bytes(to, words, count * sizeof(*to));                                                      \
    }

DEFINE_STORE(store_run, ELEMENT)

// The same for up to eight aligned floats, whatever the type of the elements. Zeros unless `present`.
INLINE void load_floats(float *values, global const float *from, int count, bool present) {
    uint4 low = 0, high = 0;
    if (present && count == 1) low.x = *(global const uint *)from;
    if (present && count == 2) low.xy = *(global const uint2 *)from;
    if (present && count > 2) low = *(global const uint4 *)from;
    if (present && count > 4) high = *(global const uint4 *)(from + 4);
    UNROLL for (int i = 0; i < 8; ++i)
        if (i < count) values[i] = as_float(run_word(i < 4 ? low : high, i % 4));
}

// Writes up to four.
INLINE void store_floats(global float *to, const float *values, int count) {
    uint words[4];
    UNROLL for (int i = 0; i < 4; ++i)
        if (i < count) words[i] = as_uint(values[i]);
    store_words(to, words, count);
}
