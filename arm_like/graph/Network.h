#pragma once

#include <variant>

#include "arm_like/graph/TensorDescriptor.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like::graph {

struct Program;

/// A graph that has been built for the current scheduler's device.
class Network : public IFunction {
public:
    /// The id or the name of an input or an output.
    using Key = std::variant<int64_t, std::string>;

    /// One function, with the names of the graph's operators that were fused into it.
    struct Layer {
        std::string name;
        CLFunction *function;
    };

    /// Device memory, in bytes.
    struct Memory {
        size_t planned;    ///< What the virtual tensors share
        size_t peak_live;  ///< The most that the virtual tensors in use at one time hold
        size_t constants;  ///< Once the network is prepared, only those that it has not packed
        size_t workspace;  ///< Packed weights and scratch, summed over the layers
    };

    Network(Network &&) noexcept;
    Network &operator=(Network &&) noexcept;
    ~Network() override;

    /// In the order in which the graph was given them.
    const std::vector<TensorDescriptor> &inputs() const;
    const std::vector<TensorDescriptor> &outputs() const;

    /// Uses the caller's memory for an input or an output. Another buffer or offset costs nothing, unless the
    /// offset's remainder by 16 changes. That configures the layers that touch the tensor again.
    void bind(const Key &key, const cl::Buffer &buffer, size_t offset_in_bytes = 0);
    /// An input or an output, for write_tensor and read_tensor. It is allocated now if nothing is bound to it.
    ICLTensor &tensor(const Key &key);
    /// Sets a by-value input for later runs.
    void set_value(const Key &key, float value);

    /// Waits for the programs and packs the weights. Inputs must have their memory or their values by now.
    void prepare() override;
    /// Enqueues every layer, and returns without waiting.
    void run() override;

    /// What run() runs, in order.
    std::vector<Layer> layers() const;
    /// What the network holds on the device besides its inputs and outputs.
    Memory memory() const;
    /// Each layer with its method and kernels, then the memory.
    std::string describe() const;

private:
    friend class Graph;
    struct State;

    Network(Program program, bool keep_weights);

    std::unique_ptr<State> _state;
};

}  // namespace arm_like::graph
