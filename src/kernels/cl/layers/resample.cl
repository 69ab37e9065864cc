// Padding and resizing. Along each axis, output x lies at position (x * scale + shift) / divisor of the source: exact
// fractions, so no size is too large for a nearest neighbour to be right. BORDER says what lies outside the source.
// A work-item makes RUN neighbouring outputs. Each ROW of them shares all coordinates but the first, and each WIDTH
// comes from one access.
#include "layers/view.h"

#pragma parameter token DST, AXES  // A view, and the initialiser of an Axis for each of RANK
#pragma parameter token position_t
#pragma parameter int RANK, ELEMENTS, RUN, ROW, WIDTH, BORDER
#pragma parameter int CORNERS  // The inputs that one output is made of
#pragma parameter float FILL
#pragma varying int ELEMENTS
#pragma parameter bool REQUANTIZES
#pragma parameter float GAIN, SHIFT  // If so, these turn the source's elements into the destination's

// In the order of Border.
enum { CONSTANT, REPLICATE, REFLECT, SYMMETRIC, WRAP };

typedef struct {
    int inputs, begin, outputs;
    offset_t step;
    position_t scale, shift, divisor;
    // For an interpolated axis, the bit of a corner's number that picks the upper neighbour; else zero.
    int corner_bit;
} Axis;

INLINE int inside(int x, int size) {
    if (BORDER == CONSTANT) return within(x, size) ? x : 0;
    if (BORDER == REPLICATE) return clamp(x, 0, size - 1);
    if (BORDER == WRAP) return (x % size + size) % size;
    const int repeats_edge = BORDER == SYMMETRIC;
    return x < 0 ? -x - repeats_edge : x < size ? x : 2 * (size - 1) + repeats_edge - x;
}

// An output lies between two inputs along each interpolated axis, and so within a box of CORNERS inputs. This reads one
// of them, for the output `along` places past output `row`, and returns its weight.
INLINE float read_corner(float *values, global const element *src, index_t row, int along, int corner) {
    const Axis axes[RANK] = AXES;
    float weight = 1;
    bool present = true;
    offset_t offset = 0;
    UNROLL for (int d = 0; d < RANK; ++d) {
        const Axis a = axes[d];
        const int digit = d == RANK - 1 ? row : take_digit(&row, a.outputs);
        // Where each row moves a whole number of inputs on, its weights are constants and it can share its loads.
        const int whole_rows = d == 0 && ROW * a.scale % a.divisor == 0 ? digit : 0;
        const int out = a.begin + digit - whole_rows + (d == 0 ? along : 0);
        // A fractional position is above -1, so one more than it rounds down as it should.
        const position_t position = out * a.scale + a.shift + a.divisor;
        const float fraction = position % a.divisor * (1.0f / a.divisor);
        const int upper = (corner & a.corner_bit) != 0,
                  x = (int)((uint)whole_rows / ROW) * (ROW * a.scale / a.divisor) + position / a.divisor - 1 + upper;
        const bool may_leave =
            a.corner_bit || a.shift < 0 || ((a.begin + a.outputs - 1) * a.scale + a.shift) / a.divisor >= a.inputs;
        if (a.corner_bit) weight *= upper ? fraction : 1 - fraction;
        if (may_leave && BORDER == CONSTANT) present &= within(x, a.inputs);
        offset += (may_leave ? inside(x, a.inputs) : x) * a.step;
    }
    load_run(values, src + offset, WIDTH);
    UNROLL for (int i = 0; i < WIDTH; ++i)
        values[i] = present ? values[i] : FILL;
    return weight;
}

kernel void resample(UNALIASED_TENSOR(element, dst), UNALIASED_TENSOR(const element, src)) {
    const index_t first = get_global_id(0) * RUN;
    if (first >= ELEMENTS) return;
    float results[RUN];
    UNROLL for (int i = 0; i < RUN; i += WIDTH) {
        UNROLL for (int corner = 0; corner < CORNERS; ++corner) {
            float values[WIDTH];
            const float weight = read_corner(values, src + src_offset, first + i / ROW * ROW, i % ROW, corner);
            // An output that lies right on an input takes no NaN from the next one.
            UNROLL for (int j = 0; j < WIDTH; ++j)
                results[i + j] = corner == 0   ? weight * values[j]
                                 : weight == 0 ? results[i + j]
                                               : results[i + j] + weight * values[j];
        }
    }
    UNROLL for (int i = 0; i < RUN; ++i)
        if (REQUANTIZES) results[i] = results[i] * GAIN + SHIFT;
    store_run(dst + dst_offset + offset_of(DST, first), results, RUN);
}
