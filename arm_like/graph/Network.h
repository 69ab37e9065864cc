#pragma once

#include <variant>

#include "arm_like/graph/TensorDescriptor.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like::graph {

struct BuildOptions;
struct Program;
struct RangedLayers;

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

    /// One launch, by the device's own clock.
    struct Span {
        size_t layer;  ///< Its place in layers()
        std::string kernel;
        uint64_t start_ns, end_ns;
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

    /// Runs twice, in a queue that takes times, and returns the launches of the second run. No other thread may use the
    /// scheduler meanwhile.
    std::vector<Span> trace();

    /// What run() runs, in order.
    std::vector<Layer> layers() const;
    /// The types and shapes of what a layer computes, as in "F16 1x64x56x56".
    std::string results_of(size_t layer) const;
    /// What the network holds on the device besides its inputs and outputs.
    Memory memory() const;
    /// Each layer with its method and kernels, then the memory.
    std::string describe() const;

private:
    friend class Graph;
    friend class Runner;
    struct State;

    Network(Program program, const BuildOptions &options);
    /// For a network of a range: whether it has started builds that other sizes can use, and packing for those.
    bool extends_range() const;
    void prepare_for_range();

    std::unique_ptr<State> _state;
};

}  // namespace arm_like::graph
