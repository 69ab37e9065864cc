#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "arm_like/core/CoreTypes.h"

namespace arm_like {

/// The DataType of a C++ number.
template <typename T>
constexpr DataType data_type_of() {
    using enum DataType;
    if (std::is_same_v<T, half>) return F16;
    if (std::is_same_v<T, bfloat16>) return BFLOAT16;
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? F32 : F64;
    if (std::is_signed_v<T>) return sizeof(T) == 1 ? S8 : sizeof(T) == 2 ? S16 : sizeof(T) == 4 ? S32 : S64;
    return sizeof(T) == 1 ? U8 : sizeof(T) == 2 ? U16 : sizeof(T) == 4 ? U32 : U64;
}

/// A tensor on the host, whose elements have their own type and never change. Copies and views share them, and they may
/// lie in a mapped file.
struct HostArray {
    /// Sizes or strides in reading order, slowest first.
    using Sizes = std::vector<int64_t>;
    /// Whether converted() may round a number to the nearest of a floating-point type.
    enum class Rounding { REFUSED, ALLOWED };

    /// A vector of no elements.
    HostArray() = default;
    /// From values in reading order. They may round, but throws if one is beyond the type or is no whole number for it.
    HostArray(Sizes sizes, DataType element_type, const std::vector<double> &numbers);

    /// Takes over elements in reading order.
    template <typename T>
    static HostArray of(Sizes sizes, std::vector<T> elements) {
        const auto owner = std::make_shared<const std::vector<T>>(std::move(elements));
        return over(std::move(sizes), data_type_of<T>(), {owner, owner->data()}, owner->size() * sizeof(T));
    }
    /// A view of elements in reading order, at any alignment. Throws unless they fill the shape.
    static HostArray over(Sizes sizes, DataType element_type, const std::shared_ptr<const void> &first, size_t bytes);

    /// The number of elements.
    int64_t size() const;
    /// Whether they follow each other in reading order.
    bool is_packed() const;
    /// The array itself if they do, else a copy.
    HostArray packed() const;

    /// As CLCast does it. A float becomes an integer by rounding toward zero, and always saturates.
    HostArray cast(DataType to, ConvertPolicy policy = ConvertPolicy::SATURATE) const;
    /// The same numbers in another type. Throws an Error that names the first one that would be lost.
    HostArray converted(DataType to, Rounding rounding = Rounding::REFUSED) const;
    /// The elements in reading order, cast to T.
    template <typename T>
    std::vector<T> values() const {
        if (type != data_type_of<T>() || !is_packed()) return cast(data_type_of<T>()).packed().template values<T>();
        std::vector<T> list(size());
        if (!list.empty()) std::memcpy(static_cast<void *>(list.data()), data.get(), list.size() * sizeof(T));
        return list;
    }

    Sizes shape{0};
    DataType type = DataType::F32;
    Sizes strides{1};                       ///< In elements. They may be zero or negative
    std::shared_ptr<const std::byte> data;  ///< The first element
};

}  // namespace arm_like
