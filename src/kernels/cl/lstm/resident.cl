// A whole stage in one launch, with the weights on chip.
//
// A *team* of GROUPS work-groups runs one plane for a *tile* of SEQUENCES slots. Each keeps the weights of GROUP_UNITS
// units: in registers, then in local memory, and it reads any others again at each step. A step is
//
//   1. collect the team's hidden state in local memory,
//   2. multiply, each work-item by its own weights,
//   3. add up the parts and update the cells, one or more to a work-item, and post the new hidden state.
//
// A team of one keeps its state to itself. In a stack, a layer also collects the outputs of the one below, and so runs
// a few steps behind it.
#include "lstm/resident_cell.h"
#include "lstm/resident_finish.h"
#include "lstm/resident_mail.h"

#define BLOCKS CEIL_DIV(GATE_CHUNKS, PARTS)  // A work-item's weights
#define VALUES (BLOCKS * PARTS * VALUES_PITCH)

// The steps of the lower layer that a work-group collects at once, so that one wait serves them all.
#define LAG MIN(MAX(THREADS / BOX, 1), 8)

// Where a unit's value for slot n is among operands that lie as [chunk][slot].
INLINE int operand_at(int unit, int n, int pitch) { return (unit / CHUNK * pitch + n) * CHUNK + unit % CHUNK; }

// The work-item's i-th block, or zeros beyond the matrix.
INLINE Block own_block(global const uint4 *weights, int i, int part, int unit) {
    const Block zeros = {{(uint4)0, (uint4)0, (uint4)0, (uint4)0}};
    if (unit >= UNITS || i * PARTS + part >= GATE_CHUNKS) return zeros;
    return load_block(weights, UNITS, i * PARTS + part, unit);
}

// Volatile, or the compiler would lift these out of the loop over slots, into registers that it does not have.
INLINE Block kept_block(volatile local const uint4 *kept, int i) {
    Block block;
    UNROLL for (int g = 0; g < 4; ++g)
        block.gate[g] = kept[(i * 4 + g) * THREADS + get_local_id(0)];
    return block;
}

kernel WORK_GROUP(THREADS) void lstm_resident(RESIDENT_PARAMETERS) {
    local uint4 values[VALUES];  // The lower layer's outputs, if stacked; then the hidden state
    local float4 partials[SUMMANDS * SEQUENCES * PARTIALS_PITCH];
    local uint4 kept[MAX(1, LOCAL_BLOCKS * 4 * THREADS)];
    local uint4 *hidden = values + INPUT_CHUNKS * VALUES_PITCH;

    const Stage stage = OPEN_STAGE;
    const int id = get_local_id(0), first_unit = get_group_id(0) * GROUP_UNITS, plane = get_group_id(2);
    const int part = own_part(id), unit = first_unit + own_unit(id);
    Alarm alarm = {alarm_word, run, false};

    // The lower layer's letters go to the last work-items, which have no cells to update.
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
        UNROLL for (int g = 0; g < 4; ++g)
            kept[(i * 4 + g) * THREADS + id] = block.gate[g];
    }

    for (int round = 0; round < TILES / TEAMS; ++round) {
        const int tile = round * TEAMS + get_group_id(1);
        Cell cells[CELLS];
        UNROLL for (int i = 0; i < CELLS; ++i)
            open_cell(&cells[i], i, stage, vectors, plane, tile, first_unit);
        const int steps = load_slot(schedule, slot_index(tile, 0)).length;
        int live = SEQUENCES, shortest = load_slot(schedule, slot_index(tile, live - 1)).length;

        for (int i = id; i < VALUES; i += THREADS) values[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = id; stage.initial_hidden && i < SEQUENCES * UNITS; i += THREADS) {
            const float value = first_hidden(stage, plane, load_slot(schedule, slot_index(tile, i / UNITS)), i % UNITS);
            ((local operand *)hidden)[operand_at(i % UNITS, i / UNITS, VALUES_PITCH)] = to_operand(to_element(value));
        }

        Share from_below = {0};
        const int letter_steps = ahead < LAG ? load_slot(schedule, slot_index(tile, letter % SEQUENCES)).length : 0;
        for (int step = 0; step < steps; ++step) {
            while (SEQUENCES > 1 && step >= shortest)
                shortest = load_slot(schedule, slot_index(tile, --live - 1)).length;

            // 1. Collect. A team fetches its inputs in the shadow of the polls.
            const bool looks_below = is_fed && step % LAG == 0;
            if (looks_below)
                from_below = request(box_at(mail, layer_box(step + ahead), plane - 1, tile), letter,
                                     LAG == 1 || step + ahead < letter_steps ? live : 0, STAMP);
            Share from_team;
            if (GROUPS > 1)
                from_team = request(box_at(mail, team_box(step - 1), plane, tile), id, step > 0 ? live : 0,
                                    team_stamp(step - 1));
            if (GROUPS > 1) fetch_all_ahead(cells, stage, plane, step);
            if (looks_below) await(&from_below, &alarm);
            if (is_fed && step % LAG == ahead) deliver(values, &from_below);
            if (GROUPS > 1) await(&from_team, &alarm), deliver(hidden, &from_team);
            barrier(CLK_LOCAL_MEM_FENCE);

            // 2. Multiply.
            if (GROUPS == 1) fetch_all_ahead(cells, stage, plane, step);
            NO_UNROLL for (int first = 0; first < (SEQUENCES > PASS ? live : 1); first += PASS) {
                local const uint4 *own = values + part * VALUES_PITCH;
                const int next = PARTS * VALUES_PITCH;
                Sums sums = {0};
                UNROLL for (int i = 0; i < REGISTER_BLOCKS; ++i)
                    multiply(&sums, held[i], own + i * next, first);
                UNROLL for (int i = REGISTER_BLOCKS; i < REGISTER_BLOCKS + LOCAL_BLOCKS; ++i)
                    multiply(&sums, kept_block(kept, i - REGISTER_BLOCKS), own + i * next, first);
                _Pragma("unroll 2") for (int i = REGISTER_BLOCKS + LOCAL_BLOCKS; i < BLOCKS; ++i)
                    multiply(&sums, own_block(weights, i, part, unit), own + i * next, first);
                store_sums(partials + own_unit(id), &sums, part, first);
            }
            barrier(CLK_LOCAL_MEM_FENCE);

            // 3. Update.
            UNROLL for (int i = 0; i < CELLS; ++i) {
                Cell *cell = &cells[i];
                if (!adds(*cell, step)) continue;
                const Update update = advance(add_partials(partials, *cell, first_unit), cell->parameters, cell->state);
                if (step >= cell->slot.length) continue;
                const bool is_real = GROUPS * GROUP_UNITS == UNITS || cell->unit < UNITS;
                const element output = to_element(is_real ? update.hidden : 0);
                const operand value = to_operand(output);
                const int place = operand_at(cell->unit, cell->n, SEQUENCES);
                cell->state = update.cell;

                if (GROUPS > 1)
                    post((global operand *)box_at(mail, team_box(step), plane, tile) + place, value, team_stamp(step));
                else
                    ((local operand *)hidden)[operand_at(cell->unit, cell->n, VALUES_PITCH)] = value;
                if (!writes_dst(plane))
                    post((global operand *)box_at(mail, layer_box(step), plane, tile) + place, value, STAMP);
                else if (is_real)
                    dst_at(stage, plane, cell->slot, step, cell->row)[cell->unit] = output;
                if (is_real && step == cell->slot.length - 1) {
                    global float *last = state_at(stage, plane, slot_index(tile, cell->n));
                    last[cell->unit] = update.cell, last[UNITS + cell->unit] = update.hidden;
                }
            }
#if GROUPS > 1
            let_posts_land();
#endif
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
