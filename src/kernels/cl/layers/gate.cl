// Two small matrix products on one vector for each image, with the mean that makes the vector and the scaling that
// uses the result, in one launch. Squeeze-and-excite is all four:
//
//   src --mean over pixels--> [CHANNELS] --first--> [HIDDEN] --second--> [GATES] --times `scaled`--> dst
//
// If src has one pixel, it is the vector already. Without SCALES, dst takes the gates themselves.
//
// A work-group writes TILE_GATES channels of TILE_PIXELS pixels of one image. It computes the whole mean and the whole
// first product for itself, so work-groups never wait for each other. That pays while those are small.
//
// Its work-items exchange only those vectors, and their shares of them. Where local memory is not fast, these lie in
// the work-group's own SCRATCH floats of global memory.
//
// `parameters` holds two matrices, each with its bias as a last row: [CHANNELS + 1][HIDDEN_PITCH], then
// [HIDDEN + 1][GATE_PITCH].
#include "activation.h"
#include "output.h"
#include "ptx/megakernel.h"
#include "run.h"

#pragma parameter axes SRC, SCALED, DST, SRC_STEP, SCALED_STEP, DST_STEP
#pragma parameter token INNER_ACTIVATION, ACTIVATION  // After the first product and after the second
#pragma parameter float INNER_ACTIVATION_A, INNER_ACTIVATION_B, ACTIVATION_A, ACTIVATION_B
#pragma parameter bool SCALES
#pragma parameter int CHANNELS, HIDDEN, HIDDEN_PITCH, GATES, GATE_PITCH, TILE_GATES, TILE_PIXELS, GROUP
#pragma parameter int SRC_RUN, DST_RUN, SRC_SLICES, FIRST_SLICES, SECOND_SLICES, SHARES  // See GateLayout
#pragma parameter bool AHEAD  // Whether each product's first batch of weights is fetched before the mean
#pragma parameter int BATCH, SCALE_BATCH, SCRATCH

#if SCRATCH
#define SCRATCH_PARAMETER , TENSOR(float, scratch)
#define EXCHANGED global
#define EXCHANGE() barrier(CLK_GLOBAL_MEM_FENCE)
#else
#define SCRATCH_PARAMETER
#define EXCHANGED local
#define EXCHANGE() barrier(CLK_LOCAL_MEM_FENCE)
#endif

#define PIXELS(T) ((offset_t)T##_X * T##_Y * T##_Z)
#define EVENLY_SPACED(T)                                         \
    ((T##_Y == 1 || T##_STEP_Y == (long_t)T##_X * T##_STEP_X) && \
     (T##_Z == 1 || T##_STEP_Z == (long_t)T##_X * T##_Y * T##_STEP_X))
// Of the index-th pixel of an image of tensor T.
#define PIXEL_OFFSET(T, index)                                                                                        \
    (EVENLY_SPACED(T) ? (offset_t)(index) * T##_STEP_X                                                                \
                      : (offset_t)((index) % T##_X) * T##_STEP_X + (offset_t)((index) / T##_X % T##_Y) * T##_STEP_Y + \
                            (offset_t)((index) / T##_X / T##_Y) * T##_STEP_Z)

#define WEIGHT_RUN (16 / ELEMENT_BYTES)
STATIC_ASSERT(!SCRATCH || SHARES + CHANNELS + HIDDEN + 2 + ROUND_UP(TILE_GATES, WEIGHT_RUN) <= SCRATCH,
              the_vectors_fit);

// Mesa would unroll a loop whose length it can tell, start all of its loads, and run out of registers.
#define OPAQUE_ZERO (MOBILE ? (int)get_group_id(1) : 0)

// The mean and both products multiply a vector by a matrix. A work-item takes `run` neighbouring columns of every
// `slices`-th row. A pitch of zero stands for an image of src, whose rows are its pixels, and a vector of ones.
typedef struct {
    int rows, columns, pitch, run, slices;
} Matrix;

#define IMAGE ((Matrix){PIXELS(SRC), CHANNELS, 0, SRC_RUN, SRC_SLICES})
#define FIRST ((Matrix){CHANNELS + 1, HIDDEN_PITCH, HIDDEN_PITCH, WEIGHT_RUN, FIRST_SLICES})
#define SECOND ((Matrix){HIDDEN + 1, ROUND_UP(TILE_GATES, WEIGHT_RUN), GATE_PITCH, WEIGHT_RUN, SECOND_SLICES})

// Starts the loads of BATCH of a job's rows, from `first` on.
INLINE void fetch_rows(Run *batch, global const element *elements, Matrix m, uint job, uint first) {
    global const element *column =
        elements + (offset_t)(job % (m.columns / m.run) * m.run) * (m.pitch ? 1 : SRC_STEP_C);
    UNROLL for (uint i = 0; i < BATCH; ++i) {
        const uint row = first + i * m.slices;
        batch[i] = fetch_run(column + (m.pitch ? row * m.pitch : PIXEL_OFFSET(SRC, row)), m.run,
                             i * m.slices < m.rows && row < m.rows);
    }
}

// Those of this work-item's first job.
INLINE void fetch_ahead(Run *batch, global const element *elements, Matrix m) {
    if (AHEAD) fetch_rows(batch, elements, m, get_local_id(0), get_local_id(0) / (m.columns / m.run));
}

// Leaves each slice's sums in `shares`, as [column within its run][slice][run], so that no two accesses share a bank.
// With AHEAD, a product's `batch` comes from fetch_ahead.
INLINE void multiply(EXCHANGED float *shares, EXCHANGED const float *vector, global const element *elements, Matrix m,
                     Run *batch) {
    const uint runs = m.columns / m.run, jobs = runs * m.slices;
    NO_UNROLL for (uint job = get_local_id(0); job < jobs; job += GROUP) {
#if FORCED_INLINING
        float sums[WEIGHT_RUN] = {0};
#else  // Mesa would keep an array with an initialiser in memory
        float sums[WEIGHT_RUN];
        UNROLL for (int c = 0; c < WEIGHT_RUN; ++c)
            sums[c] = 0;
#endif
        NO_UNROLL for (uint first = job / runs + OPAQUE_ZERO; first < m.rows; first += BATCH * m.slices) {
            if (!AHEAD || !m.pitch || job >= GROUP || first >= m.slices) fetch_rows(batch, elements, m, job, first);
            UNROLL for (uint i = 0; i < BATCH; ++i) {
                if (i * m.slices >= m.rows) break;
                const uint row = first + i * m.slices;
                const float factor = !m.pitch ? 1 : row < m.rows ? vector[row] : 0;
                UNROLL for (int c = 0; c < WEIGHT_RUN; ++c)
                    if (c < m.run) sums[c] += factor * run_at(batch[i], c);
            }
        }
        UNROLL for (int c = 0; c < WEIGHT_RUN; ++c)
            if (c < m.run) shares[c * jobs + job] = sums[c];
    }
}

// The column that the index-th total belongs to.
INLINE uint column_of(uint index, Matrix m) {
    return index % (m.columns / m.run) * m.run + index / (m.columns / m.run);
}

// Adds up its shares, in a fixed order.
INLINE float total_of(EXCHANGED const float *shares, uint index, Matrix m) {
    const uint runs = m.columns / m.run;
    float total = 0;
    _Pragma("unroll 16") for (int slice = OPAQUE_ZERO; slice < m.slices; ++slice) total +=
        shares[(index / runs * m.slices + slice) * runs + index % runs];
    return total;
}

#define FOR_EACH_TOTAL(index, m) for (uint index = get_local_id(0); index < (m).columns; index += GROUP)

// Multiplies this work-group's pixels, from `first_pixel` on, by its gates.
INLINE void scale(global element *dst, global const element *scaled, EXCHANGED const float *gates,
                  offset_t first_pixel) {
    const uint runs = TILE_GATES / DST_RUN;
    NO_UNROLL for (uint first = get_local_id(0); first < runs * TILE_PIXELS; first += SCALE_BATCH * GROUP) {
        Run batch[SCALE_BATCH];
        UNROLL for (int i = 0; i < 2 * SCALE_BATCH; ++i) {
            const uint job = first + i % SCALE_BATCH * GROUP, channel = job % runs * DST_RUN;
            const index_t pixel = first_pixel + job / runs;
            const bool present = job < runs * TILE_PIXELS && pixel < PIXELS(DST);
            // All the loads come before the first store, which the compiler would not let them pass.
            if (i < SCALE_BATCH) {
                batch[i] = fetch_run(scaled + PIXEL_OFFSET(SCALED, pixel) + (offset_t)channel * SCALED_STEP_C, DST_RUN,
                                     present);
            } else if (present) {
                float results[DST_RUN];
                UNROLL for (int c = 0; c < DST_RUN; ++c)
                    results[c] = run_at(batch[i - SCALE_BATCH], c) * gates[channel + c];
                store_run(dst + PIXEL_OFFSET(DST, pixel) + (offset_t)channel * DST_STEP_C, results, DST_RUN);
            }
        }
    }
}

kernel WORK_GROUP(GROUP) void gate(TENSOR(const element, src), TENSOR(const element, parameters),
                                   TENSOR(const element, scaled), TENSOR(output, dst) SCRATCH_PARAMETER) {
#if SCRATCH
    global float *shares = scratch + scratch_offset + get_group_id(0) * SCRATCH, *means = shares + SHARES,
                 *hidden = means + CHANNELS + 1, *gates = hidden + HIDDEN + 1;
#else
    local float shares[SHARES], means[CHANNELS + 1], hidden[HIDDEN + 1],
        gates[ROUND_UP(TILE_GATES, WEIGHT_RUN)] ALIGNED(16);
#endif
    const uint gate_tiles = GATES / TILE_GATES, pixel_tiles = CEIL_DIV(PIXELS(DST), TILE_PIXELS),
               tile = get_group_id(0);
    const offset_t first_gate = tile % gate_tiles * TILE_GATES, image = tile / gate_tiles / pixel_tiles;
    src = OR_SHARED(element, src, dst) + src_offset + image * SRC_STEP_N;
    scaled = OR_SHARED(element, scaled, dst) + scaled_offset + image * SCALED_STEP_N + first_gate * SCALED_STEP_C;
    dst += dst_offset + image * DST_STEP_N + first_gate * DST_STEP_C;
    parameters += parameters_offset;
    global const element *second = parameters + (CHANNELS + 1) * HIDDEN_PITCH + first_gate;

    Run pixels[BATCH], first_weights[BATCH], second_weights[BATCH];
    fetch_ahead(first_weights, parameters, FIRST);
    fetch_ahead(second_weights, second, SECOND);
    if (get_local_id(0) == 0) means[CHANNELS] = hidden[HIDDEN] = 1;
    await_inputs_together(1 << 2);  // The parameters
    multiply(shares, 0, src, IMAGE, pixels);
    EXCHANGE();
    FOR_EACH_TOTAL(i, IMAGE) means[column_of(i, IMAGE)] = total_of(shares, i, IMAGE) * (1.0f / PIXELS(SRC));
    EXCHANGE();

    multiply(shares, means, parameters, FIRST, first_weights);
    EXCHANGE();
    FOR_EACH_TOTAL(i, FIRST)
    if (column_of(i, FIRST) < HIDDEN)
        hidden[column_of(i, FIRST)] =
            INNER_ACTIVATION(total_of(shares, i, FIRST), INNER_ACTIVATION_A, INNER_ACTIVATION_B);
    EXCHANGE();

    multiply(shares, hidden, second, SECOND, second_weights);
    EXCHANGE();
    FOR_EACH_TOTAL(i, SECOND) gates[column_of(i, SECOND)] = activate(total_of(shares, i, SECOND));
    EXCHANGE();

#if SCALES
    scale(dst, scaled, gates, (offset_t)(tile / gate_tiles % pixel_tiles) * TILE_PIXELS);
#else
    for (uint i = get_local_id(0); i < TILE_GATES; i += GROUP) dst[(offset_t)i * DST_STEP_C] = to_output(gates[i]);
#endif
}
