#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "arm_like/core/TensorInfo.h"
#include "arm_like/function_info/RecurrentInfo.h"

namespace arm_like {

/// A tensor's stride in elements; zero along a dimension of size 1, where it cannot matter.
int64_t element_stride(const TensorInfo &info, size_t dimension);
/// Requires at most `rank` dimensions, of which the fastest has no gaps.
TensorInfo require_rows(const TensorInfo &info, size_t rank, std::string_view role);
/// How many neighbouring elements of a row one aligned access of up to 16 bytes can move. The result divides `width`,
/// the offset and every stride.
int64_t row_run(const TensorInfo &info, int64_t width);

/// A tensor seen as a batch of sequences. Step `time` of `sequence`, which is `row` in a SequenceSchedule, starts at
/// row * row_stride + time * time_stride + sequence * sequence_stride.
struct SequenceTensor {
    TensorInfo info;
    SequenceLayout layout = SequenceLayout::PACKED;
    int64_t width = 0, rows = 0;
    int64_t steps = 0, batch = 0;  ///< Zero if packed
    int64_t row_stride = 0, time_stride = 0, sequence_stride = 0;

    SequenceTensor() = default;
    /// `role` names the tensor in errors.
    SequenceTensor(const TensorInfo &tensor, SequenceLayout tensor_layout, std::string_view role);

    bool is_packed() const { return layout == SequenceLayout::PACKED; }
    /// A dense tensor of the same sequences with another width.
    TensorInfo with_width(int64_t new_width) const;
};

std::string_view layout_name(SequenceLayout layout);

/// The lengths of a batch, and the order in which kernels take its steps: see cl/lstm/schedule.h.
///
/// Each step of each sequence has a *row*, numbered as in SequenceLayout::PACKED. For the lengths 2, 3 and 1:
///
///                   step 0  step 1  step 2
///     sequence 1       0       3       5
///     sequence 0       1       4
///     sequence 2       2
///
/// Full sequences that are time-major lie in that order already. Full ones that are batch-major can be numbered as they
/// lie instead, which table() does with `batch_major_rows`.
class SequenceSchedule {
public:
    /// For sequences that must fit into each of `tensors`. No lengths mean full sequences.
    SequenceSchedule(const std::vector<SequenceTensor> &tensors, const std::vector<int> &lengths);

    /// Throws, and changes nothing, unless the lengths fit.
    void set_lengths(const std::vector<int> &lengths);
    /// Changes whenever the lengths do, and is never zero.
    uint64_t version() const { return _version; }

    int64_t batch() const { return _batch; }
    int64_t most_steps() const { return _most_steps; }
    int64_t longest() const { return static_cast<int64_t>(_live.size()); }
    int64_t rows() const { return _rows; }
    bool is_full() const { return _rows == _batch * _most_steps; }
    /// How many sequences are longer than `step`.
    int live(int64_t step) const { return _live[step]; }

    /// What the kernels read: each sequence's id, length and row, longest first, and then each step's first row.
    std::vector<int32_t> table(bool batch_major_rows) const;
    TensorInfo table_info() const { return TensorInfo::vector(3 * _batch + _most_steps, DataType::S32); }

private:
    int64_t _batch, _most_steps = INT32_MAX, _most_rows = INT32_MAX, _rows = 0;
    std::vector<int> _lengths, _live;
    uint64_t _version = 0;
};

}  // namespace arm_like
