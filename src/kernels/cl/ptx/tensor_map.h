// Hopper's tensor copy engine, which fetches a box of a five-dimensional tensor, fills what lies outside the tensor
// with zeros, and swizzles the rows as wgmma reads them. It works from a description in global memory, the tensor map,
// which a kernel can write for itself.
#pragma once

#include "ptx/mbarrier.h"
#include "ptx/operands.h"

// Starts as zeros.
typedef struct {
    uint4 opaque[8];
    ulong address;  // Of the tensor that it describes
#ifdef RUN_TIME_SIZES
    ulong sizes[5], byte_steps[5];  // Its too, since a layer's maps serve all its sizes
#endif
} ALIGNED(128) TensorMap;

typedef struct {
    uint size, box, box_stride;  // In elements. A box takes every box_stride-th of `box` elements.
    ulong byte_step;             // A multiple of 16; unused for the first dimension, which is dense
} MapAxis;

#define BYTE_STEP(step) MAX(16, (ulong)(step) * ELEMENT_BYTES)

// What a map says. The boxes are constants.
typedef struct {
    global const element *address;
    MapAxis axes[5];
    bool streamed;  // Whether it is read only once, and so should be the first to leave the cache
} MappedTensor;

#if PTX
#define REPLACE(field, bits) "//sm_90a tensormap.replace.tile." field ".global.b1024.b" #bits " [%0], "

#define DESCRIBE_AXIS(map, index, axis)                                                   \
    asm volatile(REPLACE("global_dim", 32) #index ", %1;\n" REPLACE("box_dim", 32) #index \
                 ", %2;\n" REPLACE("element_stride", 32) #index ", %3;" ::"l"(map),       \
                 "r"(axis.size), "r"(axis.box), "r"(axis.box_stride)                      \
                 : "memory")

#define DESCRIBE_STEP(map, index, axis) \
    asm volatile(REPLACE("global_stride", 64) #index ", %1;" ::"l"(map), "l"(axis.byte_step) : "memory")

// A row of the box lies along the first dimension. It is swizzled if it has 32, 64 or 128 bytes.
INLINE void describe_tensor(global TensorMap *map, const MappedTensor *tensor) {
    global const void *address = tensor->address;
    const MapAxis *axes = tensor->axes;
    const int row_bytes = axes[0].box * ELEMENT_BYTES;
    asm volatile(REPLACE("global_address", 64) "%1;\n" REPLACE("rank", 32) "4;" ::"l"(map), "l"(address) : "memory");
    asm volatile(REPLACE("elemtype", 32) "%1;" ::"l"(map), "n"(ELEMENT_BYTES == 1   ? 0
                                                               : ELEMENT_BYTES == 2 ? 6
                                                                                    : 7)
                 : "memory");
    if (row_bytes == 32) asm volatile(REPLACE("swizzle_mode", 32) "1;" ::"l"(map) : "memory");
    if (row_bytes == 64) asm volatile(REPLACE("swizzle_mode", 32) "2;" ::"l"(map) : "memory");
    if (row_bytes == 128) asm volatile(REPLACE("swizzle_mode", 32) "3;" ::"l"(map) : "memory");
    DESCRIBE_AXIS(map, 0, axes[0]);
    DESCRIBE_AXIS(map, 1, axes[1]);
    DESCRIBE_AXIS(map, 2, axes[2]);
    DESCRIBE_AXIS(map, 3, axes[3]);
    DESCRIBE_AXIS(map, 4, axes[4]);
    DESCRIBE_STEP(map, 0, axes[1]);
    DESCRIBE_STEP(map, 1, axes[2]);
    DESCRIBE_STEP(map, 2, axes[3]);
    DESCRIBE_STEP(map, 3, axes[4]);
    map->address = (ulong)address;
    asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
}

// Comes between writing a map, in this launch or an earlier one, and using it.
INLINE void acquire_map(global const TensorMap *map) {
    asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
}

// The address of the tensor that a map describes. It also readies the map for use.
INLINE ulong open_map(global const TensorMap *map) {
    const ulong address = map->address;
    acquire_map(map);
    asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
    return address;
}

// Only a kernel can know a buffer's address. So each work-group keeps its own maps between launches, and writes one
// again whenever its tensor has moved from where open_map found it.
INLINE void update_map(global TensorMap *map, ulong address, const MappedTensor *tensor) {
#ifdef RUN_TIME_SIZES
    UNROLL for (int d = 0; d < 5; ++d) {
        const MapAxis axis = tensor->axes[d];
        if ((map->sizes[d] != axis.size) | (map->byte_steps[d] != axis.byte_step)) address = 0;
    }
    UNROLL for (int d = 0; d < 5; ++d)
        if (!address) map->sizes[d] = tensor->axes[d].size, map->byte_steps[d] = tensor->axes[d].byte_step;
#endif
    if (address == (ulong)tensor->address) return;
    describe_tensor(map, tensor);
    acquire_map(map);
}
#else
INLINE ulong open_map(global const TensorMap *map) { return 0; }
INLINE void update_map(global TensorMap *map, ulong address, const MappedTensor *tensor) {}
#endif

// Starts to copy the box whose first element is at `first` and `rest`. `to` is aligned to eight rows.
// The barrier's phase lasts until it has landed. Call it before the work-item's own arrival.
INLINE void copy_box(local uint4 *to, global const TensorMap *map, const MappedTensor *tensor, int first, int4 rest,
                     local mbarrier *b) {
    uint elements = 1;
    UNROLL for (int d = 0; d < 5; ++d)
        elements *= CEIL_DIV(tensor->axes[d].box, tensor->axes[d].box_stride);
#if PTX
    mbarrier_expect_bytes(b, elements * ELEMENT_BYTES);
#define COPY_BOX(before, hint, policy)                                                                            \
    asm volatile(before "cp.async.bulk.tensor.5d.shared::cluster.global.tile.mbarrier::complete_tx::bytes" hint   \
                        " [%0], [%1, {%2, %3, %4, %5, %6}], [%7]" policy ::"r"(shared_address(to)),               \
                 "l"(map), "r"(first), "r"(rest.x), "r"(rest.y), "r"(rest.z), "r"(rest.w), "r"(shared_address(b)) \
                 : "memory")
    if (tensor->streamed)
        COPY_BOX("{.reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy;\n", ".L2::cache_hint",
                 ", policy;}");
    else
        COPY_BOX("", "", ";");
#else
    const int corner[5] = {first, rest.x, rest.y, rest.z, rest.w}, per_vector = 16 / ELEMENT_BYTES;
    NO_UNROLL for (uint i = 0; i < elements; ++i) {
        global const element *from = tensor->address;
        bool real = true;
        uint number = i;
        UNROLL for (int d = 0; d < 5; ++d) {
            const MapAxis axis = tensor->axes[d];
            const uint count = CEIL_DIV(axis.box, axis.box_stride);
            const int at = corner[d] + number % count * axis.box_stride;
            number /= count;
            real &= within(at, axis.size);
            from += at * (ptrdiff_t)(d > 0 ? axis.byte_step / ELEMENT_BYTES : 1);
        }
        local uint4 *vector = to + i / per_vector;
        ((local element *)(vector + swizzle_shift(vector, tensor->axes[0].box / per_vector)))[i % per_vector] =
            real ? *from : 0;
    }
#endif
}
