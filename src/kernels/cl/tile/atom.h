// An *atom* is a matrix instruction, with the loop that runs it over one stage. Each is a row of MatrixAtom.cpp, and a
// header in atoms/ that defines:
//
//   ITEM_SLOTS, ITEM_FILTERS   how many of each a work-item has sums for
//   team_slot, team_filter     which of its team's a lane's s-th slot and f-th filter are
//   sum_index                  where their sum is among its SUMS
//   packed_place               the row and the term of the i-th weight of a tap, in WEIGHTS_AS_ATOM
//   packed_value               that weight, rounded as the instruction wants it
//   start_products             adds the products of one stage to the sums
//
// An ASYNC_ATOM only starts the products. It also defines pin_sums, commit_products and wait_for_products, which for
// any other do nothing.
#pragma once

#pragma parameter token ATOM        // The header
#pragma parameter bool ASYNC_ATOM   // Whether its products run in the background, as wgmma's do
#pragma parameter bool MATRIX_UNIT  // False for plain multiply-adds

#include "tile/stage.h"
#include ATOM

STATIC_ASSERT(ITEM_SLOTS *ITEM_FILTERS *MARCH_TAPS == SUMS, the_host_agrees_on_the_sums_of_an_atom);

// What a kernel must declare for the atom's sake.
#ifndef TEAM_ATTRIBUTE
#define TEAM_ATTRIBUTE
#endif
#define GROUP_OF_TEAMS(size) WORK_GROUP(size) TEAM_ATTRIBUTE

#if !ASYNC_ATOM
// Keeps the compiler from moving its own uses of the sums across this point.
INLINE void pin_sums(accumulator *sums) {}
// Closes a batch of products.
#define commit_products()
// Waits until at most `pending` batches, a literal, are under way.
#define wait_for_products(pending)
#endif

INLINE void multiply(accumulator *sums, Seat seat, local const uint4 *inputs, local const uint4 *weights) {
    pin_sums(sums);
    start_products(sums, seat, inputs, weights);
    commit_products();
    wait_for_products(0);
    pin_sums(sums);
}
