#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "arm_like/core/Half.h"

namespace arm_like {

/// Layers with weights or windows compute on F16, BFLOAT16, F32 and the quantised types, whose tensors have a
/// QuantizationInfo. A BOOL is a byte that is 0 or 1. F64 is for the host only.
// clang-format off
enum class DataType {
    UNKNOWN, U8, U32, S32, F16, F32, S8, U16, S16, U64, S64, F64, BOOL, BFLOAT16,
    QASYMM8,            ///< Unsigned bytes with a scale and a zero point
    QASYMM8_SIGNED,     ///< The same with signed bytes
    QSYMM8_PER_CHANNEL  ///< Weights in signed bytes, with a scale for each filter and no zero point
};
// clang-format on

/// What becomes of an integer that its new type cannot hold.
enum class ConvertPolicy { WRAP, SATURATE };

/// The order of a tensor's axes, slowest first. A 1D signal is a 2D image of height 1.
enum class DataLayout { UNKNOWN, NCHW, NHWC, NCDHW, NDHWC };

/// An axis by its meaning, whatever the layout.
enum class DataLayoutDimension { CHANNEL, HEIGHT, WIDTH, DEPTH, BATCHES };

/// Whether a last window that overhangs the padded input is dropped or kept.
enum class DimensionRoundingType { FLOOR, CEIL };

/// The bytes of one element; zero for UNKNOWN.
size_t data_size_from_type(DataType type);
/// Whether it is F16, BFLOAT16, F32 or F64.
bool is_data_type_float(DataType type);
/// Whether it is QASYMM8, QASYMM8_SIGNED or QSYMM8_PER_CHANNEL.
bool is_data_type_quantized(DataType type);
/// Whether it is QASYMM8 or QASYMM8_SIGNED.
bool is_data_type_quantized_asymmetric(DataType type);
/// The enumerator's name, such as "F16".
std::string string_from_data_type(DataType type);
/// The enumerator's name, such as "NHWC".
std::string string_from_data_layout(DataLayout layout);
/// Where an axis stands in a TensorShape of this layout.
size_t get_data_layout_dimension_index(DataLayout layout, DataLayoutDimension axis);

/// A width and a height: of a window, or its stride or dilation.
struct Size2D {
    Size2D() = default;
    Size2D(size_t w, size_t h) : width(w), height(h) {}
    size_t x() const { return width; }
    size_t y() const { return height; }
    size_t area() const { return width * height; }
    bool operator==(const Size2D &) const = default;

    size_t width = 0, height = 0;
};

/// The same with a depth.
struct Size3D {
    Size3D() = default;
    Size3D(size_t w, size_t h, size_t d) : width(w), height(h), depth(d) {}
    size_t x() const { return width; }
    size_t y() const { return height; }
    size_t z() const { return depth; }
    size_t size() const { return width * height * depth; }
    bool operator==(const Size3D &) const = default;

    size_t width = 0, height = 0, depth = 0;
};

/// The elements before and after the width, the height and the depth.
struct Padding3D {
    Padding3D() = default;
    /// The same at both ends of each axis.
    Padding3D(size_t x, size_t y, size_t z) : Padding3D(x, x, y, y, z, z) {}
    Padding3D(size_t pad_left, size_t pad_right, size_t pad_top, size_t pad_bottom, size_t pad_front, size_t pad_back)
        : left(pad_left), right(pad_right), top(pad_top), bottom(pad_bottom), front(pad_front), back(pad_back) {}
    bool operator==(const Padding3D &) const = default;

    size_t left = 0, right = 0, top = 0, bottom = 0, front = 0, back = 0;
};

/// The strides and padding of a 2D window.
class PadStrideInfo {
public:
    PadStrideInfo(unsigned stride_x = 1, unsigned stride_y = 1, unsigned pad_x = 0, unsigned pad_y = 0,
                  DimensionRoundingType round = DimensionRoundingType::FLOOR)
        : PadStrideInfo(stride_x, stride_y, pad_x, pad_x, pad_y, pad_y, round) {}
    PadStrideInfo(unsigned stride_x, unsigned stride_y, unsigned pad_left, unsigned pad_right, unsigned pad_top,
                  unsigned pad_bottom, DimensionRoundingType round)
        : _stride(stride_x, stride_y), _padding(pad_left, pad_right, pad_top, pad_bottom, 0, 0), _round(round) {}

    /// Along x and y.
    std::pair<unsigned, unsigned> stride() const { return _stride; }
    /// At the left and the top.
    std::pair<unsigned, unsigned> pad() const { return {pad_left(), pad_top()}; }
    unsigned pad_left() const { return _padding.left; }
    unsigned pad_right() const { return _padding.right; }
    unsigned pad_top() const { return _padding.top; }
    unsigned pad_bottom() const { return _padding.bottom; }
    bool has_padding() const { return pad_left() || pad_right() || pad_top() || pad_bottom(); }
    bool padding_is_symmetric() const { return pad_left() == pad_right() && pad_top() == pad_bottom(); }
    DimensionRoundingType round() const { return _round; }

    /// The same window with a unit depth axis.
    Size3D stride_3d() const { return {_stride.first, _stride.second, 1}; }
    const Padding3D &padding_3d() const { return _padding; }

private:
    std::pair<unsigned, unsigned> _stride;
    Padding3D _padding;
    DimensionRoundingType _round;
};

}  // namespace arm_like
