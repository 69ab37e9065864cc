// What becomes of the sum of a product, which starts as the bias, on its way to memory.
#pragma once

#pragma parameter token EPILOGUE              // The code of an Expression, from define_epilogue
#pragma parameter bool HAS_RESIDUAL, BLENDED  // Whether it reads the residual, and alpha and beta

#include "expression.h"

// The sources are the sum, an element of the residual, and alpha and beta: the factors by which a blend
// multiplies those two.
INLINE float epilogue(float source0, float source1, float source2, float source3){EPILOGUE}
// An epilogue that needs more than the sum has a pass of its own over all of a work-item's sums, number 0, so that all
// loads of the residual come before the first store. Any other runs as a sum is stored.
#define HAS_BLENDING_PASS (BLENDED || HAS_RESIDUAL)
#define STORING_PASS 1
#define FOR_EACH_PASS(pass) UNROLL for (int pass = !HAS_BLENDING_PASS; pass <= STORING_PASS; ++pass)

INLINE float as_stored(float sum) {
    return HAS_BLENDING_PASS ? sum : epilogue(sum, 0, 1, 1);
}
