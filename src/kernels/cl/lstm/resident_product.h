// The product in resident.cl, on tensor cores or without. A work-item has one unit and every PARTS-th chunk, and takes
// PASS slots at a time. `values` is [chunk][slot], and the partial sums are [summand][slot][unit].
#pragma once

#include "lstm/weights.h"

#define THREADS (GROUP_UNITS * PARTS)

// The pitches spread a quarter of a warp over the banks.
#define VALUES_PITCH (SEQUENCES <= 2 ? SEQUENCES : ROUND_UP(SEQUENCES - 2, 4) + 2)
#define PARTIALS_PITCH (GROUP_UNITS + TENSOR_CORES)

#if TENSOR_CORES
// A warp has 8 units and 4 parts, which mma.sync adds up. Weights and values take the same route through its
// fragments, so the order of a chunk's elements there does not matter.
#include "ptx/mma.h"

#define SUMMANDS (PARTS / 4)

INLINE int own_unit(int id) { return id / 4 % GROUP_UNITS; }
INLINE int own_part(int id) { return id / 4 / GROUP_UNITS * 4 + id % 4; }

// [gate][the lane's two slots], once for each half of a chunk so that four instructions are under way.
typedef struct {
    float low[8], high[8];
} Sums;

INLINE void multiply(Sums *sums, Block block, local const uint4 *values, int first) {
    const uint4 v = values[min(first + (int)get_local_id(0) % 32 / 4, SEQUENCES - 1)];
    UNROLL for (int g = 0; g < 4; g += 2) {
        const uint4 a = block.gate[g], b = block.gate[g + 1];
        mma_octet(sums->low + 2 * g, (Fragment)(a.x, b.x, a.y, b.y), v.x, v.y);
        mma_octet(sums->high + 2 * g, (Fragment)(a.z, b.z, a.w, b.w), v.z, v.w);
    }
}

INLINE void store_sums(local float4 *partials, const Sums *sums, int part, int first) {
    UNROLL for (int i = 0; i < 2; ++i) {
        const int n = first + part % 4 * 2 + i;
        const float *a = sums->low + i, *b = sums->high + i;
        if (n < SEQUENCES)
            partials[(part / 4 * SEQUENCES + n) * PARTIALS_PITCH] =
                (float4)(a[0] + b[0], a[2] + b[2], a[4] + b[4], a[6] + b[6]);
    }
}
#else
#define SUMMANDS PARTS

INLINE int own_unit(int id) { return id % GROUP_UNITS; }
INLINE int own_part(int id) { return id / GROUP_UNITS; }

typedef struct {
    float4 slot[PASS];
} Sums;

INLINE void multiply(Sums *sums, Block block, local const uint4 *values, int first) {
    UNROLL for (int i = 0; i < PASS; ++i) {
        float floats[CHUNK];
        floats_from_chunk(floats, values[first + i]);
        sums->slot[i] = multiply_block(sums->slot[i], block, floats);
    }
}

INLINE void store_sums(local float4 *partials, const Sums *sums, int part, int first) {
    UNROLL for (int i = 0; i < PASS; ++i)
        partials[(part * SEQUENCES + first + i) * PARTIALS_PITCH] = sums->slot[i];
}
#endif
