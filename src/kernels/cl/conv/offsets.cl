// Fills the table of an indirect convolution, [tap][output pixel of one image]: the offset, in elements from the start
// of the image, of the input under that tap, or -1 in the padding. One work-item writes one entry of the window.
#include "conv/problem.h"

kernel void fill_offsets(TENSOR(int, table), int2 begin, int2 size) {
    if (get_global_id(0) >= (size_t)size.x * size.y) return;
    const int pixel = begin.x + get_global_id(0) % size.x, tap = begin.y + get_global_id(0) / size.x;
    const int4 at = first_input(unravel(pixel, XYZN(DST))) + unravel(tap, XYZ(KERNEL, 1)) * XYZ(DILATION, 0);
    table[table_offset + (size_t)tap * IMAGE_PIXELS + pixel] = inside(at, XYZN(SRC)) ? OFFSET(SRC, at) : -1;
}
