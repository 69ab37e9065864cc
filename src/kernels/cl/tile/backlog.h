// Stores are slow when all cores make them at once, and a team multiplies nothing meanwhile. So with DEFERS_STORES a
// job's results stay staged as a *backlog*, and the team stores a few in each step of its next job, while it would
// otherwise only wait for its products.
#pragma once

#include "tile/crew.h"

typedef struct {
    Job job;
    int round;  // The next to store
} Backlog;

#if DEFERS_STORES
#define NO_BACKLOG STORE_ROUNDS
#define ROUNDS_A_STEP CEIL_DIV(STORE_ROUNDS, STEPS)

INLINE void store_some(Backlog *backlog, local CrewNotes *notes, const Launch *launch, uint id, Seat seat) {
    if (backlog->round >= STORE_ROUNDS) return;
    const int first_filter = backlog->job.filter_tile * TILE_FILTERS + crew_filter(seat);
    _Pragma("unroll 4") for (int i = 0; i < ROUNDS_A_STEP; ++i) {
        const int round = backlog->round + i;
        if (STORE_ROUNDS % ROUNDS_A_STEP == 0 || round < STORE_ROUNDS)
            store_round(notes, notes->staged_outputs, launch, id, backlog->job, first_filter, round);
    }
    backlog->round += ROUNDS_A_STEP;
}

// After the last job.
ALWAYS_INLINE void store_all(const Backlog *backlog, local CrewNotes *notes, const Launch *launch, uint id, Seat seat) {
    store_staged(notes, notes->staged_outputs, launch, id, seat, backlog->job);
}
#else
#define NO_BACKLOG 0
#define store_some(backlog, notes, launch, id, seat)
#define store_all(backlog, notes, launch, id, seat)
#endif
