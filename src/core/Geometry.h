#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "arm_like/core/TensorInfo.h"
#include "arm_like/core/Window.h"

namespace arm_like {

/// One number for each spatial axis: x (width), y (height), z (depth). 1D and 2D are 3D with unit axes.
using Xyz = std::array<int64_t, 3>;

constexpr int64_t product(const Xyz &v) { return v[0] * v[1] * v[2]; }
/// The values of a size that the user gave. Throws if one is too large to be meant, as a wrapped negative number is.
Xyz xyz(const Size3D &size);
/// Outermost first and without leading unit axes, as the tool takes sizes: "56x56".
std::string describe(const Xyz &size);

/// One number for each axis of a batch of volumes.
struct Axes {
    Xyz space{1, 1, 1};
    int64_t channel = 1, batch = 1;

    bool operator==(const Axes &) const = default;
};

/// A tensor of any layout seen as a batch of volumes with channels. Strides and the offset count elements.
struct Volume {
    Axes size, stride;
    int64_t offset = 0;
    DataType type = DataType::UNKNOWN;

    Volume() = default;
    /// Reads `info` in `layout`. `role` names the tensor in errors.
    Volume(const TensorInfo &info, DataLayout layout, std::string_view role);

    int64_t element_bytes() const { return data_size_from_type(type); }
    int64_t elements() const { return product(size.space) * size.channel * size.batch; }
    /// The distance from the first element to one past the last.
    int64_t span() const;
    /// How many neighbouring channels one aligned access of up to 16 bytes can move, when accesses start at multiples
    /// of `start`. It is 1 for channels-first tensors.
    int64_t channel_run(int64_t start = 0) const;
    /// The same for neighbouring pixels of a row. It is 1 for channels-last tensors.
    int64_t row_run(int64_t start = 0) const;
    /// The same for pixels counted through a whole image, whose rows may follow each other without a gap.
    int64_t image_run() const;
};

/// A dense tensor with these sizes.
TensorInfo make_volume(const Axes &size, DataType type, DataLayout layout);
/// The first coordinates and the ends of a window over a tensor in this layout.
std::array<Axes, 2> window_bounds(const Window &window, DataLayout layout);

/// The spatial size that a caller has given a destination; zeros if it is null or empty.
Xyz described_size(const TensorInfo *dst, DataLayout layout);

/// A window that slides over a volume: what convolution and pooling share.
struct Geometry {
    Xyz kernel{1, 1, 1}, stride{1, 1, 1}, dilation{1, 1, 1}, pad_begin{}, pad_end{};

    Geometry &set_padding(const Padding3D &padding);
    /// The inputs that one window spans along an axis.
    int64_t extent(int axis) const { return (kernel[axis] - 1) * dilation[axis] + 1; }
    /// The same for several windows in a row.
    int64_t extent(int axis, int64_t windows) const { return (windows - 1) * stride[axis] + extent(axis); }
    /// Checks the window and counts its positions along each axis. Rounding up can add a last window that starts in the
    /// end padding. PyTorch drops that window and Arm Compute Library keeps it, so it is kept only where the caller's
    /// destination, whose size is `wanted`, has room for it.
    Xyz output_size(const Xyz &input, DimensionRoundingType rounding, const Xyz &wanted = {}) const;
    std::string describe() const;
};

}  // namespace arm_like
