// A depthwise convolution and the pointwise one after it, in register tiles, with no local memory and no barrier.
//
// It is register.cl's tile of M0 pixels of a row by N0 filters, whose inputs are computed where that would load them.
// Every column needs the same inputs, so a TEAM of neighbouring columns shares that work. In each *round*, each member
// computes the depthwise outputs of a different step, rounds them as if they were stored, and keeps them in registers.
// The team then takes those steps. At turn t, member i gets its inputs from member i ^ t, by a shuffle:
//
//                  member 0   member 1   member 2   member 3
//     computes      step 0     step 1     step 2     step 3
//     turn 1 takes  step 1     step 0     step 3     step 2       The weights are packed in this order.
//     turn 2 takes  step 2     step 3     step 0     step 1
//
// So each depthwise output is computed once for each team of a tile. Where the compiler's sub-groups are smaller than
// a team, or it has no shuffles, the rounds are shorter, down to one step that each member computes for itself.
//
// SRC and the geometry are those of the depthwise convolution. Its weights are rows of floats, with the bias as the
// last: [TAPS + 1][CHANNELS]. A step is computed in PASSES of RUN channels, where the registers are too few for all K0
// at once. RUN divides the channels, and zeros fill up the last round.
#pragma parameter int GROUP
#pragma parameter token INNER_ACTIVATION  // That of the depthwise convolution
#pragma parameter float INNER_ACTIVATION_A, INNER_ACTIVATION_B

#define STEPS_BACK false  // depthwise_box.h expects evenly spaced boxes

#include "conv/depthwise_box.h"
#include "conv/register_tile.h"
#include "sub_group.h"

STATIC_ASSERT(K0 % RUN == 0 && INPUT_RUN == K0 && BOX_X == M0, depthwise_boxes_are_the_inputs_of_a_step);
STATIC_ASSERT(GROUP % TEAM == 0 && LANES % TEAM == 0 && VISIT_STEPS % TEAM == 0, teams_and_rounds_are_whole);

#define PASSES (K0 / RUN)
#define RUN_WORDS CEIL_DIV(RUN *ELEMENT_BYTES, 4)
#define STEP_WORDS (PASSES * RUN_WORDS)

// For register_step.h.
typedef Run Input;
#define SOURCE_PARAMETERS uint turn
#define SOURCE turn
#define BEGIN_STEP
#define END_STEP ++turn

INLINE uint word_of_member(Input pixel, int i, uint turn) {
    return i >= STEP_WORDS ? 0 : TEAM > 1 ? shuffle_xor(run_word(pixel, i), turn) : run_word(pixel, i);
}

INLINE void load_pixel(Run runs[INPUT_RUNS], SOURCE_PARAMETERS, Input pixel, int count) {
#define WORD(i) word_of_member(pixel, i, turn)
    runs[0] = (Run)(LIST(4, WORD));
}

#include "conv/register_step.h"

// The steps of a round: as many members of a team as can shuffle with each other.
INLINE uint round_steps(void) {
#define MEETS(members) (members <= TEAM && can_shuffle(members / 2, GROUP))
    return MEETS(16) ? 16 : MEETS(8) ? 8 : MEETS(4) ? 4 : MEETS(2) ? 2 : 1;
}

INLINE void activate_run(uint words[RUN_WORDS], const float sums[RUN], bool real) {
    float values[RUN + 1];  // A lone element of two bytes is half of a word
    UNROLL for (int c = 0; c <= RUN; ++c)
        values[c] = c < RUN ? INNER_ACTIVATION(sums[c % RUN], INNER_ACTIVATION_A, INNER_ACTIVATION_B) : 0;
    UNROLL for (int i = 0; i < RUN_WORDS; ++i)
        words[i] = real ? PASTE(ELEMENT, _word_of)(values + i * PER_WORD(ELEMENT)) : 0;
}

// One pass: the depthwise outputs for one of a step's runs of channels.
LARGE_INLINE void compute_run(uint words[M0][STEP_WORDS], global const element *src, global const float *rows,
                              int4 first_output, uint step, int pass) {
    const uint run = step * PASSES + pass;
    const bool real = VISIT_STEPS * PASSES == RUNS || run < RUNS;
    const int channel = real ? run * RUN : 0;
    float biases[RUN], sums[1][M0][RUN];
    load_operands(biases, rows + TAPS * CHANNELS + channel);
    begin_row(sums[0], biases);
    add_windows(sums, src, rows + channel, first_output, channel);
#define ACTIVATE(m) activate_run(words[m] + pass * RUN_WORDS, sums[0][m], real)
    LIST(M0, ACTIVATE);
}

LARGE_INLINE void compute_inputs(Input pixels[M0], global const element *src, global const float *rows,
                                 int4 first_output, uint step) {
    uint words[M0][STEP_WORDS];
#define COMPUTE_RUN(pass) compute_run(words, src, rows, first_output, step, pass)
    UNROLLED(PASSES, COMPUTE_RUN);
#define HELD_WORD(m, i) (i < STEP_WORDS ? words[m][i % STEP_WORDS] : 0)
#define HOLD(m) pixels[m] = (Run)(HELD_WORD(m, 0), HELD_WORD(m, 1), HELD_WORD(m, 2), HELD_WORD(m, 3))
    LIST(M0, HOLD);
}

kernel WORK_GROUP(GROUP) void convolve(LAUNCH_PARAMETERS, TENSOR(const float, rows) IMAGE_PARAMETER) {
    const Launch launch = LAUNCH;
    // `src` is passed even if it shares the buffer of dst, since Mesa would hold the choice in two registers.
    src += LONGS(numbers).s0, rows += rows_offset;
    // All of a work-group must shuffle, so teams beyond the last repeat it, and store nothing.
    const index_t item = (index_t)get_group_id(0) * GROUP + item_in_group(), items = (index_t)launch.tiles * COLUMNS;
    offset_t tile = 0;
    int column = 0;
    claim_tile(&launch, min(item, items - TEAM + item % TEAM), &tile, &column);

    Sums sums[M0];
    Factors products[M0];
    int windows[M0];
    const Sums biases = column_biases(&launch, 0, column * N0);
    UNROLL for (int m = 0; m < M0; ++m)
        sums[m] = biases, windows[m] = 0;

    global const element *next_weights = seek_weights(launch.weights, column, (int4)0);
    uint step = first_step(column, (int4)0);
    NO_UNROLL for (uint done = 0; done < VISIT_STEPS; done += round_steps()) {
        Input pixels[STEP_TAPS][M0];
        compute_inputs(pixels[0], src, rows, BOX_CORNER(tile), done ^ (uint)column % TEAM);
        uint turn = 0;
        ADD_STEPS(round_steps())
    }

    if (item < items) store_tile(&launch, tile, 0, column * N0, sums, windows);
}
