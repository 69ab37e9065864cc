#pragma once

#include <deque>

#include "reference/Operators.h"
#include "utils/tool/Tensors.h"

namespace arm_like::tool {

/// One function on dense tensors, with a formula for each element of its output.
class FormulaWorkload final : public Workload {
public:
    struct Input : reference::Dense {
        CLTensor tensor;
    };

    explicit FormulaWorkload(const Settings &settings, bool takes_int8 = false)
        : _type(takes_int8 && settings.is_int8() ? DataType::QASYMM8_SIGNED : settings.data_type()),
          _fast_math(settings.fast_math()) {}

    /// A tensor of random real numbers, with its sizes outermost first.
    Input &input(const std::vector<size_t> &shape, DataLayout layout = DataLayout::NCHW);
    /// One of whole numbers from `low` to `high`.
    Input &integers(const std::vector<size_t> &shape, DataType type, int low, int high);

    /// Configures the function, whose output is `dst`.
    template <typename Layer, typename... Arguments>
    void configure(const Arguments &...arguments) {
        auto layer = std::make_unique<Layer>();
        layer->configure(arguments...);
        _function = std::move(layer);
        for (CLTensor *output : {&dst, &second_dst})
            if (output->info()->total_size() > 0) output->allocator()->allocate();
    }

    CLFunction &function() override { return *_function; }
    Accuracy check() override;
    double flops() const override { return operations.value_or(double(_inputs.front().values.size())); }
    double bytes() const override;

    CLTensor dst, second_dst;
    std::function<double(const reference::Place &)> expected;
    size_t terms = 1;  ///< About what `expected` costs
    bool is_exact = false, multiplies = false;
    /// By default, one for each element of the first input, and every input once.
    std::optional<double> operations, bytes_read;

private:
    Input &add(const TensorInfo &info, const std::function<std::vector<float>(size_t)> &values);

    DataType _type;
    bool _fast_math;
    std::deque<Input> _inputs;
    std::unique_ptr<CLFunction> _function;
    SampledCheck _check;
};

}  // namespace arm_like::tool
