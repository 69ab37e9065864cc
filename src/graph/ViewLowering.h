#pragma once

#include "src/graph/Lowering.h"
#include "src/operators/Selection.h"

namespace arm_like::graph {

/// A function for any selection, for the forms of an operator that no public layer offers.
class SelectedFunction : public CLFunction {
public:
    SelectedFunction(std::shared_ptr<IMemoryManager> workspace, Selection selection, const ITensorPack &tensors)
        : CLFunction(std::move(workspace)) {
        adopt(std::move(selection), tensors);
    }
};

/// Gives a step the tensors of its node, and fills it in for the operations whose kernels take Views.
class ViewLowerer {
public:
    const Node &node;
    const Program &program;
    const Placement &placement;
    const std::vector<Home> &homes;
    const std::shared_ptr<IMemoryManager> &workspace;
    Step &step;

    void operator()(const op::Map &map);
    void operator()(const op::Blend &);
    void operator()(const op::Reduce &reduce);
    void operator()(const op::LocalResponse &response);
    void operator()(const op::Scan &scan);
    void operator()(const op::TopK &top);
    void operator()(const op::Indexed &indexed);
    void operator()(const op::MatMul &matmul);
    void operator()(const op::Attention &attention);
    void operator()(const op::Resample &resample);
    void operator()(const op::Concatenate &);
    void operator()(const op::Reshape &) { copy(nullptr); }
    void operator()(const op::Pick &pick) { copy(&pick); }

protected:
    static const DeviceFacts &facts() { return CLScheduler::get().facts(); }
    /// A megakernel is built for one size, and a range promises that a new size builds nothing.
    static bool may_link();
    Value result() const { return node.outputs[0]; }
    size_t rank() const { return program[result()].shape.size(); }
    DataType type() const { return program[result()].type; }
    DataType type_for(const Array &constant) const { return node.quantization ? constant.type : node.precision; }
    const Place &place(Value value) const { return placement.places[value.index]; }
    const std::optional<float> *scalar(Value value) const { return &homes[place(value).storage].value; }

    /// A constant is uploaded as `constant_type`, which defaults to the node's precision, or to its own
    /// type if the node is quantised. None gives null.
    ICLTensor *tensor(Value value, const Order &order, DataLayout layout = DataLayout::NCHW,
                      std::optional<DataType> constant_type = {});
    ICLTensor *tensor(Value value, std::optional<DataType> constant_type = {});
    /// Describes bytes as quantised, with this part of the node's quantisation. Any other tensor stays as it is.
    ICLTensor *quantized(ICLTensor *operand, QuantizationInfo Node::Quantization::*part) const;
    std::unique_ptr<CLFunction> selected(Selection selection, const ITensorPack &pack) const;

private:
    /// The tensors that expressions read, and what stands for each input in those.
    struct Sources {
        std::vector<View> views;
        std::vector<Expression> operands;
    };

    ICLTensor *view(const Place &where, const Shape &shape, DataType element, const Order &order,
                    DataLayout layout = DataLayout::NCHW);
    /// Adds a value to a pack. A constant is uploaded as `constant_type`, which defaults to its own.
    View packed(ITensorPack &pack, int role, Value value, std::optional<DataType> constant_type = {});
    Sources sources(ITensorPack &pack, const std::vector<Value> &inputs, const Shape &shape);
    std::unique_ptr<CLFunction> mapped(const Expression &expression, const std::vector<Value> &inputs);
    void copy(const op::Pick *pick);
};

}  // namespace arm_like::graph
