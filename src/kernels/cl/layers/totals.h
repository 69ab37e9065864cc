// What a reduction knows of some elements of a line, and how two such Totals become one. The fields hold bits:
//
//                   x                     y                                  z
//   COMBINED, MEAN  their combination
//   POSITION        the extreme           its place, or -1 if there is none
//   MOMENTS         their mean            the sum of (element - x)^2         how many they are
//   EXPONENTIALS    the largest           the sum of exp(element - x)
//
// Squares and exponentials are taken relative to x, so they neither cancel nor overflow wherever the elements lie.
#pragma once

#include "layers/combine.h"
#include "layers/sources.h"

#pragma parameter token TOTAL_KIND   // One of those above
#pragma parameter bool PREFERS_LAST  // Which of several equal extremes a POSITION names
#pragma parameter int FIELDS         // How many fields are in use

enum { COMBINED, MEAN, POSITION, MOMENTS, EXPONENTIALS };

typedef PASTE(FIELD, 4) Total;

INLINE Total of_number(Number value, int place) { return (Total)(field_of(value), (FIELD)place, 0, 0); }
INLINE Total of_floats(float x, float y, float z) { return (Total)(as_uint(x), as_uint(y), as_uint(z), 0); }

INLINE Total of_nothing(void) {
    if (TOTAL_KIND == MOMENTS) return of_floats(0, 0, 0);
    // A finite floor keeps elements of -infinity from making NaN.
    return TOTAL_KIND == EXPONENTIALS ? of_floats(-FLT_MAX, 0, 0) : of_number(neutral(), -1);
}

// The place of an extreme, given the one so far and one more value. A NaN is the extreme of any that it is among.
INLINE int with_place(int so_far, Number extreme, Number value, int place) {
    if (TOTAL_KIND != POSITION || !(value == extreme || (IS_FLOAT && isnan((float)value)))) return so_far;
    return PREFERS_LAST ? max(so_far, place) : (int)min((uint)so_far, (uint)place);
}

INLINE Total merge(Total a, Total b) {
    if (TOTAL_KIND == MOMENTS) {
        const float count = float_in(a.z) + float_in(b.z), gap = float_in(b.x) - float_in(a.x);
        const float move = float_in(a.z) == 0 ? gap : gap * float_in(b.z) / count;
        return of_floats(float_in(a.x) + move, float_in(a.y) + float_in(b.y) + move * (gap * float_in(a.z)), count);
    }
    if (TOTAL_KIND == EXPONENTIALS) {
        const float top = fmax(float_in(a.x), float_in(b.x));
        return of_floats(top, float_in(a.y) * exp(float_in(a.x) - top) + float_in(b.y) * exp(float_in(b.x) - top), 0);
    }
    const Number both = combine(number_in(a.x), number_in(b.x));
    return of_number(both, with_place(with_place(-1, both, number_in(a.x), a.y), both, number_in(b.x), b.y));
}

// The total of `count` values, at most BATCH * RUN. Each has its place in the line, or -1 if it is to be left out.
INLINE Total total_of(const Number *values, const int *places, int count) {
#define EACH_VALUE UNROLL for (int i = 0; i < BATCH * RUN; ++i) if (i < count)
    if (TOTAL_KIND == MOMENTS) {
        float present = 0, sum = 0, squares = 0;
        EACH_VALUE present += places[i] >= 0, sum += places[i] >= 0 ? values[i] : 0;
        const float mean = sum / fmax(present, 1);
        EACH_VALUE squares += places[i] >= 0 ? (values[i] - mean) * (values[i] - mean) : 0;
        return of_floats(mean, squares, present);
    }
    if (TOTAL_KIND == EXPONENTIALS) {
        float top = -FLT_MAX, sum = 0;
        EACH_VALUE top = fmax(top, places[i] >= 0 ? (float)values[i] : top);
        EACH_VALUE sum += places[i] >= 0 ? exp(values[i] - top) : 0;
        return of_floats(top, sum, 0);
    }
    Number all = neutral();
    int place = -1;
    EACH_VALUE all = combine(all, places[i] >= 0 ? values[i] : neutral());
    EACH_VALUE place = with_place(place, all, values[i], places[i]);
    return of_number(all, place);
}

// The variables that Expression::code reads, for a whole line of `length` elements.
#define DECLARE_TOTALS(total, length)                                                   \
    MAY_READ Number total0 = number_in(total.x) / (TOTAL_KIND == MEAN ? (length) : 1);  \
    MAY_READ float total1 = float_in(total.y) / (TOTAL_KIND == MOMENTS ? (length) : 1); \
    MAY_READ int total2 = total.y;
