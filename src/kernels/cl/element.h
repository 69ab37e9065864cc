// Tensor elements in memory, and floats in registers. F16 is held as bits, so it needs no cl_khr_fp16.
// Expects define_elements.
#pragma once

#include "prelude.h"

INLINE float float_from_half(ushort bits) {
#if PTX
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#elif NATIVE_HALF
    return as_half(bits);
#else
    return vload_half(0, (private const half *)&bits);
#endif
}

INLINE ushort half_from_float(float value) {
    ushort bits;
#if PTX
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#elif NATIVE_HALF
    bits = as_ushort(convert_half_rte(value));
#else
    vstore_half_rte(value, 0, (private half *)&bits);
#endif
    return bits;
}

INLINE float2 floats_from_halves(uint pair) {
#if PTX
    float low, high;
    asm("{.reg .f16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h;}"
        : "=f"(low), "=f"(high)
        : "r"(pair));
    return (float2)(low, high);
#elif NATIVE_HALF
    return convert_float2(as_half2(pair));
#else
    return vload_half2(0, (private const half *)&pair);
#endif
}

INLINE uint halves_from_floats(float low, float high) {
    uint pair;
#if PTX
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
#elif NATIVE_HALF
    pair = as_uint(convert_half2_rte((float2)(low, high)));
#else
    vstore_half2_rte((float2)(low, high), 0, (private half *)&pair);
#endif
    return pair;
}

#if ELEMENT_BYTES == 2
typedef ushort element;
#define MINUS_INFINITY 0xfc00
INLINE float to_float(element value) { return float_from_half(value); }
INLINE element to_element(float value) { return half_from_float(value); }
#else
typedef float element;
#define MINUS_INFINITY (-INFINITY)
INLINE float to_float(element value) { return value; }
INLINE element to_element(float value) { return value; }
#endif

// A *cell* is the 16 bytes of the widest access. Any device can move one whose address is a multiple of only
// `alignment` bytes, a constant. A mobile GPU does that in one instruction; others may take one for each aligned piece.
INLINE uint4 load_unaligned_cell(global const void *from, int alignment) {
    if (alignment == 8) return as_uint4(vload2(0, (global const ulong *)from));
    return alignment == 4 ? vload4(0, (global const uint *)from) : as_uint4(vload8(0, (global const ushort *)from));
}

INLINE void store_unaligned_cell(global void *to, uint4 cell, int alignment) {
    if (alignment == 8)
        vstore2(as_ulong2(cell), 0, (global ulong *)to);
    else if (alignment == 4)
        vstore4(cell, 0, (global uint *)to);
    else
        vstore8(as_ushort8(cell), 0, (global ushort *)to);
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

// The same for the words of `count` elements, at least one. A whole cell of them needs only CELL_ALIGNMENT bytes.
#ifndef CELL_ALIGNMENT
#define CELL_ALIGNMENT 16
#endif

INLINE void load_run_words(uint *words, global const element *from, int count) {
    if (CELL_ALIGNMENT < 16 && count * ELEMENT_BYTES == 16) {
        const uint4 cell = load_unaligned_cell(from, CELL_ALIGNMENT);
        words[0] = cell.x, words[1] = cell.y, words[2] = cell.z, words[3] = cell.w;
    } else {
        load_words(words, from, count * ELEMENT_BYTES / 4);
    }
}

INLINE void store_run_words(global element *to, const uint *words, int count) {
    if (CELL_ALIGNMENT < 16 && count * ELEMENT_BYTES == 16)
        store_unaligned_cell(to, (uint4)(words[0], words[1], words[2], words[3]), CELL_ALIGNMENT);
    else
        store_words(to, words, count * ELEMENT_BYTES / 4);
}

// Reads `count` neighbouring elements in one such access: a constant power of two, of at most 16 bytes.
// Where `present` is false it touches no memory and gives `fill`. The conversion stands outside that condition, so
// that a series of such loads can all be in flight at once.
INLINE void load_run_or(float *values, global const element *from, int count, bool present, element fill) {
    if (count == 1) {
        values[0] = to_float(present ? *from : fill);
        return;
    }
#if ELEMENT_BYTES == 2
    const uint word = fill * 0x10001u;
#else
    const uint word = as_uint(fill);
#endif
    uint words[4] = {word, word, word, word};
    if (present) load_run_words(words, from, count);
    UNROLL for (int i = 0; i < 4; ++i) {
        if (i >= count * ELEMENT_BYTES / 4) continue;
#if ELEMENT_BYTES == 2
        const float2 pair = floats_from_halves(words[i]);
        values[2 * i] = pair.x, values[2 * i + 1] = pair.y;
#else
        values[i] = as_float(words[i]);
#endif
    }
}

INLINE void load_run(float *values, global const element *from, int count) {
    load_run_or(values, from, count, true, 0);
}

// Writes such a run, rounding to nearest.
INLINE void store_run(global element *to, const float *values, int count) {
    if (count == 1) {
        *to = to_element(values[0]);
        return;
    }
    uint words[4];
    UNROLL for (int i = 0; i < 4; ++i) {
        if (i >= count * ELEMENT_BYTES / 4) continue;
        words[i] = ELEMENT_BYTES == 2 ? halves_from_floats(values[2 * i], values[2 * i + 1]) : as_uint(values[i]);
    }
    store_run_words(to, words, count);
}

// The same for up to eight aligned floats, whatever the type of the elements. Zeros unless `present`.
INLINE void load_floats(float *values, global const float *from, int count, bool present) {
    uint words[8] = {0};
    if (present) load_words(words, from, MIN(count, 4));
    if (present && count > 4) load_words(words + 4, from + 4, 4);
    UNROLL for (int i = 0; i < 8; ++i)
        if (i < count) values[i] = as_float(words[i]);
}

// Writes up to four.
INLINE void store_floats(global float *to, const float *values, int count) {
    uint words[4];
    UNROLL for (int i = 0; i < 4; ++i)
        if (i < count) words[i] = as_uint(values[i]);
    store_words(to, words, count);
}

// The larger of two numbers, or NaN if either is one.
INLINE float max_or_nan(float a, float b) {
#if PTX >= 80
    float larger;
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(larger) : "f"(a), "f"(b));
    return larger;
#else
    return a > b || a != a ? a : b;
#endif
}
