#pragma once

#include "src/graph/Program.h"

namespace arm_like::graph {

/// Where a tensor's elements lie, in elements. A constant has no storage.
struct Place {
    int storage = -1;
    int64_t offset = 0;
    Shape strides;

    bool holds_the_same(const Place &other, const Shape &shape) const {
        return storage == other.storage && offset == other.offset && same_strides(shape, strides, other.strides);
    }
};

/// Memory that one tensor, its parts and its views share.
struct Storage {
    size_t bytes;
    /// The input or the output that it is; none for virtual tensors.
    Value port;
};

struct Placement {
    /// The place of each input of a concatenation within its output.
    std::vector<Place> parts(const Program &program, const Node &concatenation) const;

    std::vector<Place> places;  ///< For each tensor
    std::vector<Storage> storages;
};

/// Lays out every tensor. Removes the nodes that become views or whose inputs are written in place, and adds the
/// copies that operators need.
Placement place_tensors(Program &program);

}  // namespace arm_like::graph
