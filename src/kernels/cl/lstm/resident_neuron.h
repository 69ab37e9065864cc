// What a work-item of resident.cl keeps for a *neuron*: one unit of one sequence.
#pragma once

#include "lstm/resident_product.h"
#include "lstm/sweep.h"

// The batch is dealt out to the clusters in turn, so that each gets long and short sequences.
INLINE int sequence_index(int tile, int n) { return (tile / CLUSTERS * SEQUENCES + n) * CLUSTERS + tile % CLUSTERS; }

// A step must not wait for loads. So its projected input is fetched one step ahead, into `next_gates`, and the entry of
// the schedule that says where that lies two steps ahead, into `later_start`.
typedef struct {
    Unit parameters;
    float4 gates, next_gates;
    float state, update_gate;
    int n, unit;
    Sequence sequence;  // Empty if the work-item has no such neuron
    int row, next_row, later_start;
    int filler[2];  // Mesa keeps a struct with a gap in memory
} Neuron;

// Moves the fetches on to `step`.
INLINE void fetch_ahead(Neuron *neuron, Sweep sweep, int plane, int step) {
    neuron->gates = neuron->next_gates + neuron->parameters.bias;
    neuron->row = neuron->next_row, neuron->next_row = neuron->later_start + neuron->sequence.row;
    if (step + 2 < neuron->sequence.length)
        neuron->later_start = first_row_at(sweep.schedule, time_at(plane, neuron->sequence, step + 2));
    if (within(step + 1, neuron->sequence.length))
        neuron->next_gates = gates_at(sweep, plane, neuron->next_row, min(neuron->unit, UNITS - 1));
}

INLINE void fetch_all_ahead(Neuron *neurons, Sweep sweep, int plane, int step) {
    UNROLL for (int i = 0; i < NEURONS; ++i)
        fetch_ahead(&neurons[i], sweep, plane, step);
}

INLINE int own_adder(void) { return get_local_id(0) / 8 % ADDERS; }

// Member by member; see prelude.h.
INLINE void open_neuron(Neuron *neuron, int i, Sweep sweep, global const float *table, int plane, int tile,
                        int first_unit) {
    const int id = get_local_id(0), index = id / (8 * ADDERS) * 8 + id % 8 + i * THREADS;
    const int n = index / GROUP_UNITS, unit = first_unit + index % GROUP_UNITS;
    // The units that fill up the last vector have to be posted too.
    const bool exists = n < SEQUENCES && unit < HIDDEN_VECTORS * VECTOR_SIZE && own_adder() == 0;
    const Sequence sequence = load_sequence(sweep.schedule, exists ? sequence_index(tile, n) : BATCH);
    const Unit given = load_unit(table, plane, min(unit, UNITS - 1));
    neuron->n = n, neuron->unit = unit;
    neuron->sequence.id = sequence.id, neuron->sequence.length = sequence.length, neuron->sequence.row = sequence.row;
    neuron->parameters.bias = given.bias, neuron->parameters.peephole = given.peephole,
    neuron->parameters.norm = given.norm;
    neuron->state = first_cell(sweep, plane, sequence, min(unit, UNITS - 1));
    neuron->update_gate = 0, neuron->next_gates = 0, neuron->next_row = neuron->later_start = 0;
    fetch_ahead(neuron, sweep, plane, -2);
    fetch_ahead(neuron, sweep, plane, -1);
}

// Whether the work-item takes part in add_partials. Adders do so by whole warps.
INLINE bool adds(Neuron neuron, int step) {
    return ADDERS > 1 ? get_local_id(0) / 32 * 8 < SEQUENCES * GROUP_UNITS : step < neuron.sequence.length;
}

#if PTX
INLINE float plus_lane(float value, int distance) {
    float other;
    asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(other) : "f"(value), "r"(distance));
    return value + other;
}
#endif

// Adds up the neuron's partial sums. Where ADDERS lanes share that work, the result is meant for the first of them.
INLINE float4 add_partials(local const float4 *partials, Neuron neuron, int first_unit) {
    partials += (own_adder() * SEQUENCES + min(neuron.n, SEQUENCES - 1)) * PARTIALS_PITCH + neuron.unit - first_unit;
    float4 sums = own_adder() == 0 ? neuron.gates : 0;
    // More loads in flight would push weights out of the registers.
#pragma unroll 8
    for (int i = 0; i < SUMMANDS; i += ADDERS)
        if (SUMMANDS % ADDERS == 0 || i + own_adder() < SUMMANDS) sums += partials[i * SEQUENCES * PARTIALS_PITCH];
#if PTX
    UNROLL for (int d = 8; d < 8 * ADDERS; d *= 2) {
        sums.x = plus_lane(sums.x, d);
        if (PACKED_GATES > 1) sums.y = plus_lane(sums.y, d), sums.z = plus_lane(sums.z, d);
        if (PACKED_GATES > 3) sums.w = plus_lane(sums.w, d);
    }
#endif
    return sums;
}
