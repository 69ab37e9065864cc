// A whole sweep in one launch, with the weights on chip.
//
// A *cluster* of GROUPS work-groups runs one plane for a *tile* of SEQUENCES sequences. Each keeps the weights of
// GROUP_UNITS units: in registers, then in local memory, and it reads any others again at each step. A *turn*, which is
// one phase of one step, is
//
//   1. collect the cluster's hidden state in local memory,
//   2. multiply, each work-item by its own weights,
//   3. add up the parts and update the neurons, one or more to a work-item, and post the new hidden state.
//
// A cluster of one keeps its state to itself. In a stack, a layer also collects the outputs of the one below, and so
// runs a few steps behind it.
//
// The grid is GROUPS x CLUSTERS x PLANES work-groups. resident_product.h says how one shares a product among its
// work-items, and mail.h how the state gets from one to the others.
#include "lstm/resident_finish.h"
#include "lstm/resident_mail.h"
#include "lstm/resident_neuron.h"

#define VALUES (BLOCKS * PARTS * VALUES_PITCH)

// Where a unit's value for sequence n is among operands that lie as [vector][sequence].
INLINE int operand_at(int unit, int n, int pitch) {
    return (unit / VECTOR_SIZE * pitch + n) * VECTOR_SIZE + unit % VECTOR_SIZE;
}

// The work-item's i-th block, or zeros beyond the matrix.
INLINE Block own_block(global const uint4 *weights, int i, int part, int unit) {
    if (unit < UNITS && i * PARTS + part < GATE_VECTORS) return load_block(weights, UNITS, i * PARTS + part, unit);
    Block zeros;
    UNROLL for (int g = 0; g < 4; ++g)
        zeros.gate[g] = 0;
    return zeros;
}

// Volatile, or the compiler would lift these out of the loop over sequences, into registers that it does not have.
INLINE Block kept_block(volatile local const uint4 *kept, int i) {
    Block block;
    UNROLL for (int g = 0; g < 4; ++g)
        block.gate[g] = g < PACKED_GATES ? kept[(i * PACKED_GATES + g) * THREADS + get_local_id(0)] : 0;
    return block;
}

kernel MANY_REGISTERS WORK_GROUP(THREADS) void lstm_resident(RESIDENT_PARAMETERS) {
    local uint4 values[VALUES];  // The lower layer's outputs, if stacked; then the hidden state
    local float4 partials[SUMMANDS * SEQUENCES * PARTIALS_PITCH];
    local uint4 kept[MAX(1, LOCAL_BLOCKS * PACKED_GATES * THREADS)];
#ifdef TWIN_VECTORS
    local uint4 lanes[TWIN_VECTORS];
#else
    local uint4 *lanes = 0;
#endif
    local uint4 *hidden = values + INPUT_VECTORS * VALUES_PITCH;

    const Sweep sweep = OPEN_SWEEP;
    const int id = get_local_id(0), first_unit = get_group_id(0) * GROUP_UNITS, plane = get_group_id(2);
    const int part = own_part(id), unit = first_unit + own_unit(id);
    Alarm alarm = {alarm_word, run, false};

    // The lower layer's letters go to the last work-items, which have no neurons to update.
    const bool is_fed = STACKED && plane > 0;
    const int ahead = LAG > 1 ? (THREADS - 1 - id) / BOX : 0, letter = THREADS - 1 - id - ahead * BOX;

    weights += plane * PLANE_WEIGHTS;
    Block held[REGISTER_BLOCKS];
    UNROLL for (int i = 0; i < REGISTER_BLOCKS; ++i) {
        const Block block = own_block(weights, i, part, unit);
        UNROLL for (int g = 0; g < 4; ++g)
            held[i].gate[g] = block.gate[g];
    }
    UNROLL for (int i = 0; i < LOCAL_BLOCKS; ++i) {
        const Block block = own_block(weights, REGISTER_BLOCKS + i, part, unit);
        UNROLL for (int g = 0; g < PACKED_GATES; ++g)
            kept[(i * PACKED_GATES + g) * THREADS + id] = block.gate[g];
    }

    for (int round = 0; round < TILES / CLUSTERS; ++round) {
        const int tile = round * CLUSTERS + get_group_id(1);
        Neuron neurons[NEURONS];
        UNROLL for (int i = 0; i < NEURONS; ++i)
            open_neuron(&neurons[i], i, sweep, table, plane, tile, first_unit);
        const int steps = load_sequence(schedule, sequence_index(tile, 0)).length;
        int live = SEQUENCES, shortest = load_sequence(schedule, sequence_index(tile, live - 1)).length;

        for (int i = id; i < VALUES; i += THREADS) values[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = id; sweep.initial_hidden && i < SEQUENCES * UNITS; i += THREADS) {
            const float value =
                first_hidden(sweep, plane, load_sequence(schedule, sequence_index(tile, i / UNITS)), i % UNITS);
            ((local operand *)hidden)[operand_at(i % UNITS, i / UNITS, VALUES_PITCH)] = to_operand(to_element(value));
        }

        Share from_below = {0};
        const int letter_steps =
            ahead < LAG ? load_sequence(schedule, sequence_index(tile, letter % SEQUENCES)).length : 0;
        for (int turn = 0; turn < steps * PHASES; ++turn) {
            const int step = turn / PHASES, phase = turn % PHASES;
            while (SEQUENCES > 1 && step >= shortest)
                shortest = load_sequence(schedule, sequence_index(tile, --live - 1)).length;

            // 1. Collect. While the polls are under way, a cluster fetches the next step's projected inputs.
            const bool looks_below = is_fed && phase == 0 && step % LAG == 0;
            if (looks_below)
                from_below = request(box_at(mail, layer_box(step + ahead), plane - 1, tile), letter,
                                     LAG == 1 || step + ahead < letter_steps ? live : 0, STAMP);
            Share from_cluster;
            if (GROUPS > 1)
                from_cluster = request(box_at(mail, cluster_box(turn - 1), plane, tile), id, turn > 0 ? live : 0,
                                       cluster_stamp(turn - 1));
            if (GROUPS > 1 && phase == 0) fetch_all_ahead(neurons, sweep, plane, step);
            if (looks_below) await(&from_below, &alarm);
            if (is_fed && phase == 0 && step % LAG == ahead) deliver(values, &from_below);
            if (GROUPS > 1) await(&from_cluster, &alarm), deliver(hidden, &from_cluster);
            barrier(CLK_LOCAL_MEM_FENCE);

            // 2. Multiply.
            if (GROUPS == 1 && phase == 0) fetch_all_ahead(neurons, sweep, plane, step);
            NO_UNROLL for (int first = 0; first < (SEQUENCES > PASS ? live : 1); first += PASS) {
                local const uint4 *own = values + part * VALUES_PITCH;
                const int next = PARTS * VALUES_PITCH;
                Sums sums;
                clear_sums(&sums);
                UNROLL for (int i = 0; i < REGISTER_BLOCKS; ++i)
                    multiply(&sums, held[i], own + i * next, first, lanes);
                UNROLL for (int i = REGISTER_BLOCKS; i < REGISTER_BLOCKS + LOCAL_BLOCKS; ++i)
                    multiply(&sums, kept_block(kept, i - REGISTER_BLOCKS), own + i * next, first, lanes);
                _Pragma("unroll 2") for (int i = REGISTER_BLOCKS + LOCAL_BLOCKS; i < BLOCKS; ++i)
                    multiply(&sums, own_block(weights, i, part, unit), own + i * next, first, lanes);
                store_sums(partials + own_unit(id), &sums, part, first);
            }
            barrier(CLK_LOCAL_MEM_FENCE);

            // 3. Update.
            UNROLL for (int i = 0; i < NEURONS; ++i) {
                Neuron *neuron = &neurons[i];
                if (!adds(*neuron, step)) continue;
                const Update update = advance(add_partials(partials, *neuron, first_unit), neuron->parameters,
                                              neuron->state, phase, neuron->update_gate);
                if (step >= neuron->sequence.length) continue;
                const bool is_real = GROUPS * GROUP_UNITS == UNITS || neuron->unit < UNITS;
                const element output = to_element(is_real ? update.hidden : 0);
                const operand value = to_operand(output);
                const int place = operand_at(neuron->unit, neuron->n, SEQUENCES);
                neuron->state = update.cell, neuron->update_gate = update.forget;

                if (GROUPS > 1)
                    post((global operand *)box_at(mail, cluster_box(turn), plane, tile) + place, value,
                         cluster_stamp(turn));
                else
                    ((local operand *)hidden)[operand_at(neuron->unit, neuron->n, VALUES_PITCH)] = value;
                if (phase < PHASES - 1) continue;
                if (!writes_dst(plane))
                    post((global operand *)box_at(mail, layer_box(step), plane, tile) + place, value, STAMP);
                else if (is_real)
                    dst_at(sweep, plane, neuron->sequence, step, neuron->row)[neuron->unit] = output;
                if (is_real && step == neuron->sequence.length - 1) {
                    global float *last = state_at(sweep, plane, sequence_index(tile, neuron->n));
                    last[neuron->unit] = update.cell, last[UNITS + neuron->unit] = update.hidden;
                }
            }
#if GROUPS > 1
            let_posts_land();
#endif
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
