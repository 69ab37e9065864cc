// What one unit does with the sums of its four gates. A float4 holds them in PyTorch's order: input, forget, candidate,
// output. Expects LstmShape::defines.
#pragma once

#include "activation.h"
#include "element.h"

// The parameters that are not matrices lie in one table of floats for each plane, in rows of UNITS.
typedef struct {
    float4 bias, peephole, norm;
} Unit;

typedef struct {
    float input, forget, output, cell, hidden;
} Update;

// One unit's values in four rows of UNITS.
INLINE float4 load_gates(global const float *from) {
    return (float4)(from[0], from[UNITS], from[2 * UNITS], from[3 * UNITS]);
}

INLINE Unit load_unit(global const float *vectors, int plane, int unit) {
    vectors += plane * PLANE_VECTORS + unit;
    global const float *peephole = vectors + PEEPHOLE_ROW * UNITS;
    const Unit result = {load_gates(vectors + BIAS_ROW * UNITS) + load_gates(vectors + SECOND_BIAS_ROW * UNITS),
                         (float4)(peephole[0], peephole[UNITS], 0, peephole[2 * UNITS]),
                         load_gates(vectors + NORM_ROW * UNITS)};
    return result;
}

#if PTX
// Every step waits for two of these in a row, so they go straight to the special-function unit, which is good to two
// units in the last place.
INLINE float reciprocal_of_one_plus_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0; add.f32 %0, %0, 0f3F800000; rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

INLINE float sigmoid(float x) { return reciprocal_of_one_plus_exp2(-M_LOG2E_F * x); }

INLINE float squash(float x) {
    if (!PLAIN_TANH) return activate(x);
    // Near zero the subtraction cancels, and the series takes over.
    const float far = 1 - 2 * reciprocal_of_one_plus_exp2(2 * M_LOG2E_F * x);
    const float near = x + x * (x * x) * (x * x * (2.0f / 15) - 1.0f / 3);
    return fabs(x) < 0.125f ? near : far;
}
#else
INLINE float sigmoid(float x) { return activation_logistic(x, 0, 0); }
INLINE float squash(float x) { return activate(x); }
#endif

INLINE float gate(float x) {
    return PLAIN_GATES ? sigmoid(x) : GATE_ACTIVATION(x, GATE_ACTIVATION_A, GATE_ACTIVATION_B);
}

// A limit of zero means none.
INLINE float clip(float x, float limit) { return limit > 0 ? at_most(at_least(x, -limit), limit) : x; }

// The input and forget gates peep at the old cell state, and the output gate at the new one.
INLINE float4 peep_at_old(float4 sums, Unit unit, float cell) {
    if (PEEPHOLES) sums.xy += unit.peephole.xy * cell;
    return sums;
}

INLINE float peep_at_new(float4 sums, Unit unit, float cell) {
    return PEEPHOLES ? sums.w + unit.peephole.w * cell : sums.w;
}

// The first half of a step: the new cell state.
INLINE Update remember(float4 sums, float cell) {
    Update update = {0, gate(sums.y), 0, 0, 0};
    update.input = COUPLED ? 1 - update.forget : gate(sums.x);
    update.cell = clip(update.forget * cell + update.input * squash(sums.z), CELL_CLIP);
    return update;
}

// The second half: what the unit shows of it.
INLINE Update reveal(Update update, float output_sum) {
    update.output = gate(output_sum);
    update.hidden = update.output * squash(update.cell);
    return update;
}

// A whole step without layer normalisation. The sums include the bias.
INLINE Update advance(float4 sums, Unit unit, float cell) {
    const Update update = remember(peep_at_old(sums, unit, cell), cell);
    return reveal(update, peep_at_new(sums, unit, update.cell));
}
