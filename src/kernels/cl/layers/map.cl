// Element-wise layers, casts and copies: element i of DST is an expression of element i of each of the SOURCES.
// Each tensor has a view of its own, which does the broadcasting, permuting and reshaping. So a dense tensor moves in
// 16-byte accesses whatever the shapes of the others are.
//
// A work-item makes REPEAT runs of RUN elements, and reads all before it writes any: DST may be a source. The few
// elements that are left over get a work-item each.
#include "layers/mapping.h"

#pragma parameter int REPEAT
#pragma varying int  // None: all sizes are in the views

#define READ_RUN(number, view, type, decode) read_source(in[r], number, src##number, view, 0, first, RUN);
#define READ_ONE(number, view, type, decode) read_source(in[0], number, src##number, view, 0, first, 1);

kernel void map(ulong_t elements, TENSOR(uchar, dst) FOR_EACH_SOURCE(SOURCE_PARAMETER)) {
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
