// The elements of a destination. Expects define_output.
#pragma once

#include "element.h"

typedef PASTE(OUTPUT, _element) output;
#define to_output PASTE(OUTPUT, _from_float)
