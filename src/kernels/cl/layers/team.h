// How the work-items of a team hand each other values. Every work-item of the GROUP must take part, and is
// numbered by item_in_group.
#pragma once

#include "sub_group.h"

#pragma parameter int GROUP, TEAM
#pragma parameter token FIELD  // The unsigned type of the values

// Replaces `count` values with those of the work-item whose number differs in the bit `distance`. `shared` has room for
// those of the whole work-group.
INLINE void exchange(FIELD *values, int count, uint distance, local FIELD *shared) {
    if (can_shuffle(distance, GROUP)) {
        UNROLL for (int i = 0; i < count; ++i) {
            const FIELD high = sizeof(FIELD) == 8 ? shuffle_xor(values[i] >> 16 >> 16, distance) : 0;
            values[i] = high << 16 << 16 | shuffle_xor(values[i], distance);
        }
        return;
    }
    const uint item = item_in_group();
    UNROLL for (int i = 0; i < count; ++i)
        shared[i * GROUP + item] = values[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int i = 0; i < count; ++i)
        values[i] = shared[i * GROUP + (item ^ distance)];
    barrier(CLK_LOCAL_MEM_FENCE);
}
