// What the register and depthwise kernels need to multiply bytes, four at a time, and what floats have in its place.
// Its parameters come from define_products.
#pragma once

#pragma parameter int WEIGHT_PARTS  // See weight_part

#include "conv/epilogue.h"
#include "run.h"

#if QUANTIZED
#include "dot.h"

#define PER_PRODUCT 4  // The terms of one product

// Some instructions need signed inputs, and some unsigned ones. Inputs of the other kind have their top bit *flipped*
// as they are loaded. That moves them all by 128, which the sums' starts make up for; see quantized.h.
#define FLIP (FLIPS_INPUTS ? 0x80808080u : 0u)
#define SIGNED_INPUTS (SIGNED_ELEMENTS != FLIPS_INPUTS)
#define PADDING_WORD ((uchar)(INPUT_ZERO) * 0x01010101u ^ FLIP)

INLINE Run flipped(Run run) { return run ^ FLIP; }
// Weights are packed as signed bytes.
INLINE int add_dot(int sum, uint inputs, uint weights) { return dot4(inputs, SIGNED_INPUTS, weights, true, sum); }
#else
#define PER_PRODUCT 1
#define PADDING_WORD 0u

INLINE Run flipped(Run run) { return run; }
#define load_run_scales(scales, launch, channel, count)
#define scaled(sum, scale) (sum)
#endif

// Whether padding is zeros, so that taps on it can be left out.
#define SKIPS_PADDING (PADDING_WORD == 0)
