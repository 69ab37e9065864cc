// Tries what NVIDIA's driver does not document. One work-group fills LOCAL_BYTES of local memory with ones and
// multiplies the far end of it on the tensor cores. Each work-item that gets the right sum counts itself.
#define ELEMENT_BYTES 2
#define OPERAND_BYTES 2
#define WGMMA_N 16
#define CELLS (LOCAL_BYTES / 16)

#include "ptx/mma.h"
#if TENSOR_CORES == 2
#include "ptx/mbarrier.h"
#include "ptx/wgmma.h"
#endif

kernel WORK_GROUP(128) void probe(global int *passed) {
    local uint4 cells[CELLS] ALIGNED(128);
    for (int i = get_local_id(0); i < CELLS; i += 128) cells[i] = halves_from_floats(1, 1);
    const Operand ones = {address_of_cell(cells + CELLS - 128), 64, 8};
    float sums[8] = {0};
#if TENSOR_CORES == 2
    fence_async_proxy();
    barrier(CLK_LOCAL_MEM_FENCE);
    wgmma_pin(sums);
    wgmma_begin();
    wgmma(sums, ones, ones);
    wgmma_commit();
    wgmma_wait(0);
    wgmma_pin(sums);
#else
    barrier(CLK_LOCAL_MEM_FENCE);
    mma(sums, load_fragment(ones), load_fragment(ones));
#endif
    if (sums[0] == 16 && sums[7] == 16) atomic_inc(passed);
}
