// Element-wise layers, casts and copies: element i of DST is an expression of element i of each of the SOURCES.
// Each tensor has a view of its own, which does the broadcasting, permuting and reshaping. So a dense tensor moves in
// 16-byte accesses whatever the shapes of the others are.
//
// A work-item makes REPEAT runs of RUN elements, and reads all before it writes any: DST may be a source. The few
// elements that are left over get a work-item each.
//
// The host lists the sources in FOR_EACH_SOURCE(X), which is X(number, view, type in registers, decoder) for each.
// EXPRESSION is what Expression::code wrote, and ENCODE turns its RESULT into bits.
#include "activation.h"
#include "layers/view.h"
#include "operations.h"

// ---- Between an element's bits and its value ----

#define decode_f16 f16_to_float
#define encode_f16 f16_from_float
#define decode_bf16 bf16_to_float
#define encode_bf16 bf16_from_float
#define decode_f32(bits) as_float((uint)(bits))
#define encode_f32(value) as_uint(value)
#define decode_bool(bits) ((bits) != 0)
#define encode_bool(value) (value)
#define decode_integer(bits) (bits)
#define encode_integer(value) ((word)(value) & low_bytes(DST.bytes))

#define DECLARE_SOURCE(number, view, type, decode) const type source##number = decode(in[number]);

INLINE RESULT evaluate(const word *in){FOR_EACH_SOURCE(DECLARE_SOURCE) EXPRESSION}

// A copy keeps every bit, even those of a NaN.
INLINE word result_bits(const word *in) {
    return IS_COPY ? in[0] : ENCODE(evaluate(in));
}

// ---- The loop ----

// Reads `count` elements of the sequence, from `first` on, into one column of `in`.
INLINE void read_source(word (*in)[SOURCES], int source, global const uchar *tensor, View view, index_t first,
                        int count) {
    const int width = MIN(view.width, count), distinct = view.step[0] == 0 ? 1 : width;
    word bits[RUN] = {0};
    UNROLL for (int i = 0; i < RUN; ++i) {
        if (i >= count) continue;
        if (i % width == 0) load_bits(bits, tensor, offset_of(view, first + i), view.bytes, distinct);
        in[i][source] = bits[i % distinct];
    }
}

#define SOURCE_PARAMETER(number, view, type, decode) , TENSOR(const uchar, src##number)
#define OPEN_SOURCE(number, view, type, decode) \
    src##number = OR_SHARED(uchar, src##number, dst) + src##number##_offset * view.bytes;
#define READ_RUN(number, view, type, decode) read_source(in[r], number, src##number, view, first, RUN);
#define READ_ONE(number, view, type, decode) read_source(in[0], number, src##number, view, first, 1);

kernel void map(ulong elements, TENSOR(uchar, dst) FOR_EACH_SOURCE(SOURCE_PARAMETER)) {
    FOR_EACH_SOURCE(OPEN_SOURCE)
    dst += dst_offset * DST.bytes;
    const index_t item = get_global_id(0), whole_items = (index_t)elements / (REPEAT * RUN);
    word in[REPEAT][RUN][SOURCES], out[RUN];
    if (item < whole_items) {
        UNROLL for (int r = 0; r < REPEAT; ++r) {
            const index_t first = (item + r * whole_items) * RUN;
            FOR_EACH_SOURCE(READ_RUN)
        }
        UNROLL for (int r = 0; r < REPEAT; ++r) {
            UNROLL for (int i = 0; i < RUN; ++i)
                out[i] = result_bits(in[r][i]);
            store_bits(dst, offset_of(DST, (item + r * whole_items) * RUN), out, DST.bytes, RUN);
        }
    } else if (item - whole_items < (index_t)elements % (REPEAT * RUN)) {
        const index_t first = whole_items * REPEAT * RUN + item - whole_items;
        FOR_EACH_SOURCE(READ_ONE)
        out[0] = result_bits(in[0][0]);
        store_bits(dst, offset_of(DST, first), out, DST.bytes, 1);
    }
}
