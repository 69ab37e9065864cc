// F32. Each type's header has these names, after the type's own; element.h and output.h choose among them.
#pragma once

#include "prelude.h"

typedef float f32_element;  // As it lies in memory
#define f32_minus_infinity (-INFINITY)

INLINE float f32_to_float(f32_element value) { return value; }
// Rounds to nearest, ties to even.
INLINE f32_element f32_from_float(float value) { return value; }
// A vector of `count` floats from as many elements in private memory.
#define f32_load_floats(count, from) vload##count(0, from)
