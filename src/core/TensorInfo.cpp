#include "arm_like/core/TensorInfo.h"

#include <vector>

#include "src/core/Arithmetic.h"

namespace arm_like {
namespace {

Strides dense_strides(const TensorShape &shape, DataType type) {
    Strides strides;
    strides.set(0, data_size_from_type(type));
    for (size_t d = 1; d < MAX_DIMS; ++d) strides.set(d, checked_product(strides[d - 1], shape[d - 1]));
    return strides;
}

}  // namespace

TensorInfo::TensorInfo(const TensorShape &shape, size_t num_channels, DataType type, DataLayout layout)
    : _layout(layout) {
    init(shape, num_channels, type);
}

TensorInfo::TensorInfo(const TensorShape &shape, size_t num_channels, DataType type, QuantizationInfo quantization)
    : _quantization(std::move(quantization)) {
    init(shape, num_channels, type);
}

TensorInfo TensorInfo::nhwc(size_t n, size_t h, size_t w, size_t c, DataType type) {
    return {{c, w, h, n}, 1, type, DataLayout::NHWC};
}

TensorInfo TensorInfo::nchw(size_t n, size_t c, size_t h, size_t w, DataType type) {
    return {{w, h, c, n}, 1, type, DataLayout::NCHW};
}

TensorInfo TensorInfo::ndhwc(size_t n, size_t d, size_t h, size_t w, size_t c, DataType type) {
    return {{c, w, h, d, n}, 1, type, DataLayout::NDHWC};
}

TensorInfo TensorInfo::ncdhw(size_t n, size_t c, size_t d, size_t h, size_t w, DataType type) {
    return {{w, h, d, c, n}, 1, type, DataLayout::NCDHW};
}

TensorInfo TensorInfo::matrix(size_t rows, size_t columns, DataType type) { return {{columns, rows}, 1, type}; }

TensorInfo TensorInfo::vector(size_t length, DataType type) { return {{length}, 1, type}; }

void TensorInfo::init(const TensorShape &shape, size_t num_channels, DataType type) {
    init(shape, num_channels, type, dense_strides(shape, type), 0,
         checked_product(shape.total_size(), data_size_from_type(type)));
}

void TensorInfo::init(const TensorShape &shape, size_t num_channels, DataType type, const Strides &strides_in_bytes,
                      size_t offset_first_element_in_bytes, size_t total_size_in_bytes) {
    require(num_channels == 1, "num_channels is {}, but an element is one number: put channels in the shape",
            num_channels);
    if (const size_t element = data_size_from_type(type); element > 0 && shape.total_size() > 0) {
        require(offset_first_element_in_bytes % element == 0, "an offset of {} bytes splits a {}-byte element",
                offset_first_element_in_bytes, element);
        size_t end = checked_product(1, offset_first_element_in_bytes) + element;
        for (size_t d = 0; d < MAX_DIMS; ++d) {
            const size_t stride = strides_in_bytes[d];
            require(shape[d] == 1 || (stride > 0 && stride % element == 0),
                    "the stride of dimension {} is {} bytes, not a positive multiple of the {}-byte element", d, stride,
                    element);
            end = checked_product(1, end + checked_product(shape[d] - 1, stride));
        }
        require(end <= total_size_in_bytes, "the strides and offset reach byte {}, but the total size is {}", end,
                total_size_in_bytes);
    }
    _shape = shape;
    _type = type;
    _strides = strides_in_bytes;
    _offset = offset_first_element_in_bytes;
    _total_size = total_size_in_bytes;
}

TensorInfo &TensorInfo::set_tensor_shape(const TensorShape &shape) {
    init(shape, 1, _type);
    return *this;
}

TensorInfo &TensorInfo::set_data_type(DataType type) {
    init(_shape, 1, type);
    return *this;
}

TensorInfo &TensorInfo::set_data_layout(DataLayout layout) {
    _layout = layout;
    return *this;
}

TensorInfo &TensorInfo::set_quantization_info(const QuantizationInfo &quantization) {
    _quantization = quantization;
    return *this;
}

TensorInfo &TensorInfo::set_are_values_constant(bool constant) {
    _constant = constant;
    return *this;
}

size_t TensorInfo::offset_element_in_bytes(const Coordinates &place) const {
    size_t offset = _offset;
    for (size_t d = 0; d < MAX_DIMS; ++d) offset += place[d] * _strides[d];
    return offset;
}

bool TensorInfo::is_dense() const {
    const Strides dense = dense_strides(_shape, _type);
    for (size_t d = 0; d < MAX_DIMS; ++d)
        if (_shape[d] > 1 && _strides[d] != dense[d]) return false;
    return true;
}

TensorInfo TensorInfo::sub_tensor(const TensorShape &shape, const Coordinates &origin) const {
    for (size_t d = 0; d < MAX_DIMS; ++d)
        require(origin[d] >= 0 && shape[d] <= _shape[d] && size_t(origin[d]) <= _shape[d] - shape[d],
                "in dimension {}, {} elements from {} on do not fit in the parent's {}", d, shape[d], origin[d],
                _shape[d]);
    TensorInfo part = *this;
    part.init(shape, 1, _type, _strides, offset_element_in_bytes(origin), _total_size);
    return part;
}

std::string TensorInfo::describe() const {
    const std::string axes = string_from_data_layout(_layout);
    // NCHW is also what vectors and matrices get by default, and names would only mislead there.
    const bool named = _layout != DataLayout::UNKNOWN && num_dimensions() <= axes.size() &&
                       (_layout != DataLayout::NCHW || num_dimensions() > 2);
    const size_t rank = named ? axes.size() : num_dimensions();
    std::vector<std::string> sizes;
    sizes.reserve(rank);
    for (size_t i = 0; i < rank; ++i)
        sizes.push_back((named ? axes.substr(i, 1) + "=" : "") + std::to_string(_shape[rank - 1 - i]));
    return fmt::format("{} [{}]", string_from_data_type(_type), fmt::join(sizes, ", "));
}

}  // namespace arm_like
