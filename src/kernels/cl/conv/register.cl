// Convolution in register tiles, with no local memory and no barrier: for mobile GPUs, CPUs and small groups.
//
// A work-item computes M0 consecutive pixels for N0 filters. For each tap it finds its pixels' inputs once, and then
// only steps pointers, K0 channels at a time. Packed weights are [column][tap][channel][N0].
#include "conv/addressing.h"
#include "conv/epilogue.h"

#define FILTER_TILES CEIL_DIV(FILTERS, N0)

#if WEIGHTS == WEIGHTS_IMAGE
#define IMAGE_PARAMETER , read_only image2d_t image
#define IMAGE_ARGUMENT , image
INLINE int2 texel_at(uint index) { return (int2)(index % IMAGE_WIDTH, index / IMAGE_WIDTH); }
#else
#define IMAGE_PARAMETER
#define IMAGE_ARGUMENT
#endif

// A CPU's compiler makes SIMD code only of vector types.
INLINE void add_scaled(float *sums, const float *filters, float value) {
#if SIMD
    UNROLL for (int f = 0; f < N0; f += 16)
        vstore16(vload16(0, sums + f) + vload16(0, filters + f) * value, 0, sums + f);
#else
    UNROLL for (int f = 0; f < N0; ++f)
        sums[f] += filters[f] * value;
#endif
}

// The N0 weights of term k.
INLINE void load_filters(float *filters, global const element *weights, int column, uint k IMAGE_PARAMETER) {
    const size_t first = ((size_t)column * DEPTH + k) * N0;
#if WEIGHTS == WEIGHTS_IMAGE
    const sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    UNROLL for (int f = 0; f < N0; f += 4) {
        const float4 texel = read_imagef(image, exact, texel_at((first + f) / 4));
        filters[f] = texel.x, filters[f + 1] = texel.y, filters[f + 2] = texel.z, filters[f + 3] = texel.w;
    }
#elif WEIGHTS == WEIGHTS_PACKED
    UNROLL for (int f = 0; f < N0; f += PACKED_RUN)
        load_run(filters + f, weights + first + f, PACKED_RUN);
#else
    UNROLL for (int f = 0; f < N0; ++f)
        filters[f] =
            weight_at(weights, column / FILTER_TILES, column % FILTER_TILES * N0 + f, folded_tap(k), k % CHANNELS);
#endif
}

// Adds `count` terms from k on, which is channel `channel` of the tap that `inputs` point at. A null one is padding.
INLINE void add_terms(float sums[M0][N0], global const element **inputs, int channel, int count,
                      global const element *weights, int column, uint k IMAGE_PARAMETER) {
    float values[M0][K0];
    UNROLL for (int m = 0; m < M0; ++m) {
        UNROLL for (int i = 0; i < K0; i += INPUT_RUN)
            load_run_or(&values[m][i], inputs[m] + (offset_t)(channel + i) * CHANNEL_STEP, INPUT_RUN,
                        i < count && inputs[m], 0);
    }
    UNROLL for (int i = 0; i < K0; ++i) {
        if (i >= count) break;
        float filters[N0];
        load_filters(filters, weights, column, k + i IMAGE_ARGUMENT);
        UNROLL for (int m = 0; m < M0; ++m)
            add_scaled(sums[m], filters, values[m][i]);
    }
}

kernel void convolve(LAUNCH_PARAMETERS IMAGE_PARAMETER) {
    const Launch launch = LAUNCH;
    offset_t tile;
    int column;
    if (!claim_item(&launch, &tile, &column)) return;
    const int group = column / FILTER_TILES, first_filter = column % FILTER_TILES * N0;

    Origin origins[M0];
    float sums[M0][N0];
    UNROLL for (int m = 0; m < M0; ++m) {
        origins[m] = nth_origin(tile * M0 + m, group, launch.first_row);
        UNROLL for (int f = 0; f < N0; ++f)
            sums[m][f] = initial_sum(&launch, group, first_filter + f);
    }

    NO_UNROLL for (uint k = 0; k < DEPTH; k += CHANNELS) {
        const Term term = term_at(k);
        global const element *inputs[M0];
        UNROLL for (int m = 0; m < M0; ++m) {
            offset_t offset;
            inputs[m] = reach(origins[m], term, launch.table, &offset) ? launch.src + offset : 0;
        }
        const int whole = CHANNELS / K0 * K0;
        for (int c = 0; c < whole; c += K0)
            add_terms(sums, inputs, c, K0, launch.weights, column, k + c IMAGE_ARGUMENT);
        add_terms(sums, inputs, whole, CHANNELS - whole, launch.weights, column, k + whole IMAGE_ARGUMENT);
    }

    FOR_EACH_PASS (pass) {
        UNROLL for (int m = 0; m < M0; ++m) {
            const Outputs place = {nth_output_offset(&launch, tile * M0 + m), group * FILTERS + first_filter,
                                   (group + 1) * FILTERS, N0};
            finish_sums(&launch, pass, place, sums[m]);
        }
    }
}

#if WEIGHTS == WEIGHTS_IMAGE
kernel void pack_weights(TENSOR(const element, weights), write_only image2d_t packed) {
#else
kernel void pack_weights(TENSOR(const element, weights), TENSOR(element, packed)) {
#endif
    const size_t first = get_global_id(0) * PACKED_RUN, column = first / N0 / DEPTH;
    const uint k = first / N0 % DEPTH, first_filter = column % FILTER_TILES * N0 + first % N0;
    if (column >= COLUMNS) return;
    float v[8];
    UNROLL for (int i = 0; i < PACKED_RUN; ++i)
        v[i] =
            weight_at(weights + weights_offset, column / FILTER_TILES, first_filter + i, folded_tap(k), k % CHANNELS);
#if WEIGHTS == WEIGHTS_IMAGE
    write_imagef(packed, texel_at(first / 4), (float4)(v[0], v[1], v[2], v[3]));
#else
    store_run(packed + first, v, PACKED_RUN);
#endif
}
