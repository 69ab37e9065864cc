// A copy between a sequence of ELEMENTS and a TABLE, where tensors of indices give the table's coordinates along some
// axes. The table's view holds the other axes. An index that is out of range reads zero, or writes nothing.
// With weights, each element is the weighted sum of TAPS such reads, which is how images are interpolated.
//
// A work-item moves a RUN of elements that share their indices.
#include "layers/view.h"

#pragma parameter token SEQUENCE, TABLE, WEIGHTS  // Views
#pragma parameter int ELEMENTS, RUN, TAPS
#pragma parameter int WEIGHT_STEP  // From one tap to the next
#pragma parameter bool SCATTERS, HAS_WEIGHTS
#pragma varying int ELEMENTS, WEIGHT_STEP
// X(number, view, type, step from tap to tap, what is added to a negative one, the table's size, the table's step)
#pragma parameter token FOR_EACH_INDEX

#define INDEX_PARAMETER(number, view, type, tap_step, wrap, size, step) , TENSOR(const uchar, indices##number)
#define APPLY_INDEX(number, view, type, tap_step, wrap, size, step)                                     \
    {                                                                                                   \
        const offset_t place = offset_of(view, first) + tap * (offset_t)tap_step;                       \
        const integer given =                                                                           \
            (type)load_one(indices##number + indices##number##_offset * view.bytes, place, view.bytes); \
        const natural index = given < 0 ? given + wrap : given;                                         \
        is_inside &= index < size;                                                                      \
        offset += (offset_t)(index < size ? index : 0) * step;                                          \
    }

kernel void indexed_copy(UNALIASED_TENSOR(uchar, dst), UNALIASED_TENSOR(const uchar, src),
                         TENSOR(const float, weights) FOR_EACH_INDEX(INDEX_PARAMETER)) {
    const index_t first = get_global_id(0) * RUN;
    if (first >= ELEMENTS) return;
    const offset_t in_sequence = offset_of(SEQUENCE, first);
    dst += dst_offset * TABLE.bytes;
    src += src_offset * TABLE.bytes;

    float sums[RUN];
    UNROLL for (int i = 0; i < RUN; ++i)
        sums[i] = 0;
    for (int tap = 0; tap < TAPS; ++tap) {
        offset_t offset = offset_of(TABLE, first);
        bool is_inside = true;
        FOR_EACH_INDEX(APPLY_INDEX)
#if HAS_WEIGHTS
        const float weight = weights[weights_offset + offset_of(WEIGHTS, first) + tap * (offset_t)WEIGHT_STEP];
        float values[RUN];
        // An element without weight passes on no NaN.
        load_run_or(values, (global const element *)src + offset, RUN, is_inside && weight != 0, 0);
        UNROLL for (int i = 0; i < RUN; ++i)
            sums[i] += weight * values[i];
#else
        word bits[16];
        load_bits(bits, src, SCATTERS ? in_sequence : offset, TABLE.bytes, RUN);
        UNROLL for (int i = 0; i < RUN; ++i)
            bits[i] = is_inside ? bits[i] : 0;
        if (is_inside || !SCATTERS) store_bits(dst, SCATTERS ? offset : in_sequence, bits, TABLE.bytes, RUN);
#endif
    }
    if (HAS_WEIGHTS) store_run((global element *)dst + in_sequence, sums, RUN);
}
