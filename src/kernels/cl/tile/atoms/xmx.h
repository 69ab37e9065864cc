// The atom of Intel's XMX, as cl_intel_subgroup_matrix_multiply_accumulate lays it out for 8 or 16 lanes. A lane holds
// all 16 terms of its own slot, and one term of each of eight filters; with 8 lanes, two neighbouring terms.
#pragma once

#define ATOM_FILTERS 8
#define LANE_SUMS 8

#include "tile/atoms/lanes.h"

// Packed weights have each eight rows by eight terms transposed, so that a vector holds one term.
INLINE int2 packed_place(uint i) {
    const uint vector = i / VECTOR, weights = VECTOR / 8;
    return (int2)(vector % WEIGHT_ROWS / 8 * 8 + i / weights % 8,
                  (vector / WEIGHT_ROWS * 8 + vector % 8) * weights + i % weights);
}

INLINE uint4 term_vector(Operand rows, uint term) {
    return rows.start[rows.transposed ? term * rows.row_step : term / 8 * rows.vector_step + term % 8];
}

typedef int8 Slots;

INLINE Slots load_slots(Operand rows, uint lane) {
    return as_int8((uint8)(row_vector(rows, lane, 0), row_vector(rows, lane, 1)));
}

#if TEAM_SIZE == 16
typedef short8 Filters;

INLINE Filters load_filters(Operand rows, uint lane) { return as_short8(term_vector(rows, lane)); }
#else
typedef int8 Filters;

INLINE Filters load_filters(Operand rows, uint lane) {
    return as_int8(upsample(as_ushort8(term_vector(rows, 2 * lane + 1)), as_ushort8(term_vector(rows, 2 * lane))));
}
#endif

INLINE int sum_row(uint lane, int i) { return i; }

#if ATOM_TWIN
INLINE ushort slot_term(Operand rows, uint slot, uint term) {
    const uint8 held = as_uint8(load_slots(rows, slot));
    return element_in(term < 8 ? held.lo : held.hi, term % 8);
}

INLINE ushort filter_term(Operand rows, uint row, uint term) {
#if TEAM_SIZE == 16
    return element_in(as_uint4(load_filters(rows, term)), row);
#else
    return element_in(as_uint4(convert_ushort8(as_uint8(load_filters(rows, term / 2)) >> term % 2 * 16)), row);
#endif
}
#else
#pragma OPENCL EXTENSION cl_intel_subgroup_matrix_multiply_accumulate : enable
#define TEAM_ATTRIBUTE __attribute__((intel_reqd_sub_group_size(TEAM_SIZE)))
#if !QUANTIZED
#define instruction PASTE(PASTE(intel_sub_group_, ELEMENT), PASTE(_, PASTE(ELEMENT, _matrix_mad_k16)))
#elif SIGNED_ELEMENTS
#define instruction intel_sub_group_i8_i8_matrix_mad_k32
#else
#define instruction(a, b, sums) intel_sub_group_i8_u8_matrix_mad_k32(a, as_uint8(b), sums)
#endif
#endif

#include "tile/atoms/lanes_loop.h"
