// The activation functions, named as in ActivationFunction. Each returns NaN for NaN, which fmax and fmin would not.
// Like operations.h, this file is shared with the host, and its includer defines `real` and the arithmetic of
// prelude.h.
#pragma once

INLINE real at_least(real x, real low) { return x < low ? low : x; }
INLINE real at_most(real x, real high) { return x > high ? high : x; }
INLINE real logistic(real x, real slope) { return reciprocal(1 + two_to_the(x * (slope * -M_LOG2E_F))); }

// The chance that a normal variable exceeds t deviations, to 2.2e-7 for t from 0 to 14. It is cheaper than erf.
// The polynomial is a minimax fit to its logarithm, with the chance as the weight.
INLINE real normal_tail(real t) {
    const real high_terms = 0.00786958635f + t * (-0.00071387447f + t * 2.83386307e-05f);
    return two_to_the(-1 + t * (-1.15112293f + t * (-0.459030122f + t * (-0.0530637167f + t * high_terms))));
}

INLINE real activation_identity(real x, real a, real b) { return x; }
INLINE real activation_logistic(real x, real a, real b) { return logistic(x, 1); }
INLINE real activation_tanh(real x, real a, real b) { return a * tanh(b * x); }
INLINE real activation_relu(real x, real a, real b) { return at_least(x, 0); }
INLINE real activation_bounded_relu(real x, real a, real b) { return at_most(at_least(x, 0), a); }
INLINE real activation_lu_bounded_relu(real x, real a, real b) { return at_most(at_least(x, b), a); }
INLINE real activation_leaky_relu(real x, real a, real b) { return x > 0 ? x : a * x; }
INLINE real activation_soft_relu(real x, real a, real b) { return at_least(x, 0) + log1p(exp(-fabs(x))); }
INLINE real activation_elu(real x, real a, real b) { return x >= 0 ? x : a * expm1(x); }
INLINE real activation_abs(real x, real a, real b) { return fabs(x); }
INLINE real activation_square(real x, real a, real b) { return x * x; }
INLINE real activation_sqrt(real x, real a, real b) { return sqrt(x); }
INLINE real activation_linear(real x, real a, real b) { return a * x + b; }
INLINE real activation_hard_swish(real x, real a, real b) { return x * (at_most(at_least(x + 3, 0), 6) * (1.0f / 6)); }
INLINE real activation_swish(real x, real a, real b) { return x * logistic(x, a); }
INLINE real activation_hard_sigmoid(real x, real a, real b) { return at_most(at_least(a * x + b, 0), 1); }
INLINE real activation_softsign(real x, real a, real b) { return x / (1 + fabs(x)); }
INLINE real activation_thresholded_relu(real x, real a, real b) { return x <= a ? 0 : x; }

INLINE real activation_gelu(real x, real a, real b) {
    const real t = fmin(fabs(x), (real)14);
    return max_or_nan(x, 0) - t * normal_tail(t);
}
