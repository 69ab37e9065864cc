// Builds only if the compiler offers shuffles. A driver may list their extension, yet keep it for a later OpenCL C.
#include "sub_group.h"

#ifndef SHUFFLE_XOR
#error the compiler has no shuffles
#endif

kernel void swap_neighbours(global uint *values) { values[item_in_group()] = shuffle_xor(values[item_in_group()], 1); }
