// Copies a matrix or a vector of any strides into its place among the packed parameters (weights.h), one element a
// work-item. The matrix there has `packed_rows` rows, and `start` counts operands.
#include "lstm/weights.h"

kernel void lstm_pack(TENSOR(const element, src), long row_step, long column_step, int rows, int columns,
                      global operand *packed, long start, int packed_rows) {
    const int row = get_global_id(0) / columns, column = get_global_id(0) % columns;
    if (row >= rows) return;
    packed[start + ((long)(column / CHUNK) * packed_rows + row) * CHUNK + column % CHUNK] =
        to_operand(src[src_offset + row * row_step + column * column_step]);
}
