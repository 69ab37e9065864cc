// A map whose one source is contiguous along one axis (B) and whose destination along another (A). A work-group turns a
// TILE_A x TILE_B tile round in local memory, so that both sides move whole cache lines. The views SRC and DST
// hold the other axes.
#include "layers/mapping.h"

#pragma parameter token SRC
#pragma parameter int SIZE_A, SIZE_B, SRC_STEP_A, DST_STEP_B, TILE_A, TILE_B, GROUP
#pragma parameter int WIDTH_A, WIDTH_B  // The elements of one store and of one load
#pragma varying int SIZE_A, SIZE_B, SRC_STEP_A, DST_STEP_B

kernel WORK_GROUP(GROUP) void transpose(UNALIASED_TENSOR(uchar, dst), UNALIASED_TENSOR(const uchar, src)) {
    local uint tile[TILE_B][TILE_A + 1];
    index_t rest = get_group_id(0);
    const offset_t first_a = take_digit(&rest, CEIL_DIV(SIZE_A, TILE_A)) * TILE_A;
    const offset_t first_b = take_digit(&rest, CEIL_DIV(SIZE_B, TILE_B)) * TILE_B;
    src += (src_offset + offset_of(SRC, rest) + first_a * SRC_STEP_A + first_b) * SRC.bytes;
    dst += (dst_offset + offset_of(DST, rest) + first_b * DST_STEP_B + first_a) * DST.bytes;
    const int size_a = MIN(SIZE_A - first_a, TILE_A), size_b = MIN(SIZE_B - first_b, TILE_B);

    uint bits[16];
    UNROLL for (int pass = 0; pass < TILE_A * TILE_B / GROUP / WIDTH_B; ++pass) {
        const uint place = (pass * GROUP + get_local_id(0)) * WIDTH_B;
        const int a = place / TILE_B, b = place % TILE_B;
        // Past the edge, any element will do: it is never stored.
        load_bits(bits, src, a < size_a && b < size_b ? (offset_t)a * SRC_STEP_A + b : 0, SRC.bytes, WIDTH_B);
        UNROLL for (int i = 0; i < WIDTH_B; ++i)
            tile[b + i][a] = bits[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int pass = 0; pass < TILE_A * TILE_B / GROUP / WIDTH_A; ++pass) {
        const uint place = (pass * GROUP + get_local_id(0)) * WIDTH_A;
        const int a = place % TILE_A, b = place / TILE_A;
        UNROLL for (int i = 0; i < WIDTH_A; ++i) {
            const word element_bits = tile[b][a + i];
            bits[i] = result_bits(&element_bits);
        }
        if (a < size_a && b < size_b) store_bits(dst, (offset_t)b * DST_STEP_B + a, bits, DST.bytes, WIDTH_A);
    }
}
