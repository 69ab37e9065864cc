#pragma once

#include <optional>
#include <string>

#include "arm_like/core/TensorInfo.h"
#include "arm_like/graph/Array.h"

namespace arm_like::graph {

/// What a graph is told about one of its tensors. Only a Builder makes one, so it is always consistent.
class TensorDescriptor {
public:
    class Builder;

    int64_t id() const { return _id.value(); }
    /// The name that was given, else the id in decimal.
    const std::string &name() const { return _name; }
    DataType data_type() const { return _type; }
    const Shape &dimensions() const { return _dimensions; }
    /// In elements or, for a vectorised tensor, in vectors.
    const Shape &strides() const { return _strides; }
    /// What the offset of the first element in its buffer is a multiple of, in bytes.
    size_t alignment() const { return _alignment; }
    /// The elements of the vectorised dimension that lie side by side; 1 if there is none.
    int64_t vector_count() const { return _vector_count; }
    int vector_dimension() const { return _vector_dimension; }
    bool is_virtual() const { return _virtual; }
    bool is_by_value() const { return _by_value; }

    /// The number of elements, without the gaps between them.
    int64_t packed_element_count() const;
    /// Where the elements lie. A vector's elements are one more dimension, the fastest.
    const TensorInfo &info() const { return _info; }
    /// One line with every property.
    std::string describe() const;

private:
    TensorDescriptor() = default;

    std::optional<int64_t> _id;
    std::string _name;
    DataType _type = DataType::UNKNOWN;
    Shape _dimensions, _strides;
    size_t _alignment = 16;
    int64_t _vector_count = 1;
    int _vector_dimension = -1;
    bool _virtual = false, _by_value = false;
    TensorInfo _info;
};

/// Needs an id and a data type. Without dimensions the tensor is a scalar, and without strides it is packed.
class TensorDescriptor::Builder {
public:
    Builder() = default;
    /// Starts from the properties of another tensor.
    explicit Builder(TensorDescriptor like) : _draft(std::move(like)) {}

    /// Must be unique in a graph.
    Builder &id(int64_t value) { return set(_draft._id, value); }
    Builder &name(std::string value) { return set(_draft._name, std::move(value)); }
    Builder &data_type(DataType value) { return set(_draft._type, value); }
    /// In reading order.
    Builder &dimensions(Shape value) { return set(_draft._dimensions, std::move(value)); }
    /// In elements or vectors. They must be positive, and let no two elements overlap.
    Builder &strides(Shape value) { return set(_draft._strides, std::move(value)); }
    /// In place of strides: packed, with dimension 1 fastest.
    Builder &channels_last(bool value = true) { return set(_channels_last, value); }
    /// A power of two, which the offset given to Network::bind must be a multiple of.
    Builder &alignment(size_t bytes) { return set(_draft._alignment, bytes); }
    /// Stores a dimension in blocks of 4 or 32 neighbouring elements. Its stride leads from one block to the next.
    Builder &vectorised(int dimension, int64_t count) {
        return set(_draft._vector_dimension, dimension).set(_draft._vector_count, count);
    }
    /// An intermediate result, whose layout and memory the graph chooses.
    Builder &is_virtual(bool value = true) { return set(_draft._virtual, value); }
    /// An F32 scalar that the host sets, and may change between runs.
    Builder &by_value(bool value = true) { return set(_draft._by_value, value); }

    /// Throws an Error that says what is inconsistent.
    TensorDescriptor build() const;

private:
    template <typename Field, typename Given>
    Builder &set(Field &field, Given value) {
        field = std::move(value);
        return *this;
    }

    TensorDescriptor _draft;
    bool _channels_last = false;
};

}  // namespace arm_like::graph
