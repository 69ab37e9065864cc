// Tries what NVIDIA's driver does not document, with one work-group that uses the far end of LOCAL_BYTES of local
// memory. Each work-item that gets the right sums counts itself in scratch[0].
#pragma parameter int ABILITY, LOCAL_BYTES

#define offset_t int
#define index_t uint
#define ELEMENT f16
#define ELEMENT_BYTES 2
#define OPERAND_BYTES 2
#define VECTORS (LOCAL_BYTES / 16 - 128)

// The values of ABILITY.
#define PROBE_MMA 0
#define PROBE_WGMMA 1
#define PROBE_TENSOR_MAPS 2

#if ABILITY != PROBE_MMA
#define WGMMA_N 16
#include "ptx/tensor_map.h"
#include "ptx/wgmma.h"

// Fills a box with 8 rows of zeros and then 64 rows that hold their number. A row has four swizzled vectors.
INLINE void fill_box(local uint4 *box, local mbarrier *landed, global uint *scratch) {
    const uint id = get_local_id(0), row = id / 2;
    const uint4 numbers = pack_pair(row, row);
#if ABILITY == PROBE_TENSOR_MAPS
    global TensorMap *map = (global TensorMap *)(scratch + 64);
    global uint4 *rows = (global uint4 *)(scratch + 128);
    rows[row * 4 + id % 2] = numbers;
    asm volatile("membar.gl; fence.proxy.async;" ::: "memory");
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (id == 0) {
        const MappedTensor tensor = {(global element *)rows,
                                     {{32, 32, 1, 0}, {64, 72, 1, 64}, {1, 1, 1, 16}, {1, 1, 1, 16}, {1, 1, 1, 16}}};
        update_map(map, open_map(map), &tensor);
        copy_box(box, map, &tensor, 0, (int4)(-8, 0, 0, 0), landed);
    }
#else
    if (id < 32) box[id] = 0;
    box[(8 + row) * 4 + (id % 2 ^ row / 2 % 4)] = numbers;
    fence_async_proxy();
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    if (id == 0) mbarrier_arrive(landed);
    mbarrier_wait(landed, 0);
}

// Multiplies the box by itself, starting at an odd row.
kernel WORK_GROUP(128) void probe(global uint *scratch) {
    local uint4 vectors[VECTORS] ALIGNED(1024);
    local mbarrier landed;
    local uint4 *box = vectors + VECTORS - 320;
    const uint id = get_local_id(0);
    if (id == 0) mbarrier_init(&landed, 1);
    fill_box(box, &landed, scratch);

    const Operand from_fifth = {address_of_vector(box + 5 * 4), 1, 4, 32};
    float sums[8] = {0};
    wgmma_pin(sums);
    wgmma_begin();
    wgmma(sums, from_fifth, from_fifth);
    wgmma_commit();
    wgmma_wait(0);
    wgmma_pin(sums);
    const int a_row = id / 32 * 16 + id % 32 / 4, b_row = id % 4 * 2 + 8;
    if (sums[4] == 16 * max(a_row - 3, 0) * (b_row - 3)) atomic_inc(scratch);
}
#else
#include "ptx/mma.h"

// Squares a matrix of ones.
kernel WORK_GROUP(128) void probe(global uint *scratch) {
    local uint4 vectors[VECTORS];
    for (int i = get_local_id(0); i < VECTORS; i += 128) vectors[i] = pack_pair(1, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    const Fragment ones = load_fragment((Operand){address_of_vector(vectors + VECTORS - 32), 16, 1, 8});
    float sums[8] = {0};
    mma(sums, ones, ones);
    if (sums[0] == 16 && sums[7] == 16) atomic_inc(scratch);
}
#endif
