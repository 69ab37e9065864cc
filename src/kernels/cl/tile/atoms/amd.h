// The atoms of AMD's 16 x 16 x 16 instructions, as its ISA guides lay them out. Lane l holds LANE_TERMS terms of row
// l % 16 of each operand:
//
//   instruction   lanes   terms                    rows of its sums
//   WMMA, gfx11   32      all 16                   2 * i + l / 16
//   WMMA, gfx12   32      8, the (l / 16)-th half  8 * (l / 16) + i
//   MFMA          64      4, from 4 * (l / 16) on  4 * (l / 16) + i
//
// gfx12 numbers its terms otherwise, but alike in both operands, so the sum is the same.
#pragma once

#pragma parameter int LANE_TERMS

#define ATOM_FILTERS 16
#if TEAM_SIZE == 64
#define LANE_SUMS 4
#else
#define LANE_SUMS 8
#endif

#include "tile/atoms/lanes.h"

INLINE int2 packed_place(uint i) {
    return (int2)(i / VECTOR % WEIGHT_ROWS, i / VECTOR / WEIGHT_ROWS * VECTOR + i % VECTOR);
}

#if LANE_TERMS == 16
typedef uint8 Slots;

INLINE Slots load_terms(Operand rows, uint row, uint part) {
    return (uint8)(row_vector(rows, row, 0), row_vector(rows, row, 1));
}
#elif LANE_TERMS == 8
typedef uint4 Slots;

INLINE Slots load_terms(Operand rows, uint row, uint part) { return row_vector(rows, row, part); }
#else
typedef uint2 Slots;

INLINE Slots load_terms(Operand rows, uint row, uint part) {
    return ((local const uint2 *)(rows.start + row / 8 * rows.octet_step + row % 8 * rows.row_step +
                                  part / 2 * rows.vector_step))[part % 2];
}
#endif
typedef Slots Filters;

INLINE Slots load_slots(Operand rows, uint lane) {
    return load_terms(rows, lane % 16, lane / 16) ^ (FLIPS_INPUTS ? 0x80808080 : 0);
}

// On gfx11 the filters are dealt to the rows in turn, so that those of a lane's sums are neighbours.
INLINE Filters load_filters(Operand rows, uint lane) {
    return load_terms(rows, LANE_TERMS == 16 ? lane % 2 * 8 + lane % 16 / 2 : lane % 16, lane / 16);
}

INLINE int sum_row(uint lane, int i) { return LANE_TERMS == 16 ? 2 * i + lane / 16 : lane / 16 * LANE_SUMS + i; }

#if ATOM_TWIN
INLINE ushort term_in(Slots held, uint term) {
#if LANE_TERMS == 16
    return element_in(term < 8 ? held.lo : held.hi, term % 8);
#elif LANE_TERMS == 8
    return element_in(held, term % 8);
#else
    return element_in((uint4)(held, held), term % 4);
#endif
}

INLINE ushort slot_term(Operand rows, uint slot, uint term) {
    return term_in(load_slots(rows, term / LANE_TERMS * 16 + slot), term);
}

INLINE ushort filter_term(Operand rows, uint row, uint term) {
    return term_in(load_filters(rows, term / LANE_TERMS * 16 + row), term);
}
#elif QUANTIZED
// Only CDNA 3 takes 32 bytes at once. The others take the two halves of what a lane holds in turn.
#if LANE_TERMS == 16
#define HALF(a, b, sums) \
    __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, as_int4(a), SIGNED_ELEMENTS, as_int4(b), sums, false)
#elif LANE_TERMS == 8
#define HALF(a, b, sums) \
    __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, as_int2(a), SIGNED_ELEMENTS, as_int2(b), sums, false)
#elif defined(__gfx90a__)
#define HALF(a, b, sums) __builtin_amdgcn_mfma_i32_16x16x16i8(a, b, sums, 0, 0, 0)
#endif
#ifdef HALF
#define instruction(a, b, sums) HALF(a.hi, b.hi, HALF(a.lo, b.lo, sums))
#else
#define instruction(a, b, sums) __builtin_amdgcn_mfma_i32_16x16x32_i8(as_long(a), as_long(b), sums, 0, 0, 0)
#endif
#else
// The builtins take vectors of these.
#define f16_operand half
#define bf16_operand short
#define OPERAND PASTE(as_, PASTE(PASTE(ELEMENT, _operand), LANE_TERMS))
#if LANE_TERMS == 4
#define f16_mfma __builtin_amdgcn_mfma_f32_16x16x16f16
#define bf16_mfma __builtin_amdgcn_mfma_f32_16x16x16bf16_1k
#define instruction(a, b, sums) PASTE(ELEMENT, _mfma)(OPERAND(a), OPERAND(b), sums, 0, 0, 0)
#else
#define WMMA(suffix) PASTE(PASTE(__builtin_amdgcn_wmma_f32_16x16x16_, ELEMENT), suffix)
#if LANE_TERMS == 8
#define instruction(a, b, sums) WMMA(_w32_gfx12)(OPERAND(a), OPERAND(b), sums)
#else
#define instruction(a, b, sums) WMMA(_w32)(OPERAND(a), OPERAND(b), sums)
#endif
#endif
#endif

#include "tile/atoms/lanes_loop.h"
