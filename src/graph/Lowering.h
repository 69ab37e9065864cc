#pragma once

#include <deque>
#include <span>

#include "arm_like/runtime/CL/CLSubTensor.h"
#include "src/graph/ConstantTensor.h"
#include "src/graph/Placement.h"

namespace arm_like::graph {

/// Where a storage is on the device.
struct Home {
    CLTensor *buffer = nullptr;
    size_t offset_in_bytes = 0;
    /// For a by-value input, what the host set last. The buffer holds it too.
    std::optional<float> value;
};

/// A node as a configured function, with the tensors that it points to.
struct Step {
    CLFunction &function() const { return without_beta && *beta == 0.F ? *without_beta : *usual; }
    /// Hands the by-value scales to a convolution that blends.
    void update_scales() const {
        if (scales) *scales = {**alpha, **beta};
    }
    /// Frees the constants that the function has packed.
    void free_packed();
    /// Follows tensors in this buffer that have moved by a multiple of 16 bytes.
    void shift_views(const CLTensor &buffer, int64_t bytes);

    std::deque<ConstantTensor> constants;
    std::deque<CLSubTensor> views;
    std::unique_ptr<CLFunction> usual, without_beta;
    const std::optional<float> *alpha = nullptr, *beta = nullptr;
    std::shared_ptr<std::array<float, 2>> scales;
};

/// Configures a function for each node. Their kernels are chosen on all the host's cores.
std::vector<std::unique_ptr<Step>> lower(std::span<const Node> nodes, const Program &program,
                                         const Placement &placement, const std::vector<Home> &homes,
                                         const std::shared_ptr<IMemoryManager> &workspace);

}  // namespace arm_like::graph
