// The elements of a destination that has DST_BYTES each: it is of the inputs' type, or F32.
#pragma once

#include "element.h"

#if DST_BYTES == ELEMENT_BYTES
typedef element output;
#define to_output to_element
#else
typedef float output;
#define to_output
#endif
