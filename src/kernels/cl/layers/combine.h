// An associative operation, such as a sum. Expects define_combination.
#pragma once

#include "expression.h"

#pragma parameter token NUMBER                // The type of its operands in registers
#pragma parameter token COMBINATION, NEUTRAL  // What Expression::code wrote for it, and for its neutral element
#pragma parameter token FIELD                 // An unsigned type that holds the bits of one
#pragma parameter bool IS_FLOAT

typedef NUMBER Number;

#define float_in(field) as_float((uint)(field))
#if IS_FLOAT
#define number_in float_in
#define field_of as_uint
#else
#define number_in(field) ((Number)(field))
#define field_of(number) ((FIELD)(number))
#endif

INLINE Number combine(Number source0, Number source1){COMBINATION} INLINE Number neutral(void) { NEUTRAL }
