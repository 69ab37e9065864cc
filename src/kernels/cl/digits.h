// Turns a work-item's number into coordinates. Expects define_elements.
#pragma once

#include "prelude.h"

// Removes the lowest digit, in a constant base, from a number.
INLINE index_t take_digit(index_t *number, index_t base) {
    const index_t digit = *number % base;
    *number /= base;
    return digit;
}
