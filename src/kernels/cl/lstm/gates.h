// The cells: what one unit does with the sums of its gates. A float4 holds those in PyTorch's order.
//
//                     x       y        z                         w
//   LSTM              input   forget   candidate                 output
//   GRU               reset   update   candidate, from the state candidate, from the input
//   GRU_RESET_FIRST   reset   update   candidate
//   RNN               the sum
//
// Each unit carries one float from step to step, `cell`: an LSTM's cell state, or a GRU's output before it is rounded.
#pragma once

#include "activation.h"
#include "element.h"
#include "lstm/shape.h"

#pragma parameter token GATE_ACTIVATION, STATE_ACTIVATION
#pragma parameter float GATE_ACTIVATION_A, GATE_ACTIVATION_B, STATE_ACTIVATION_A, STATE_ACTIVATION_B
#pragma parameter float SUM_CLIP, CELL_CLIP, PROJECTION_CLIP  // Limits on the magnitude; zero for none
#pragma parameter bool COUPLED                                // The input gate is one minus the forget gate
#pragma parameter bool COUPLED_FORGET                         // The other way round

// The parameters that are not matrices lie in one table of floats for each plane, in rows of UNITS.
#pragma parameter int PLANE_TABLE, BIAS_ROW, SECOND_BIAS_ROW, PEEPHOLE_ROW, NORM_ROW, PROJECTION_BIAS_ROW

typedef struct {
    float4 bias, peephole, norm;
} Unit;

// A GRU's update gate is in `forget`.
typedef struct {
    float input, forget, output, cell, hidden;
} Update;

// One unit's values in GATES rows of UNITS.
INLINE float4 load_gates(global const float *from) {
    if (GATES == 1) return (float4)(from[0], 0, 0, 0);
    return (float4)(from[0], from[UNITS], from[2 * UNITS], GATES > 3 ? from[3 * UNITS] : 0);
}

// The same for what comes from the input, which a GRU's reset gate does not scale.
INLINE float4 load_input_gates(global const float *from) {
    const float4 gates = load_gates(from);
    return CELL == GRU ? gates.xywz : gates;
}

INLINE Unit load_unit(global const float *table, int plane, int unit) {
    table += plane * PLANE_TABLE + unit;
    global const float *peephole = table + PEEPHOLE_ROW * UNITS;
    const Unit result = {load_input_gates(table + BIAS_ROW * UNITS) + load_gates(table + SECOND_BIAS_ROW * UNITS),
                         (float4)(peephole[0], peephole[UNITS], 0, peephole[2 * UNITS]),
                         load_gates(table + NORM_ROW * UNITS)};
    return result;
}

// The host names this in place of tanh without parameters. Every step waits for it, and the library's is slow.
#if PTX
INLINE float quick_tanh(float x, float a, float b) {
    // Near zero the subtraction cancels, and the series takes over.
    const float far = 1 - 2 * logistic(x, -2);
    const float near = x + x * (x * x) * (x * x * (2.0f / 15) - 1.0f / 3);
    return fabs(x) < 0.125f ? near : far;
}
#else
#define quick_tanh activation_tanh
#endif

INLINE float clip(float x, float limit) { return limit > 0 ? at_most(at_least(x, -limit), limit) : x; }
INLINE float gate(float sum) { return GATE_ACTIVATION(clip(sum, SUM_CLIP), GATE_ACTIVATION_A, GATE_ACTIVATION_B); }
INLINE float candidate(float sum) { return activate(clip(sum, SUM_CLIP)); }

// An LSTM's input and forget gates peep at the old cell state, and the output gate at the new one.
INLINE float4 peep_at_old(float4 sums, Unit unit, float cell) {
    if (PEEPHOLES) sums.xy += unit.peephole.xy * cell;
    return sums;
}

INLINE float peep_at_new(float4 sums, Unit unit, float cell) {
    return PEEPHOLES ? sums.w + unit.peephole.w * cell : sums.w;
}

// The first half of an LSTM's step: the new cell state.
INLINE Update remember(float4 sums, float cell) {
    Update update = {gate(sums.x), gate(sums.y), 0, 0, 0};
    if (COUPLED) update.input = 1 - update.forget;
    if (COUPLED_FORGET) update.forget = 1 - update.input;
    update.cell = clip(update.forget * cell + update.input * candidate(sums.z), CELL_CLIP);
    return update;
}

// The second half: what the unit shows of it.
INLINE Update reveal(Update update, float output_sum) {
    update.output = gate(output_sum);
    update.hidden = update.output * STATE_ACTIVATION(update.cell, STATE_ACTIVATION_A, STATE_ACTIVATION_B);
    return update;
}

// One phase of a step, without layer normalisation. The sums include the bias.
//
// Only GRU_RESET_FIRST has two. Its first gives the reset state in `hidden`, for the second's product, and the update
// gate, which the caller hands back as `update_gate`.
INLINE Update advance(float4 sums, Unit unit, float cell, int phase, float update_gate) {
    if (CELL == LSTM) {
        const Update update = remember(peep_at_old(sums, unit, cell), cell);
        return reveal(update, peep_at_new(sums, unit, update.cell));
    }
    Update update = {0, phase > 0 ? update_gate : gate(sums.y), 0, cell, 0};
    if (CELL == RNN) {
        update.hidden = candidate(sums.x);
    } else if (phase < PHASES - 1) {
        update.hidden = gate(sums.x) * cell;
    } else {
        const float fresh = candidate(CELL == GRU ? sums.w + gate(sums.x) * sums.z : sums.z);
        update.hidden = update.cell = (1 - update.forget) * fresh + update.forget * cell;
    }
    return update;
}
