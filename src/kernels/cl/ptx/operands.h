// How matrix instructions see a matrix in local memory.
//
// A *vector* is 16 bytes of one row. By OPERAND_BYTES, it holds 16 integers, 8 narrow floats, or 4 floats that are read
// as TF32. One instruction reduces over two vectors of each row. Rows come in *octets*, eight at equal distances.
//
// Rows that are 2, 4 or 8 vectors apart are *swizzled*: within each 128 bytes of local memory, a vector's place is
// XORed with the number of those 128 bytes, modulo that distance. It depends on the address alone, so an operand may
// start at any row. Only wgmma reads those.
#pragma once

#include "element.h"
#include "ptx/async_copy.h"

#if QUANTIZED
#include "dot.h"
// Of two operands of bytes, the filters are signed, and they usually come second.
#if FILTERS_FIRST
#define A_BYTES s8
#define B_BYTES ELEMENT
#else
#define A_BYTES ELEMENT
#define B_BYTES s8
#endif
#define SUM_REGISTER "+r"  // How an asm statement takes a sum
#else
#define SUM_REGISTER "+f"
#endif

#if PTX
typedef uint vector_address;
INLINE vector_address address_of_vector(local const uint4 *vector) { return shared_address(vector) / 16; }
// Declares `name`, a pointer to local memory at the start of a period of the swizzle.
#define SWIZZLED_LOCAL(type, name)          \
    local type name##_memory ALIGNED(1024); \
    local type *const name = &name##_memory
#else
typedef local const uint4 *vector_address;
INLINE vector_address address_of_vector(local const uint4 *vector) { return vector; }
#define SWIZZLED_LOCAL(type, name)                              \
    local uint4 name##_memory[CEIL_DIV(sizeof(type), 16) + 63]; \
    local type *const name = (local type *)(name##_memory + -((size_t)name##_memory / 16) % 64)
#endif

// In a *transposed* one, of 16-bit elements, a vector holds one term of eight rows. The steps are then those in
// brackets.
typedef struct {
    vector_address start;
    int vector_step;  // From a row's first vector to its second [from 64 rows to the next 64]
    int row_step;     // From a row to the next of its octet [from a term to the next]
    int octet_step;   // From a row to the eighth after it [from a term to the eighth after it]
    bool transposed;
} Operand;

// From the first row to one that starts an octet.
INLINE int row_offset(Operand rows, uint row) {
    if (rows.transposed) return row / 64 * rows.vector_step + row % 64 / 8;
    return rows.octet_step == 8 * rows.row_step ? row * rows.row_step : row / 8 * rows.octet_step;
}

INLINE Operand from_row(Operand rows, uint row) {
    rows.start += row_offset(rows, row);
    return rows;
}

// Tensor cores ignore the low 13 bits of a float. Rounding first halves the error, and takes its bias away.
INLINE float round_to_tf32(float value) {
    const float rounded = as_float((as_uint(value) + 0x1000) & 0xffffe000);
    return isfinite(value) && isfinite(rounded) ? rounded : value;
}

#if !PTX
// How far the swizzle moves the vector at an address.
INLINE int swizzle_shift(vector_address at, int row_step) {
    const uint place = (size_t)at / 16 % 64;
    return row_step % 2 ? 0 : (int)(place ^ place / 8 % row_step) - (int)place;
}

INLINE local const uint *words_at(vector_address at, int row_step) {
    return (local const uint *)(at + swizzle_shift(at, row_step));
}

// The first or the second vector of a row, as the instructions read it.
INLINE uint4 vector_in_row(Operand rows, int row, int vector) {
    vector_address octet = rows.start + row_offset(rows, row / 8 * 8);
    if (!rows.transposed)
        return vload4(0, words_at(octet + row % 8 * rows.row_step + vector * rows.vector_step, rows.row_step));
    ushort terms[8];
    for (int i = 0; i < 8; ++i)
        terms[i] =
            words_at(octet + vector * rows.octet_step + i * rows.row_step, rows.row_step)[row % 8 / 2] >> row % 2 * 16;
    return as_uint4(vload8(0, terms));
}

// What the twins are made of: the product of one row of each operand.
INLINE accumulator dot_rows(Operand a, int a_row, Operand b, int b_row) {
    accumulator sum = 0;
    NO_UNROLL for (int vector = 0; vector < 2; ++vector) {
        const uint4 x = vector_in_row(a, a_row, vector), y = vector_in_row(b, b_row, vector);
#if OPERAND_BYTES == 1
        for (int i = 0; i < 4; ++i)
            sum = dot4(run_word(x, i), PASTE(A_BYTES, _is_signed), run_word(y, i), PASTE(B_BYTES, _is_signed), sum);
#elif OPERAND_BYTES == 2
        sum += dot(unpack_pair(x.x), unpack_pair(y.x)) + dot(unpack_pair(x.y), unpack_pair(y.y)) +
               dot(unpack_pair(x.z), unpack_pair(y.z)) + dot(unpack_pair(x.w), unpack_pair(y.w));
#else
        sum += dot(as_float4(x & 0xffffe000), as_float4(y & 0xffffe000));
#endif
    }
    return sum;
}
#endif
