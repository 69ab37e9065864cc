// The KEPT best elements of each piece of a line, in order, with their places. For a few, this is much less work than
// the first rounds of merge.cl, and it orders as that does.
//
// A TEAM holds a piece in its registers, BATCH runs each, as *keys*: an element's rank among all values of its type,
// above its place in the piece, counted backward. So no two are equal, and the next best is the largest below the last.
#include "layers/pieces.h"
#include "layers/view.h"

// For each tensor, the view that leads to a line, and the step along it.
#pragma parameter token DST, DST_INDICES, SRC
#pragma parameter int DST_STEP, DST_INDICES_STEP, SRC_STEP, KEPT, BATCH, RUN
#pragma parameter bool LARGEST, IS_SIGNED
#pragma parameter bool IS_FLOAT
#pragma parameter token DECODE

#define TOP_BIT 0x80000000u
// The low bits of a key. They are zero in the F32 that a 16-bit float becomes.
#define PLACES 0x1fffu

STATIC_ASSERT(PIECE == TEAM * BATCH * RUN, a_team_holds_a_whole_piece);
STATIC_ASSERT(PIECE <= PLACES, a_key_has_room_for_its_place);

INLINE FIELD key_of(word bits, uint place) {
    uint rank = (uint)bits << (32 - 8 * SRC.bytes) ^ (IS_SIGNED ? TOP_BIT : 0);
#if IS_FLOAT
    // Both zeros become one, and all NaNs the largest. NVIDIA's addition does both.
    const float x = DECODE(bits);
    const int plain = !PTX && isnan(x) ? INT_MAX : !PTX && x == 0 ? 0 : as_int(PTX ? x + 0.0f : x);
    rank = plain ^ (plain >> 31 | TOP_BIT);
#endif
    return ((FIELD)(LARGEST ? rank : ~rank) << (8 * sizeof(FIELD) - 32) & ~(FIELD)PLACES) | (PIECE - 1 - place);
}

ALWAYS_INLINE FIELD largest_in_team(FIELD key, local FIELD *shared) {
#if PTX >= 80 && TEAM == 32
    if (sizeof(FIELD) == 4) {
        uint largest = key;
        asm volatile("redux.sync.max.u32 %0, %0, -1;" : "+r"(largest));
        return largest;
    }
#endif
    UNROLL for (uint distance = 1; distance < TEAM; distance *= 2) {
        FIELD other = key;
        exchange(&other, 1, distance, shared);
        key = max(key, other);
    }
    return key;
}

kernel WORK_GROUP(GROUP) void best(TENSOR(uchar, dst), TENSOR(uchar, dst_indices), TENSOR(const uchar, src)) {
    local FIELD shared[TEAM > 1 ? GROUP : 1];
    index_t line, piece;
    const bool has_piece = claim_piece(&line, &piece);
    if (TEAM == 1 && !has_piece) return;
    const index_t member = item_in_group() % TEAM;
    src += (src_offset + offset_of(SRC, line) + (offset_t)(piece * PIECE) * SRC_STEP) * SRC.bytes;
    dst += (dst_offset + offset_of(DST, line)) * DST.bytes;
    dst_indices += (dst_indices_offset + offset_of(DST_INDICES, line)) * DST_INDICES.bytes;
    const uint size = MIN(LENGTH - piece * PIECE, PIECE);

    // Each member leaves its own offset out of the places, which makes them constants.
    FIELD keys[BATCH * RUN];
    UNROLL for (int step = 0; step < BATCH; ++step) {
        const uint place = (step * TEAM + member) * RUN;
        const bool is_inside = (step + 1) * TEAM * RUN <= (LENGTH - 1) % PIECE + 1 || place < size;
        word bits[16];
        load_bits(bits, src, (offset_t)(is_inside ? place : 0) * SRC_STEP, SRC.bytes, RUN);
        UNROLL for (int i = 0; i < RUN; ++i)
            keys[step * RUN + i] = is_inside ? key_of(bits[i], step * TEAM * RUN + i) : member * RUN;
    }

    FIELD last = 0;
    NO_UNROLL for (uint first = 0; first < KEPT; first += TEAM) {
        // The members take turns to keep a key, and then all write at once.
        FIELD own = 0;
        NO_UNROLL for (uint turn = 0; turn < MIN(KEPT - first, TEAM); ++turn) {
            // Keys below the last wrap round to the top.
            FIELD next = 0;
            UNROLL for (int i = 0; i < BATCH * RUN; ++i)
                next = max(next, keys[i] - (last + member * RUN));
            last += largest_in_team(next, shared);
            own = turn == member ? last : own;
        }
        if (has_piece && first + member < MIN(KEPT, size)) {
            const uint place = PIECE - 1 - (own & PLACES);
            const offset_t to = piece * KEPT + first + member;
            store_one(dst, to * DST_STEP, load_one(src, (offset_t)place * SRC_STEP, SRC.bytes), DST.bytes);
            store_one(dst_indices, to * DST_INDICES_STEP, piece * PIECE + place, DST_INDICES.bytes);
        }
    }
}
