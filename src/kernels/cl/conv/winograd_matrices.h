// The matrices of Winograd's F(4, 3) along one axis: four outputs take six products instead of twelve. The same points
// give F(3, 4) and F(2, 5). An axis with one tap has one point.
#pragma once

#include "prelude.h"

// The points are 0, +-NEAR, +-FAR and infinity. Those of the textbooks, 1 and 2, give about thrice the error.
#define NEAR 0.625f
#define FAR 1.5f
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)
#define AT_INFINITY 5

// clang-format off
constant float POINTS_FROM_INPUTS[6][6] = {
    {NEAR2 * FAR2, 0,            -NEAR2 - FAR2, 0,             1, 0},
    {0,            -NEAR * FAR2, -FAR2,         NEAR,          1, 0},
    {0,            NEAR * FAR2,  -FAR2,         -NEAR,         1, 0},
    {0,            -FAR * NEAR2, -NEAR2,        FAR,           1, 0},
    {0,            FAR * NEAR2,  -NEAR2,        -FAR,          1, 0},
    {0,            NEAR2 * FAR2, 0,             -NEAR2 - FAR2, 0, 1}};

// The powers of the finite points.
constant float POWERS[5][5] = {
    {1, 1,             1,             1,           1},
    {0, NEAR,          -NEAR,         FAR,         -FAR},
    {0, NEAR2,         NEAR2,         FAR2,        FAR2},
    {0, NEAR2 * NEAR,  -NEAR2 * NEAR, FAR2 * FAR,  -FAR2 * FAR},
    {0, NEAR2 * NEAR2, NEAR2 * NEAR2, FAR2 * FAR2, FAR2 * FAR2}};
// clang-format on

// The product of a finite point's distances from the others.
INLINE float distances(int point) {
    return point == 0 ? NEAR2 * FAR2 : 2 * (point <= 2 ? NEAR2 : -FAR2) * (NEAR2 - FAR2);
}

typedef enum { INPUTS_TO_POINTS, TAPS_TO_POINTS, POINTS_TO_OUTPUTS } Transform;

// What value `from` adds to value `to`, for a kernel of `taps`.
INLINE float coefficient(Transform transform, int taps, int to, int from) {
    if (taps == 1) return 1;
    if (transform == INPUTS_TO_POINTS) return POINTS_FROM_INPUTS[to][from];
    if (transform == POINTS_TO_OUTPUTS) return from == AT_INFINITY ? to == 6 - taps : POWERS[to][from];
    return to == AT_INFINITY ? from == taps - 1 : POWERS[from][to] * (1 / distances(to));
}
