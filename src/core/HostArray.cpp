#include "arm_like/core/HostArray.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "src/core/Arithmetic.h"
#include "src/core/DataTypes.h"
#include "src/core/HostArrays.h"

namespace arm_like {
namespace {

/// An element as a number that C++ can compute with.
template <typename Element>
auto number_at(const HostArray &vector, int64_t i) {
    Element element;
    std::memcpy(static_cast<void *>(&element), vector.data.get() + i * sizeof element, sizeof element);
    if constexpr (std::is_same_v<Element, Boolean>)
        return uint8_t{element.byte != 0};
    else if constexpr (std::is_class_v<Element>)
        return float(element);
    else
        return element;
}

template <typename To, typename From>
To cast_number(From x, ConvertPolicy policy) {
    using Limits = std::numeric_limits<To>;
    if constexpr (std::is_same_v<To, Boolean>) {
        return {x != 0};
    } else if constexpr (std::is_class_v<To> && !std::is_same_v<From, float>) {
        return To::nearest(double(x));
    } else if constexpr (!Limits::is_integer) {
        return static_cast<To>(x);
    } else if constexpr (std::is_floating_point_v<From>) {
        if (std::isnan(x)) return 0;
        return x <= From(Limits::min()) ? Limits::min() : x >= From(Limits::max()) ? Limits::max() : To(x);
    } else {
        if (policy == ConvertPolicy::WRAP || std::in_range<To>(x)) return To(x);
        return x > 0 ? Limits::max() : Limits::min();
    }
}

/// Wide enough for every element of every type.
std::vector<long double> exact_values(const HostArray &vector) {
    std::vector<long double> numbers(vector.size());
    visit_type(vector.type, [&]<typename Element>(Element) {
        for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = number_at<Element>(vector, i);
    });
    return numbers;
}

}  // namespace

HostArray::HostArray(Sizes sizes, DataType element_type, const std::vector<double> &numbers)
    : HostArray(of(std::move(sizes), numbers).converted(element_type, Rounding::ALLOWED)) {}

HostArray HostArray::over(Sizes sizes, DataType element_type, const std::shared_ptr<const void> &first, size_t bytes) {
    const size_t element = data_size_from_type(element_type);
    require(element > 0, "an array needs a data type");
    require(bytes == checked_product(count_of(sizes), element), "an array of shape {} has {} values", sizes,
            double(bytes) / double(element));
    HostArray array;
    array.strides = packed_strides(sizes);
    array.shape = std::move(sizes);
    array.type = element_type;
    array.data = std::static_pointer_cast<const std::byte>(first);
    return array;
}

int64_t HostArray::size() const { return count_of(shape); }

bool HostArray::is_packed() const {
    int64_t stride = 1;
    for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
        if (shape[axis] > 1 && strides[axis] != stride) return size() == 0;
    return true;
}

HostArray HostArray::packed() const {
    if (is_packed()) return view_of(*this, shape, packed_strides(shape));
    return make_array(shape, type, [&](std::byte *to) { copy_elements(*this, to, packed_strides(shape)); });
}

HostArray HostArray::cast(DataType to, ConvertPolicy policy) const {
    if (to == type) return *this;
    return make_array(shape, to, [&](std::byte *result) {
        for_each_piece(*this, [&](const HostArray &piece, int64_t first) {
            visit_type(type, [&]<typename From>(From) {
                visit_type(to, [&]<typename To>(To) {
                    To *elements = reinterpret_cast<To *>(result) + first;
                    for (int64_t i = 0, count = piece.size(); i < count; ++i)
                        elements[i] = cast_number<To>(number_at<From>(piece, i), policy);
                });
            });
        });
    });
}

HostArray HostArray::converted(DataType to, Rounding rounding) const {
    if (to == type) return *this;
    const HostArray result = cast(to);
    const bool may_round = rounding == Rounding::ALLOWED && is_data_type_float(to);
    for_each_piece(*this, [&](const HostArray &piece, int64_t first) {
        const std::vector<long double> before = exact_values(piece),
                                       after = exact_values(piece_of(result, first, piece.size()));
        for (size_t i = 0; i < before.size(); ++i) {
            const bool kept = before[i] == after[i] || std::isnan(after[i]) || (may_round && std::isfinite(after[i]));
            if (!kept)
                throw Error(fmt::format(
                    "element {} is {}, which {} cannot hold", first + i,
                    is_data_type_float(type) ? fmt::to_string(double(before[i])) : fmt::format("{:.0f}", before[i]),
                    string_from_data_type(to)));
        }
    });
    return result;
}

}  // namespace arm_like
