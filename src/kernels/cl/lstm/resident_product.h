// The product in resident.cl, on tensor cores or without. A work-item has one unit and every PARTS-th vector, and takes
// PASS sequences at a time. `values` is [vector][sequence], and the partial sums are [summand][sequence][unit].
#pragma once

#include "lstm/resident_tiling.h"
#include "lstm/weights.h"

#if TENSOR_CORES
// A warp has 8 units and 4 parts, which mma.sync adds up. Weights and values take the same route through its
// fragments, so the order of a vector's elements there does not matter.
#include "lstm/resident_mma.h"

INLINE int own_unit(int id) { return id / 4 % GROUP_UNITS; }
INLINE int own_part(int id) { return id / 4 / GROUP_UNITS * 4 + id % 4; }

// [gate][the lane's two sequences], once for each half of a vector so that four instructions are under way.
typedef struct {
    float low[8], high[8];
} Sums;

INLINE void clear_sums(Sums *sums) {
    UNROLL for (int i = 0; i < 8; ++i)
        sums->low[i] = sums->high[i] = 0;
}

ALWAYS_INLINE void multiply(Sums *sums, Block block, local const uint4 *values, int first, local uint4 *lanes) {
    const uint4 v = values[min(first + (int)get_local_id(0) % 32 / 4, SEQUENCES - 1)];
    UNROLL for (int g = 0; g < PACKED_GATES; g += 2) {
        const uint4 a = block.gate[g], b = block.gate[g + 1];
        // An instruction takes two gates. An odd one has its own second half for a partner, where zeros would take
        // registers, and each instruction's other eight rows are junk.
        const bool is_odd = g + 1 == PACKED_GATES;
        mma_of_registers(sums->low + 2 * g, is_odd ? a.xzyw : (uint4)(a.x, b.x, a.y, b.y), v.x, v.y, lanes);
        mma_of_registers(sums->high + 2 * g, is_odd ? a.xzyw : (uint4)(a.z, b.z, a.w, b.w), v.z, v.w, lanes);
    }
}

// For the lane's i-th sequence.
INLINE float gate_sum(const Sums *sums, int g, int i) {
    if (g >= PACKED_GATES) return 0;
    const bool is_odd = g % 2 == 0 && g + 1 == PACKED_GATES;
    return sums->low[2 * g + i] + sums->high[2 * (g + is_odd) + i];
}

INLINE void store_sums(local float4 *partials, const Sums *sums, int part, int first) {
    UNROLL for (int i = 0; i < 2; ++i) {
        const int n = first + part % 4 * 2 + i;
        if (n < SEQUENCES)
            partials[(part / 4 * SEQUENCES + n) * PARTIALS_PITCH] =
                (float4)(gate_sum(sums, 0, i), gate_sum(sums, 1, i), gate_sum(sums, 2, i), gate_sum(sums, 3, i));
    }
}
#else
INLINE int own_unit(int id) { return id % GROUP_UNITS; }
INLINE int own_part(int id) { return id / GROUP_UNITS; }

typedef struct {
    float4 sequence[PASS];
} Sums;

INLINE void clear_sums(Sums *sums) {
    UNROLL for (int i = 0; i < PASS; ++i)
        sums->sequence[i] = 0;
}

INLINE void multiply(Sums *sums, Block block, local const uint4 *values, int first, local uint4 *lanes) {
    UNROLL for (int i = 0; i < PASS; ++i) {
        float floats[VECTOR_SIZE];
        floats_from_vector(floats, values[first + i]);
        sums->sequence[i] = multiply_block(sums->sequence[i], block, floats);
    }
}

INLINE void store_sums(local float4 *partials, const Sums *sums, int part, int first) {
    UNROLL for (int i = 0; i < PASS; ++i)
        partials[(part * SEQUENCES + first + i) * PARTIALS_PITCH] = sums->sequence[i];
}
#endif
