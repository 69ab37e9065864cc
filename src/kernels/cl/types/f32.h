// F32. Each type's header has these names, after the type's own; element.h and output.h choose among them.
#pragma once

#include "prelude.h"

typedef float f32_element;  // As it lies in memory
#define f32_minus_infinity (-INFINITY)

INLINE float f32_to_float(f32_element value) { return value; }
// The same for a variable that is a VECTOR_OF `count` scalars.
#define f32_scalar float
#define f32_to_floats(count, elements) (elements)
// Rounds to nearest, ties to even.
INLINE f32_element f32_from_float(float value) { return value; }

// The i-th of the elements that share a word, for a constant i, and the word that holds as many values as fit.
INLINE float f32_in_word(uint word, int i) { return as_float(word); }
INLINE uint f32_word_of(const float *values) { return as_uint(values[0]); }
