// Attention on NVIDIA's tensor cores. A warp has 16 queries, whose scores, weights and sums stay in its registers: a
// lane holds two queries' share of each, laid out as mma.h says. The work-group loads keys and values into STAGES
// stages of local memory, in panels of 64 columns. A *team* multiplies together: a warp with mma.sync, or four with
// wgmma.
#pragma parameter bool SWIZZLED  // Whether it is wgmma
#pragma parameter int STAGES, LOCAL_BYTES
#pragma parameter int USED_STAGES  // Fewer, if there are fewer steps

#include "attention/problem.h"
#include "ptx/mbarrier.h"
#include "ptx/megakernel.h"
#include "ptx/warp.h"
#include "tile/block.h"

#define GROUP (2 * GROUP_QUERIES)
#define KEY_PANELS CEIL_DIV(SIZE, 64)
#define VALUE_PANELS CEIL_DIV(VALUE_SIZE, 64)
#define SCORES (STEP_KEYS / 2)
#define SUMS (VALUE_PANELS * 32)

#if PTX && SWIZZLED
#include "ptx/wgmma.h"

#define TEAM_QUERIES 64
#define begin_products wgmma_begin
#define commit_products wgmma_commit
#define end_products() wgmma_wait(0)
#define pin_scores wgmma_pin
#define pin_panel wgmma_pin_fragment
#define multiply_values wgmma_fragment

INLINE void multiply_keys(float *scores, Operand queries, Operand keys, bool adds) {
    adds ? wgmma(scores, queries, keys) : wgmma_afresh(scores, queries, keys);
}
#else
#define TEAM_QUERIES 16
#define begin_products()
#define commit_products()
#define end_products()
#define pin_scores(scores)
#define pin_panel(sums) (void)0

INLINE void multiply_rows(float *sums, Fragment a, Operand b, int rows) {
    UNROLL for (int row = 0; row < MAX(STEP_KEYS, 64); row += 16)
        if (row < rows) mma(sums + row / 2, a, load_fragment(from_row(b, row)));
}

INLINE void multiply_values(float *sums, Fragment weights, Operand values) { multiply_rows(sums, weights, values, 64); }

INLINE void multiply_keys(float *scores, Operand queries, Operand keys, bool adds) {
    UNROLL for (int i = 0; i < SCORES; ++i)
        if (!adds) scores[i] = 0;
    multiply_rows(scores, load_fragment(queries), keys, STEP_KEYS);
}
#endif

#define ROW_STEP (SWIZZLED ? 8 : 9)
#define PANEL_VECTORS (STEP_KEYS * ROW_STEP)
#define LAYOUT(TENSOR, lines, vectors) \
    ((BlockLayout){lines, vectors, 8, ROW_STEP, SWIZZLED, TENSOR##_PIECE, TENSOR##_STEP_X, TENSOR##_STEP_C})
#define STEP_LAYOUT(TENSOR) LAYOUT(TENSOR, STEP_KEYS, 8 * TENSOR##_PANELS)
#define QUERY_LAYOUT LAYOUT(QUERY, GROUP_QUERIES, 2 * CEIL_DIV(SIZE, 16))

typedef struct {
    uint4 keys[USED_STAGES][KEY_PANELS * PANEL_VECTORS], values[USED_STAGES][VALUE_PANELS * PANEL_VECTORS];
    uint4 rows[MAX(KEY_PANELS, VALUE_PANELS) * GROUP_QUERIES * ROW_STEP];  // The queries, and then the results
    uint4 scratch[MAX(1, GROUP / 32 * STEP_KEYS / 16 * WARP_SCRATCH)];
} Shared;
STATIC_ASSERT(sizeof(Shared) + 1024 <= LOCAL_BYTES, the_host_counted_all_local_memory);

// Of a lane's i-th score or sum: which of its two queries it belongs to, and its column.
INLINE int query_of(int i) { return i / 2 % 2; }
INLINE int column_of(uint lane, int i) { return i / 4 * 8 + lane % 4 * 2 + i % 2; }

INLINE void load_step(local Shared *shared, Head head, int step) {
    const int first = step * STEP_KEYS, keys = KEYS % STEP_KEYS ? KEYS - first : STEP_KEYS;
    const uint stage = (uint)step % USED_STAGES, id = get_local_id(0);
    if (step < head.steps) {
        copy_block(shared->keys[stage], STEP_LAYOUT(KEY), (Block){head.key + (offset_t)first * KEY_STEP_X, keys, SIZE},
                   id, GROUP);
        copy_block(shared->values[stage], STEP_LAYOUT(VALUE),
                   (Block){head.value + (offset_t)first * VALUE_STEP_X, keys, VALUE_SIZE}, id, GROUP);
    }
    commit_copies();
}

// The terms from `first` on of a block of so many lines.
INLINE Operand terms_of(local const uint4 *block, int lines, int first) {
    return (Operand){address_of_vector(block) + first / 64 * lines * ROW_STEP + first % 64 / 8, 1, ROW_STEP,
                     8 * ROW_STEP};
}

// Also starts to load a later step, while the products are under way.
//
// The queries stay in local memory. ptxas 13.0 may give the registers of a wgmma's operand to another value while the
// next round of a loop still needs them.
INLINE void find_products(float *scores, local Shared *shared, Head head, int step, uint team_row) {
    pin_scores(scores);
    begin_products();
    UNROLL for (int term = 0; term < SIZE; term += 16)
        multiply_keys(scores, from_row(terms_of(shared->rows, GROUP_QUERIES, term), team_row),
                      terms_of(shared->keys[(uint)step % STAGES], STEP_KEYS, term), term > 0);
    commit_products();
    load_step(shared, head, step + STAGES - 1);
    end_products();
    pin_scores(scores);
}

// `query` is the first of the lane's two; the other is eight further.
INLINE void find_scores(float *scores, Head head, int team_query, int query, int first_key, uint lane) {
    UNROLL for (int i = 0; i < SCORES; ++i)
        scores[i] = score_of(head, scores[i], query + 8 * query_of(i), first_key + column_of(lane, i));
    if ((KEYS % STEP_KEYS == 0 && !CAUSAL) || sees(team_query, first_key + STEP_KEYS - 1)) return;
    UNROLL for (int i = 0; i < SCORES; ++i)
        if (!sees(query + 8 * query_of(i), first_key + column_of(lane, i))) scores[i] = -INFINITY;
}

// Turns scores into weights, and brings the sums and totals into line with them.
//
// Any number near the highest score serves as well. So `highest` is raised only when a weight would pass 2^8, which is
// seldom after the first step. While it is small, subtracting it can share an instruction with scaling.
INLINE void weigh(float *scores, float *sums, float *highest, float *total, local uint4 *scratch) {
    float top[2] = {highest[0], highest[1]}, shift[2];
    UNROLL for (int i = 0; i < SCORES; ++i)
        top[query_of(i)] = fmax(top[query_of(i)], scores[i]);
    bool outdated = false;
    UNROLL for (int q = 0; q < 2; ++q) {
        shift[q] = highest[q] * -TO_EXPONENT;
        outdated |= !(fabs(shift[q]) < 1024) | (top[q] * TO_EXPONENT + shift[q] > 8);
    }
    if (in_any_lane(outdated)) {
        float fading[2];
        UNROLL for (int q = 0; q < 2; ++q) {
            top[q] = fmax(top[q], from_other_lane(top[q], 1, scratch));
            top[q] = fmax(top[q], from_other_lane(top[q], 2, scratch));
            fading[q] = weight_of(highest[q], top[q]);
            highest[q] = top[q], total[q] *= fading[q], shift[q] = 0;
        }
        UNROLL for (int i = 0; i < SCORES; ++i)
            scores[i] -= top[query_of(i)];
        UNROLL for (int i = 0; i < SUMS; ++i)
            sums[i] *= fading[query_of(i)];
    }
    UNROLL for (int i = 0; i < SCORES; ++i)
        total[query_of(i)] += scores[i] = two_to_the(scores[i] * TO_EXPONENT + shift[query_of(i)]);
}

INLINE void pin_sums(float *sums) {
    UNROLL for (int panel = 0; panel < VALUE_PANELS; ++panel)
        pin_panel(sums + 32 * panel);
}

INLINE void add_values(float *sums, const float *weights, local const uint4 *values, local uint4 *scratch) {
    Fragment fragments[STEP_KEYS / 16];
    UNROLL for (int f = 0; f < STEP_KEYS / 16; ++f)
        set_fragment(fragments + f, fragment_of_sums(weights + 8 * f, scratch + f * WARP_SCRATCH));
    share_fragments();
    pin_sums(sums);
    begin_products();
    UNROLL for (int f = 0; f < STEP_KEYS / 16; ++f) {
        const Operand terms = {address_of_vector(values) + 16 * f * ROW_STEP, PANEL_VECTORS, ROW_STEP, 8 * ROW_STEP,
                               true};
        UNROLL for (int panel = 0; panel < VALUE_PANELS; ++panel)
            multiply_values(sums + 32 * panel, fragments[f], from_row(terms, 64 * panel));
    }
    commit_products();
    end_products();
    pin_sums(sums);
}

INLINE local element *result_at(local uint4 *rows, int row, uint column) {
    return (local element *)(rows + local_place(QUERY_LAYOUT, (int2)(row, column / 8))) + column % 8;
}

// Copies the work-group's results from its rows, in runs as wide as dst allows.
INLINE void store_rows(Head head, local uint4 *rows) {
    const uint runs = VALUE_SIZE / DST_PIECE;
    _Pragma("unroll 4") for (uint i = get_local_id(0); i < GROUP_QUERIES * runs; i += GROUP) {
        const int query = head.first_query + i / runs, first = i % runs * DST_PIECE;
        local const element *from = result_at(rows, i / runs, first);
        global element *to = head.dst + (offset_t)query * DST_STEP_X + (offset_t)first * DST_STEP_C;
        if (query >= QUERIES) break;
        if (DST_PIECE == 8)
            *(global uint4 *)to = *(local const uint4 *)from;
        else UNROLL
            for (int e = 0; e < DST_PIECE; ++e) to[e] = from[e];
    }
}

kernel WORK_GROUP(GROUP) void attend(ATTENTION_PARAMETERS) {
    SWIZZLED_LOCAL(Shared, shared);
    needs_as_link(MAX(SCORES + SUMS + 32, 168), 1);  // With fewer, even the small tiles spill
    const Head head = OWN_HEAD;
    const uint lane = get_local_id(0) % 32, warp = get_local_id(0) / 32, row = 16 * warp + lane / 4;
    const uint team_row = GROUP_QUERIES > TEAM_QUERIES ? same_for_warp(16 * warp / TEAM_QUERIES) * TEAM_QUERIES : 0;
    const int team_query = head.first_query + team_row;
    local uint4 *scratch = shared->scratch + warp * STEP_KEYS / 16 * WARP_SCRATCH;
    const Block own_queries = {head.query + (offset_t)head.first_query * QUERY_STEP_X, QUERIES - head.first_query,
                               SIZE};
    copy_block(shared->rows, QUERY_LAYOUT, own_queries, get_local_id(0), GROUP);
    UNROLL for (int step = 0; step < STAGES - 1; ++step)
        load_step(shared, head, step);

    float scores[SCORES] = {0}, sums[SUMS] = {0}, highest[2] = {NO_SCORE, NO_SCORE};
    float total[2] = {0, 0};  // Only of the lane's own columns
    NO_UNROLL for (int step = 0; step < head.steps; ++step) {
        wait_for_copies(STAGES - 2);
#if SWIZZLED
        fence_async_proxy();
#endif
        barrier(CLK_LOCAL_MEM_FENCE);
        // A team that has no use for this step only loads. The twin's barriers must not be under that condition.
        if (PTX && GROUP_QUERIES > TEAM_QUERIES &&
            (team_query >= QUERIES || !sees(team_query + TEAM_QUERIES - 1, step * STEP_KEYS))) {
            load_step(shared, head, step + STAGES - 1);
            continue;
        }
        find_products(scores, shared, head, step, team_row);
        find_scores(scores, head, team_query, head.first_query + row, step * STEP_KEYS, lane);
        weigh(scores, sums, highest, total, scratch);
        add_values(sums, scores, shared->values[(uint)step % STAGES], scratch);
    }

    if (CAUSAL) {  // Without a step, the queries may still be on their way.
        wait_for_copies(0);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    UNROLL for (int q = 0; q < 2; ++q) {
        total[q] += from_other_lane(total[q], 1, scratch);
        total[q] = normaliser(total[q] + from_other_lane(total[q], 2, scratch));
    }
    UNROLL for (int i = 0; i < SUMS; i += 2)
        *(local uint *)result_at(shared->rows, row + 8 * query_of(i), column_of(lane, i)) =
            pack_pair(sums[i] * total[query_of(i)], sums[i + 1] * total[query_of(i)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    store_rows(head, shared->rows);
}
