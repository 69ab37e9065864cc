// Element-wise layers, casts and copies: element i of DST is OPERATION of element i of each of up to five sources.
// Each tensor has a view of its own, which does the broadcasting, permuting and reshaping. So a dense tensor moves in
// 16-byte accesses whatever the shapes of the others are.
//
// A work-item makes REPEAT runs of RUN elements, and reads all before it writes any: DST may be a source. The few
// elements that are left over get a work-item each.
#include "activation.h"
#include "layers/view.h"

#define SOURCES 5

// ---- Operations, on the bits of one element of each source ----

INLINE int source_type(int source) {
    const int types[SOURCES] = {SRC_0.type, SRC_1.type, SRC_2.type, SRC_3.type, SRC_4.type};
    return types[source];
}

// A float source's value; zero for an absent one.
INLINE float number(const uint *in, int source) {
    return source_type(source) == F16 ? float_from_half(in[source]) : as_float(in[source]);
}

INLINE uint result(float value) {
    return DST.type == F16 ? half_from_float(activate(value)) : as_uint(activate(value));
}

INLINE uint map_copy(const uint *in) { return in[0]; }
INLINE uint map_activate(const uint *in) { return result(number(in, 0)); }
INLINE uint map_add(const uint *in) { return result(number(in, 0) + number(in, 1)); }
INLINE uint map_subtract(const uint *in) { return result(number(in, 0) - number(in, 1)); }
INLINE uint map_multiply(const uint *in) { return result(number(in, 0) * number(in, 1) * PARAMETER); }
INLINE uint map_divide(const uint *in) { return result(number(in, 0) / number(in, 1)); }
INLINE uint map_power(const uint *in) { return result(pow(number(in, 0), number(in, 1))); }
INLINE uint map_max(const uint *in) { return result(max_or_nan(number(in, 0), number(in, 1))); }
INLINE uint map_min(const uint *in) { return result(-max_or_nan(-number(in, 0), -number(in, 1))); }

INLINE uint map_multiply_add(const uint *in) { return result(number(in, 0) * number(in, 1) + number(in, 2)); }
INLINE uint map_blend(const uint *in) { return result(number(in, 0) * number(in, 1) + number(in, 2) * number(in, 3)); }

// The sources are x, mean, variance, beta and gamma.
INLINE uint map_normalise(const uint *in) {
    const float scale = (source_type(4) == ABSENT ? 1 : number(in, 4)) * rsqrt(number(in, 2) + PARAMETER);
    return result((number(in, 0) - number(in, 1)) * scale + number(in, 3));
}

// Floats become integers by rounding toward zero, and always saturate.
INLINE uint cast(const uint *in, bool saturate) {
    const bool from_float = SRC_0.type >= F16;
    const long whole = from_float ? convert_long_sat(number(in, 0)) : SRC_0.type == S32 ? (long)as_int(in[0]) : in[0];
    if (DST.type >= F16)
        return result(from_float ? number(in, 0) : SRC_0.type == S32 ? (float)as_int(in[0]) : (float)in[0]);
    if (!saturate && !from_float) return DST.type == U8 ? (uchar)whole : (uint)whole;
    return DST.type == U8    ? convert_uchar_sat(whole)
           : DST.type == U32 ? convert_uint_sat(whole)
                             : convert_int_sat(whole);
}

INLINE uint map_cast_wrapping(const uint *in) { return cast(in, false); }
INLINE uint map_cast_saturating(const uint *in) { return cast(in, true); }

// ---- The loop ----

// Reads `count` elements of the sequence, from `first` on, into one column of `in`.
INLINE void read_source(uint (*in)[SOURCES], int source, global const uchar *tensor, ulong start, View view,
                        index_t first, int count) {
    const int width = MIN(view.width, count), distinct = view.step[0] == 0 ? 1 : width;
    uint bits[RUN] = {0};
    UNROLL for (int i = 0; i < RUN; ++i) {
        if (i >= count) continue;
        if (view.type != ABSENT && i % width == 0)
            load_bits(bits, tensor + start * bytes_of(view.type), offset_of(view, first + i), view.type, distinct);
        in[i][source] = bits[i % distinct];
    }
}

#define READ_SOURCES(in, first, count)                              \
    read_source(in, 0, src0, src0_offset, SRC_0, first, count),     \
        read_source(in, 1, src1, src1_offset, SRC_1, first, count), \
        read_source(in, 2, src2, src2_offset, SRC_2, first, count), \
        read_source(in, 3, src3, src3_offset, SRC_3, first, count), \
        read_source(in, 4, src4, src4_offset, SRC_4, first, count)

kernel void map(TENSOR(uchar, dst), TENSOR(const uchar, src0), TENSOR(const uchar, src1), TENSOR(const uchar, src2),
                TENSOR(const uchar, src3), TENSOR(const uchar, src4), ulong elements) {
    dst += dst_offset * bytes_of(DST.type);
    const index_t item = get_global_id(0), whole_items = (index_t)elements / (REPEAT * RUN);
    uint in[REPEAT][RUN][SOURCES], out[RUN];
    if (item < whole_items) {
        UNROLL for (int r = 0; r < REPEAT; ++r)
            READ_SOURCES(in[r], (item + r * whole_items) * RUN, RUN);
        UNROLL for (int r = 0; r < REPEAT; ++r) {
            UNROLL for (int i = 0; i < RUN; ++i)
                out[i] = OPERATION(in[r][i]);
            store_bits(dst, offset_of(DST, (item + r * whole_items) * RUN), out, DST.type, RUN);
        }
    } else if (item - whole_items < (index_t)elements % (REPEAT * RUN)) {
        const index_t i = whole_items * REPEAT * RUN + item - whole_items;
        READ_SOURCES(in[0], i, 1);
        out[0] = OPERATION(in[0][0]);
        store_bits(dst, offset_of(DST, i), out, DST.type, 1);
    }
}
