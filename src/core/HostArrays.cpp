#include "src/core/HostArrays.h"

#include <numeric>
#include <ranges>

#include "src/core/Arithmetic.h"
#include "src/core/DataTypes.h"
#include "src/core/MappedFile.h"

namespace arm_like {
namespace {

using Sizes = HostArray::Sizes;

constexpr int64_t piece_elements = 1 << 18;

/// Steps through the elements of a shape in reading order, a row at a time.
class Walk {
public:
    Walk(const Sizes &shape, const Sizes &strides, int64_t first) : _shape(shape), _strides(strides), _place(shape) {
        for (size_t axis = shape.size(); axis-- > 0; first /= shape[axis]) {
            _place[axis] = first % shape[axis];
            offset += _place[axis] * strides[axis];
        }
    }

    int64_t left_in_row() const { return _shape.empty() ? 1 : _shape.back() - _place.back(); }
    int64_t step() const { return _shape.empty() ? 1 : _strides.back(); }
    /// By at most what is left of the row.
    void advance(int64_t count) {
        for (size_t axis = _shape.size(); axis-- > 0; count = 1) {
            offset += count * _strides[axis];
            _place[axis] += count;
            if (_place[axis] < _shape[axis]) return;
            offset -= std::exchange(_place[axis], 0) * _strides[axis];
        }
    }

    int64_t offset = 0;

private:
    const Sizes &_shape, &_strides;
    Sizes _place;
};

void copy_walk(DataType type, int64_t count, const std::byte *from, Walk source, std::byte *to, Walk target) {
    visit_type(type, [&](auto element) {
        constexpr int64_t bytes = sizeof element;
        while (count > 0) {
            const int64_t run = std::min({count, source.left_in_row(), target.left_in_row()});
            const int64_t from_step = source.step(), to_step = target.step();
            for (int64_t i = 0; i < run; ++i)
                std::memcpy(to + (target.offset + i * to_step) * bytes, from + (source.offset + i * from_step) * bytes,
                            bytes);
            source.advance(run), target.advance(run);
            count -= run;
        }
    });
}

/// Lets the system drop the pages of a mapped file that hold the array.
void release_pages_of(const HostArray &array) {
    int64_t lowest = 0, highest = 0;
    for (size_t axis = 0; axis < array.shape.size(); ++axis)
        (array.strides[axis] < 0 ? lowest : highest) += (array.shape[axis] - 1) * array.strides[axis];
    release_pages(view_of(array, {}, {}, lowest).data, (highest - lowest + 1) * data_size_from_type(array.type));
}

}  // namespace

int64_t count_of(const Sizes &shape) {
    int64_t count = 1;
    for (const int64_t size : shape) {
        require(size >= 0, "the shape {} has a negative size", shape);
        count = checked_product(count, size);
    }
    return count;
}

Sizes packed_strides(const Sizes &shape, bool channels_last) {
    Sizes axes(shape.size()), strides(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    if (channels_last && axes.size() > 2) std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
    int64_t stride = 1;
    for (const int64_t axis : std::views::reverse(axes))
        strides[axis] = std::exchange(stride, checked_product(stride, std::max<int64_t>(1, shape[axis])));
    return strides;
}

HostArray make_array(Sizes shape, DataType type, const std::function<void(std::byte *)> &fill) {
    const size_t bytes = checked_product(count_of(shape), data_size_from_type(type));
    const std::shared_ptr<std::byte[]> memory(new std::byte[bytes]);
    if (bytes > 0) fill(memory.get());
    return HostArray::over(std::move(shape), type, memory, bytes);
}

HostArray view_of(const HostArray &array, Sizes shape, Sizes strides, int64_t offset) {
    HostArray view = array;
    view.shape = std::move(shape);
    view.strides = std::move(strides);
    if (view.size() > 0) view.data = {array.data, array.data.get() + offset * int64_t(data_size_from_type(array.type))};
    return view;
}

void copy_elements(const HostArray &from, std::byte *to, const Sizes &strides) {
    if (from.size() == 0) return;
    copy_walk(from.type, from.size(), from.data.get(), {from.shape, from.strides, 0}, to, {from.shape, strides, 0});
    release_pages_of(from);
}

HostArray piece_of(const HostArray &array, int64_t first, int64_t count) {
    const Sizes length{count}, step{1};
    if (array.is_packed()) return view_of(array, length, step, first);
    return make_array(length, array.type, [&](std::byte *to) {
        copy_walk(array.type, count, array.data.get(), {array.shape, array.strides, first}, to, {length, step, 0});
    });
}

void for_each_piece(const HostArray &array, const std::function<void(const HostArray &, int64_t)> &visit) {
    const int64_t count = array.size();
    for (int64_t first = 0; first < count; first += piece_elements) {
        const HostArray piece = piece_of(array, first, std::min(piece_elements, count - first));
        visit(piece, first);
        release_pages_of(piece);
    }
    if (count > 0 && !array.is_packed()) release_pages_of(array);
}

}  // namespace arm_like
