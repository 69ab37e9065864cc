#pragma once

#include <cstddef>
#include <vector>

namespace arm_like::graph {

/// Memory that is in use from one step to another, both included.
struct Tenancy {
    size_t bytes = 0, first = 0, last = 0;
};

/// Addresses in a few large buffers, such that tenancies overlap in time or in memory but not in both.
struct MemoryPlan {
    struct Address {
        size_t buffer = 0, offset = 0;
    };

    size_t bytes() const;

    std::vector<Address> addresses;  ///< For each tenancy
    std::vector<size_t> buffers;     ///< Their sizes
    size_t peak_live = 0;            ///< No plan can need less
};

/// A buffer exceeds `max_buffer` only if one tenancy does.
MemoryPlan plan_memory(std::vector<Tenancy> tenancies, size_t max_buffer);

}  // namespace arm_like::graph
