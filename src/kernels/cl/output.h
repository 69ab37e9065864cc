// The elements of a destination. Its parameters come from define_output.
#pragma once

#pragma parameter token OUTPUT  // Names a header of types/
#pragma parameter int DST_BYTES
#pragma parameter bool STORES_SUMS  // Whether that is s32

#include "element.h"
#include "types/s32.h"

typedef PASTE(OUTPUT, _element) output;
STATIC_ASSERT(sizeof(output) == DST_BYTES, the_host_agrees_on_the_output);
#define to_output PASTE(OUTPUT, _from_float)

// Outputs may be wider than inputs. Those of bytes may have any type.
#if QUANTIZED
DEFINE_STORE(store_outputs, OUTPUT)

// A sum of products of bytes as the epilogue takes it; see Requantization.h and types/s32.h.
INLINE float scaled(int sum, float scale) { return STORES_SUMS ? as_float(sum) : sum * scale; }
#elif DST_BYTES == ELEMENT_BYTES
#define load_outputs(values, from, count, present) load_run_or(values, from, count, present, 0)
#define store_outputs store_run
#else
#define load_outputs load_floats
#define store_outputs store_floats
#endif
