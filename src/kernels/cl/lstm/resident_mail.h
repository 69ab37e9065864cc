// The boxes in which resident.cl exchanges state, and how a work-group copies one into local memory.
//
// A *box* is room in global memory for one hidden state of a tile's sequences. Each work-group posts its own units'
// values there, and every reader takes all of them, as the letters of mail.h. `mail` is [box][plane][tile][BOX], and is
// all zeros when the launch starts.
#pragma once

#include "lstm/mail.h"
#include "lstm/resident_product.h"

#define BOX (HIDDEN_VECTORS * SEQUENCES)  // The letters of a tile's hidden state: [vector][sequence]
#define LETTERS CEIL_DIV(BOX, THREADS)

INLINE global uint4 *box_at(global uint4 *mail, int box, int plane, int tile) {
    return mail + (((offset_t)box * PLANES + plane) * TILES + tile) * BOX;
}

// A cluster alternates between two boxes, and flips the stamp at each return to one. Nobody can post turn t + 2 before
// everybody has posted turn t + 1, and so has read turn t.
INLINE int cluster_box(int turn) { return turn & 1; }
INLINE uint cluster_stamp(int turn) { return turn & 2 ? 0 : STAMP; }

// Nothing holds a lower layer back, so it has a box for each step.
INLINE int layer_box(int step) { return 2 + step; }

// A work-item's share of a box: every THREADS-th letter from `first` on, for the sequences that are live.
typedef struct {
    global const uint4 *box;
    int first, live;
    uint stamp;
    uint4 letter[LETTERS];
} Share;

// The vector and the sequence of a share's i-th letter, in a form that costs no register for each i.
INLINE int2 letter_at(const Share *share, int i) {
    const uint rest = share->first + i * THREADS % SEQUENCES;
    return (int2)(i * THREADS / SEQUENCES + rest / SEQUENCES, rest % SEQUENCES);
}

INLINE bool is_wanted(const Share *share, int i) {
    return ((i + 1) * THREADS <= BOX || share->first + i * THREADS < BOX) && letter_at(share, i).y < share->live;
}

// Sends for the letters, without waiting.
INLINE Share request(global const uint4 *box, int first, int live, uint stamp) {
    Share share = {box + first, first, live, stamp};
    UNROLL for (int i = 0; i < LETTERS; ++i) {
        share.letter[i] = stamp;  // One that is not wanted has as good as come.
        poll_if(is_wanted(&share, i), &share.letter[i], share.box + i * THREADS);
    }
    return share;
}

// Asks again until all have come.
INLINE void await(Share *share, Alarm *alarm) {
    NO_UNROLL for (int polls = 1;; ++polls) {
        bool complete = true;
        UNROLL for (int i = 0; i < LETTERS; ++i)
            complete &= has_arrived(share->letter[i], share->stamp);
        if (complete || gives_up(alarm, polls)) return;
        UNROLL for (int i = 0; i < LETTERS; ++i)
            poll_if(!has_arrived(share->letter[i], share->stamp), &share->letter[i], share->box + i * THREADS);
    }
}

INLINE void deliver(local uint4 *values, const Share *share) {
    UNROLL for (int i = 0; i < LETTERS; ++i) {
        const int2 at = letter_at(share, i);
        if (is_wanted(share, i)) values[at.x * VALUES_PITCH + at.y] = open_letter(share->letter[i]);
    }
}

// A poll takes some 600 clocks, so it pays to hold the first back until it is likely to succeed. The larger the
// cluster, the later its last post.
INLINE void let_posts_land(void) {
    barrier(CLK_LOCAL_MEM_FENCE);
#if PTX && GROUPS >= 16
    uint start, now;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(start));
    do asm volatile("mov.u32 %0, %%clock;" : "=r"(now));
    while (now - start < (GROUPS < 48 ? 150 : 250));
#endif
}
