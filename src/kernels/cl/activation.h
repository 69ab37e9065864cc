// The activation functions, named as in ActivationFunction. Each returns NaN for NaN, which fmax and fmin would not.
// Expects define_activation.
#pragma once

#include "prelude.h"

INLINE float at_least(float x, float low) { return x < low ? low : x; }
INLINE float at_most(float x, float high) { return x > high ? high : x; }

INLINE float activation_identity(float x, float a, float b) { return x; }
INLINE float activation_logistic(float x, float a, float b) { return 1 / (1 + exp(-x)); }
INLINE float activation_tanh(float x, float a, float b) { return a * tanh(b * x); }
INLINE float activation_relu(float x, float a, float b) { return at_least(x, 0); }
INLINE float activation_bounded_relu(float x, float a, float b) { return at_most(at_least(x, 0), a); }
INLINE float activation_lu_bounded_relu(float x, float a, float b) { return at_most(at_least(x, b), a); }
INLINE float activation_leaky_relu(float x, float a, float b) { return x > 0 ? x : a * x; }
INLINE float activation_soft_relu(float x, float a, float b) { return at_least(x, 0) + log1p(exp(-fabs(x))); }
INLINE float activation_elu(float x, float a, float b) { return x >= 0 ? x : a * expm1(x); }
INLINE float activation_abs(float x, float a, float b) { return fabs(x); }
INLINE float activation_square(float x, float a, float b) { return x * x; }
INLINE float activation_sqrt(float x, float a, float b) { return sqrt(x); }
INLINE float activation_linear(float x, float a, float b) { return a * x + b; }
INLINE float activation_hard_swish(float x, float a, float b) { return x * (clamp(x + 3, 0.0f, 6.0f) * (1.0f / 6)); }
INLINE float activation_swish(float x, float a, float b) { return x / (1 + exp(-a * x)); }
INLINE float activation_gelu(float x, float a, float b) { return 0.5f * x * (1 + erf(x * M_SQRT1_2_F)); }

INLINE float activate(float x) { return ACTIVATION(x, ACTIVATION_A, ACTIVATION_B); }
