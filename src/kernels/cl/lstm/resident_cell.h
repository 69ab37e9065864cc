// What a work-item of resident.cl keeps for one unit of one slot.
#pragma once

#include "lstm/resident_product.h"
#include "lstm/stage.h"

// Where the partial sums are many and work-items are idle, four lanes of a warp share the adding.
#define ADDERS (PTX && SUMMANDS >= 12 && 4 * ROUND_UP(SEQUENCES * GROUP_UNITS, 8) <= THREADS ? 4 : 1)
#define CELLS CEIL_DIV(SEQUENCES *GROUP_UNITS, THREADS)

// Teams take turns at the slots, so that each gets long and short sequences.
INLINE int slot_index(int tile, int n) { return (tile / TEAMS * SEQUENCES + n) * TEAMS + tile % TEAMS; }

// The projected input is fetched a step ahead, and the row for that a step earlier still.
typedef struct {
    int n, unit;
    Slot slot;  // Empty if the work-item has no such cell
    Unit parameters;
    float state;
    float4 gates, next_gates;
    int row, next_row, later_start;
} Cell;

// Moves the fetches on to `step`.
INLINE void fetch_ahead(Cell *cell, Stage stage, int plane, int step) {
    cell->gates = cell->next_gates + cell->parameters.bias;
    cell->row = cell->next_row, cell->next_row = cell->later_start + cell->slot.row;
    if (step + 2 < cell->slot.length)
        cell->later_start = first_row_at(stage.schedule, time_at(plane, cell->slot, step + 2));
    if (within(step + 1, cell->slot.length))
        cell->next_gates = gates_at(stage, plane, cell->next_row, min(cell->unit, UNITS - 1));
}

INLINE void fetch_all_ahead(Cell *cells, Stage stage, int plane, int step) {
    UNROLL for (int i = 0; i < CELLS; ++i)
        fetch_ahead(&cells[i], stage, plane, step);
}

INLINE int own_adder(void) { return get_local_id(0) / 8 % ADDERS; }

// Member by member; see prelude.h.
INLINE void open_cell(Cell *cell, int i, Stage stage, global const float *vectors, int plane, int tile,
                      int first_unit) {
    const int id = get_local_id(0), index = id / (8 * ADDERS) * 8 + id % 8 + i * THREADS;
    const int n = index / GROUP_UNITS, unit = first_unit + index % GROUP_UNITS;
    // The units that fill up the last chunk have to be posted too.
    const bool exists = n < SEQUENCES && unit < HIDDEN_CHUNKS * CHUNK && own_adder() == 0;
    const Slot slot = load_slot(stage.schedule, exists ? slot_index(tile, n) : BATCH);
    const Unit given = load_unit(vectors, plane, min(unit, UNITS - 1));
    cell->n = n, cell->unit = unit;
    cell->slot.sequence = slot.sequence, cell->slot.length = slot.length, cell->slot.row = slot.row;
    cell->parameters.bias = given.bias, cell->parameters.peephole = given.peephole, cell->parameters.norm = given.norm;
    cell->state = first_cell(stage, plane, slot, min(unit, UNITS - 1));
    cell->next_gates = 0, cell->next_row = cell->later_start = 0;
    fetch_ahead(cell, stage, plane, -2);
    fetch_ahead(cell, stage, plane, -1);
}

// Whether the work-item takes part in add_partials. Adders do so by whole warps.
INLINE bool adds(Cell cell, int step) {
    return ADDERS > 1 ? get_local_id(0) / 32 * 8 < SEQUENCES * GROUP_UNITS : step < cell.slot.length;
}

#if PTX
INLINE float plus_lane(float value, int distance) {
    float other;
    asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(other) : "f"(value), "r"(distance));
    return value + other;
}
#endif

INLINE float4 add_partials(local const float4 *partials, Cell cell, int first_unit) {
    partials += (own_adder() * SEQUENCES + min(cell.n, SEQUENCES - 1)) * PARTIALS_PITCH + cell.unit - first_unit;
    float4 sums = own_adder() == 0 ? cell.gates : 0;
    // More loads in flight would push weights out of the registers.
#pragma unroll 8
    for (int i = 0; i < SUMMANDS; i += ADDERS)
        if (SUMMANDS % ADDERS == 0 || i + own_adder() < SUMMANDS) sums += partials[i * SEQUENCES * PARTIALS_PITCH];
#if PTX
    UNROLL for (int d = 8; d < 8 * ADDERS; d *= 2)
        sums = (float4)(plus_lane(sums.x, d), plus_lane(sums.y, d), plus_lane(sums.z, d), plus_lane(sums.w, d));
#endif
    return sums;
}
