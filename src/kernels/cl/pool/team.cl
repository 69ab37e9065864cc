// Pooling with windows of any size, global and adaptive ones too. TEAM work-items of a group share one output for a
// run of channels: they stride through its taps, then merge in local memory. Where there are too few outputs to fill
// the device, SPLITS groups each take a part of the window and meet in global memory, still in one launch.
// The order of merges is fixed, so results repeat bit for bit.
#pragma parameter int TEAM, SPLITS
#pragma parameter int RADIX      // The parts that one merge takes
#pragma parameter bool CONVERTS  // Whether the results have another type than the inputs
#pragma varying xyzn SRC, DST, END, COUNT
#pragma varying axes SRC_STEP, DST_STEP, INDICES_STEP
#pragma varying int PATCH, GROUP_SHARE, SRC_BYTES
#pragma varying xyz KERNEL, STRIDE

#include "output.h"
#include "pool/window.h"

#define JOBS_IN_GROUP (GROUP / TEAM)
#define OUTPUTS ((offset_t)COUNT_X * COUNT_Y * COUNT_Z * COUNT_C * COUNT_N * RUN)
#define LOADS (TAPS / LOAD_X)
#define SHARES (TEAM * SPLITS)
#define STEPS CEIL_DIV(LOADS, SHARES)
// The loads that are in flight at once. Summing them among themselves first also keeps long sums accurate.
#define BATCHES CEIL_DIV(STEPS, 8)
#define BATCH CEIL_DIV(STEPS, BATCHES)

// Merges the load-th load of a window into `sums`, or starts them with it.
LARGE_INLINE void add_load(Partial sums[RUN], global const element *src, Place out, uint load, bool is_first) {
    const Place start = first_input(out);
    index_t rest = load;
    const int x = (TAPS == KERNEL_X ? rest : take_digit(&rest, KERNEL_X / LOAD_X)) * LOAD_X;
    const int y = TAPS == KERNEL_X ? 0 : take_digit(&rest, KERNEL_Y), z = KERNEL_Z == 1 ? 0 : rest;
    const Place at = {start.x + x * DILATION_X, start.y + y * DILATION_Y, start.z + z * DILATION_Z, out.c, out.n};
    const bool in_window = !ADAPTIVE || (x < window_taps(AXIS(X), out.x)) & (y < window_taps(AXIS(Y), out.y)) &
                                            (z < window_taps(AXIS(Z), out.z));
    const bool present = (load < LOADS) & in_window & within(at.x, SRC_X) & within(at.y, SRC_Y) & within(at.z, SRC_Z);
    Partial taps[LOAD_X * RUN];
    load_taps(taps, src + OFFSET(SRC, at), at, present);
    UNROLL for (int i = 0; i < LOAD_X * RUN; ++i)
        sums[i % RUN] = is_first && i < RUN ? taps[i] : merge(sums[i % RUN], taps[i]);
}

// Reduces every SHARES-th load of a window, from `first_load` on.
LARGE_INLINE void reduce_share(Partial *totals, global const element *src, Place out, uint first_load) {
    UNROLL for (int c = 0; c < RUN; ++c)
        totals[c] = NOTHING;
    NO_UNROLL for (int batch = 0; batch < BATCHES; ++batch) {
        Partial sums[RUN];
#define ADD_LOAD(step) add_load(sums, src, out, first_load + (batch * BATCH + step) * SHARES, step == 0)
        UNROLLED(BATCH, ADD_LOAD);
        UNROLL for (int c = 0; c < RUN; ++c)
            totals[c] = merge(totals[c], sums[c]);
    }
}

// Merges the splits of a window up a tree in global memory. Each *fork* of it is RADIX words, the mailboxes, and a
// counter. A work-item that reaches a fork puts its value in its own mailbox, counts itself in, and is done unless it
// was the last to come. That one collects all the values, sets the fork back to zeros, and climbs to the next.
//
// Values travel with their bits inverted, so a full mailbox is never zero. That takes the place of a fence: the last
// work-item reads a mailbox again until it is full, and so waits only for values that are already on their way.
// Returns whether `total` is now the whole window's.
INLINE bool climb(Partial *total, global uint *level, offset_t word_stride, int place) {
    UNROLL for (int parts = SPLITS; parts > 1; parts /= RADIX) {
        const int radix = MIN(parts, RADIX);
        global uint *fork = level + place / radix * (radix + 1) * word_stride, *counter = fork + radix * word_stride;
        // The one value that inverts to zero is a NaN, so another NaN goes in its place.
        atomic_xchg(fork + place % radix * word_stride, max(~as_uint(value_of(*total)), 1u));
        if (atomic_inc(counter) != radix - 1) return false;

        uint letters[RADIX], missing;
        UNROLL for (int i = 0; i < RADIX; ++i)
            letters[i] = 0;
        do {
            UNROLL for (int i = 0; i < RADIX; ++i)
                if (i < radix) letters[i] |= atomic_xchg(fork + i * word_stride, 0);
            missing = 0;
            UNROLL for (int i = 0; i < RADIX; ++i)
                missing += i < radix && letters[i] == 0;
        } while (missing > 0);
        atomic_xchg(counter, 0);

        *total = NOTHING;
        UNROLL for (int i = 0; i < RADIX; ++i)
            if (i < radix) *total = merge(*total, partial_of(as_float(~letters[i]), NO_PIXEL));
        level += parts / radix * (radix + 1) * word_stride;
        place /= radix;
    }
    return true;
}

// The results may have another type than the inputs. They are few, so then they are stored one by one.
INLINE void store(global output *dst, global uint *indices, const Partial *totals, Place first, int channels) {
#if !CONVERTS
    store_results(dst + OFFSET(DST, first), totals, first, channels, 1);
#else
    UNROLL for (int c = 0; c < RUN; ++c)
        if (c < channels) dst[OFFSET(DST, first) + c * DST_STEP_C] = to_output(result_of(value_of(totals[c]), first));
#endif
    store_indices(indices, totals, first, channels, 1);
}

// Stores channel c of a run, if this work-group's part is the last of its window to arrive.
LARGE_INLINE void finish_channel(global output *dst, global uint *indices, global uint *mailboxes, Partial total,
                                 Place out, int c, int split) {
    if (climb(&total, mailboxes + c, OUTPUTS, split))
        store(dst, indices, &total, (Place){out.x, out.y, out.z, out.c + c, out.n}, 1);
}

kernel WORK_GROUP(GROUP) void pool_team(UNALIASED_TENSOR(const element, src), UNALIASED_TENSOR(output, dst),
                                        UNALIASED_TENSOR(uint, indices), TENSOR(uint, mailboxes)) {
    src += src_offset, dst += dst_offset, indices += indices_offset, mailboxes += mailboxes_offset;
    // Neighbouring work-items read neighbouring memory: the next channels if those are inner, else the next taps.
    const uint item = get_local_id(0), member_stride = LANES > 1 ? JOBS_IN_GROUP : 1;
    const uint member = item / member_stride % TEAM, own_job = LANES > 1 ? item % JOBS_IN_GROUP : item / TEAM;
    const index_t group = get_group_id(0), job = group / SPLITS * JOBS_IN_GROUP + own_job;
    const int split = group % SPLITS;
    const Place out = first_output(job);

    Partial totals[RUN];
    reduce_share(totals, src, out, out.n < END_N ? split * TEAM + member : LOADS);
#if TEAM == 1 && SPLITS == 1
    if (out.n < END_N) store(dst, indices, totals, out, RUN);
#elif TEAM == 1
    // Too long to unroll, so the totals move up instead of being indexed.
    NO_UNROLL for (int c = 0; c < RUN && out.n < END_N; ++c) {
        finish_channel(dst, indices, mailboxes + job * RUN, totals[0], out, c, split);
        UNROLL for (int i = 1; i < RUN; ++i)
            totals[i - 1] = totals[i];
    }
#else
    local float values[RUN][GROUP + 1];
    local uint pixels[RUN][WITH_INDICES ? GROUP + 1 : 1];
    UNROLL for (int c = 0; c < RUN; ++c) {
        values[c][item] = value_of(totals[c]);
        if (WITH_INDICES) pixels[c][item] = pixel_of(totals[c]);
    }

    // Each round merges up to RADIX values into one. The channels of the run are dealt out among the members.
    const uint leader = item - member * member_stride;
    UNROLL for (int left = TEAM; left > 1; left /= RADIX) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const int next = CEIL_DIV(left, RADIX);
        for (uint task = member; task < RUN * next && out.n < END_N; task += TEAM) {
            const uint c = task / next, first = leader + task % next * member_stride;
            Partial total = NOTHING;
            UNROLL for (int i = 0; i < RADIX; ++i) {
                const uint other = first + i * next * member_stride;
                if (i < left) total = merge(total, partial_of(values[c][other], WITH_INDICES ? pixels[c][other] : 0));
            }
            if (next > 1) {
                values[c][first] = value_of(total);
                if (WITH_INDICES) pixels[c][first] = pixel_of(total);
            } else {
                finish_channel(dst, indices, mailboxes + job * RUN, total, out, c, split);
            }
        }
    }
#endif
}
