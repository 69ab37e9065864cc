#pragma once

#include <memory>
#include <string>

#include "arm_like/core/Coordinates.h"
#include "arm_like/core/CoreTypes.h"
#include "arm_like/core/QuantizationInfo.h"
#include "arm_like/core/Strides.h"
#include "arm_like/core/TensorShape.h"

namespace arm_like {

/// A tensor's shape, type and layout, and where each element lies in its buffer.
class TensorInfo {
public:
    /// An empty description. Given as a destination, it is filled in by `configure`.
    TensorInfo() = default;
    /// A dense tensor. `num_channels` counts the numbers in one element and must be 1.
    TensorInfo(const TensorShape &shape, size_t num_channels, DataType type, DataLayout layout = DataLayout::NCHW);
    /// The same for a quantised type.
    TensorInfo(const TensorShape &shape, size_t num_channels, DataType type, QuantizationInfo quantization);

    /// @name Dense tensors with their sizes in reading order, slowest first
    /// @{
    static TensorInfo nhwc(size_t n, size_t h, size_t w, size_t c, DataType type);
    static TensorInfo nchw(size_t n, size_t c, size_t h, size_t w, DataType type);
    static TensorInfo ndhwc(size_t n, size_t d, size_t h, size_t w, size_t c, DataType type);
    static TensorInfo ncdhw(size_t n, size_t c, size_t d, size_t h, size_t w, DataType type);
    static TensorInfo matrix(size_t rows, size_t columns, DataType type);
    static TensorInfo vector(size_t length, DataType type);
    /// @}

    /// Describes a dense tensor, keeping the layout.
    void init(const TensorShape &shape, size_t num_channels, DataType type);
    /// Describes a tensor with any strides, inside a buffer of `total_size_in_bytes`, keeping the layout.
    void init(const TensorShape &shape, size_t num_channels, DataType type, const Strides &strides_in_bytes,
              size_t offset_first_element_in_bytes, size_t total_size_in_bytes);

    /// Sets the shape and makes the tensor dense.
    TensorInfo &set_tensor_shape(const TensorShape &shape);
    /// Sets the type and makes the tensor dense.
    TensorInfo &set_data_type(DataType type);
    /// Names the axes anew. No element moves.
    TensorInfo &set_data_layout(DataLayout layout);
    /// What the elements of a quantised type stand for. Functions read it in `configure`.
    TensorInfo &set_quantization_info(const QuantizationInfo &quantization);
    /// Weights marked as not constant are read again on every run.
    TensorInfo &set_are_values_constant(bool constant);

    const TensorShape &tensor_shape() const { return _shape; }
    size_t num_dimensions() const { return _shape.num_dimensions(); }
    /// Counts from the fastest dimension.
    size_t dimension(size_t index) const { return _shape[index]; }
    /// Throws if the layout has no such axis.
    size_t dimension(DataLayoutDimension axis) const { return _shape[get_data_layout_dimension_index(_layout, axis)]; }
    DataType data_type() const { return _type; }
    DataLayout data_layout() const { return _layout; }
    const QuantizationInfo &quantization_info() const { return _quantization; }
    size_t num_channels() const { return 1; }
    size_t element_size() const { return data_size_from_type(_type); }
    const Strides &strides_in_bytes() const { return _strides; }
    size_t offset_first_element_in_bytes() const { return _offset; }
    /// From the start of the buffer. The place is not checked.
    size_t offset_element_in_bytes(const Coordinates &place) const;
    /// The bytes that the buffer must have; zero for an empty description.
    size_t total_size() const { return _total_size; }
    bool are_values_constant() const { return _constant; }
    /// Whether the elements follow each other with no gaps, fastest dimension first.
    bool is_dense() const;
    /// Whether the buffer holds anything besides the elements.
    bool has_padding() const { return _total_size != _shape.total_size() * element_size(); }

    /// The part that starts at `origin`, in the same buffer.
    TensorInfo sub_tensor(const TensorShape &shape, const Coordinates &origin) const;
    std::unique_ptr<TensorInfo> clone() const { return std::make_unique<TensorInfo>(*this); }
    /// The type and the named axes, such as "F16 [N=1, H=56, W=56, C=64]".
    std::string describe() const;
    bool operator==(const TensorInfo &) const = default;

private:
    TensorShape _shape;
    Strides _strides;
    size_t _offset = 0, _total_size = 0;
    DataType _type = DataType::UNKNOWN;
    DataLayout _layout = DataLayout::NCHW;
    QuantizationInfo _quantization;
    bool _constant = true;
};

/// Arm Compute Library's name for a description that `validate` takes.
using ITensorInfo = TensorInfo;

}  // namespace arm_like
