#include "arm_like/graph/TensorDescriptor.h"

#include <bit>

#include "src/core/Arithmetic.h"
#include "src/graph/Shapes.h"

namespace arm_like::graph {
namespace {

void require_no_overlap(const Shape &shape, const Shape &strides) {
    Shape axes = all_axes(shape.size());
    std::ranges::sort(axes, {}, [&](int64_t axis) { return strides[axis]; });
    int64_t span = 1;
    for (const int64_t axis : axes) {
        require(strides[axis] > 0, "the strides {} must be positive", strides);
        require(shape[axis] == 1 || strides[axis] >= span,
                "the stride of dimension {} is {}, but the faster dimensions span {}, so they overlap", axis,
                strides[axis], span);
        span += checked_product(shape[axis] - 1, strides[axis]);
    }
}

}  // namespace

int64_t TensorDescriptor::packed_element_count() const { return count_of(_dimensions); }

std::string TensorDescriptor::describe() const {
    return fmt::format("{} (id {}): {} {} strides={} alignment={}{}{}{}", _name, id(), string_from_data_type(_type),
                       _dimensions, _strides, _alignment,
                       _vector_count > 1 ? fmt::format(" vectors={}@{}", _vector_count, _vector_dimension) : "",
                       _virtual ? " virtual" : "", _by_value ? " by-value" : "");
}

TensorDescriptor TensorDescriptor::Builder::build() const {
    TensorDescriptor d = _draft;
    require(d._id.has_value(), "a tensor descriptor needs an id");
    if (d._name.empty()) d._name = std::to_string(d.id());
    const auto check = [&] {
        const size_t element = data_size_from_type(d._type), rank = d._dimensions.size();
        const bool vectorised = d._vector_dimension != -1 || d._vector_count != 1;
        require(element > 0, "it needs a data type");
        require(rank + vectorised <= MAX_DIMS, "it has {} dimensions; the limit is six, or five with vectors", rank);
        require(d._type != DataType::F64, "it is F64, which only the host has");
        require(std::has_single_bit(d._alignment) && d._alignment >= element,
                "the alignment is {}, but must be a power of two from {} on", d._alignment, element);
        require(!d._virtual || !d._by_value, "it cannot be both virtual and by value");
        require(!d._by_value || (d.packed_element_count() == 1 && d._type == DataType::F32),
                "a tensor that is passed by value is one F32 number");
        require(!_channels_last || d._strides.empty(), "it has both strides and channels_last");

        Shape shape = d._dimensions;
        if (vectorised) {
            require(d._vector_count == 4 || d._vector_count == 32, "the vector count is {}, but must be 4 or 32",
                    d._vector_count);
            require(size_t(d._vector_dimension) < rank, "there is no dimension {} to vectorise", d._vector_dimension);
            int64_t &size = shape[d._vector_dimension];
            require(size % d._vector_count == 0, "the vectorised dimension has {} elements, not a multiple of {}", size,
                    d._vector_count);
            size /= d._vector_count;
        }
        if (d._strides.empty()) d._strides = packed_strides(shape, _channels_last);
        require(d._strides.size() == rank, "it has {} dimensions but {} strides", rank, d._strides.size());
        if (d.packed_element_count() == 0) {
            d._info = TensorInfo::vector(0, d._type);
            return;
        }
        require_no_overlap(shape, d._strides);

        Shape strides = d._strides;
        if (vectorised) {
            for (int64_t &stride : strides) stride = checked_product(stride, d._vector_count);
            shape.push_back(d._vector_count);
            strides.push_back(1);
        }
        d._info = info_in(reading_order(shape.size()), shape, strides, d._type);
    };
    const Status status = Status::of(check);
    require(bool(status), "tensor {}: {}", d._name, status.error_description());
    return d;
}

}  // namespace arm_like::graph
