#pragma once

#include <optional>

#include "arm_like/core/CL/ICLKernel.h"
#include "src/kernels/lstm/LstmShape.h"

namespace arm_like {

/// How cl/lstm/step.h splits a step among work-items.
struct StepTiling {
    int group_units, parts, sequences;

    int threads() const { return group_units * parts; }
};

/// What the users of cl/lstm/step.h share: its launches for one step.
class LstmStepKernel : public ICLKernel {
public:
    void wait_for_build() override;

    /// The workspace in lstm_role::raw and lstm_role::staged.
    static TensorInfo raw_info(const LstmShape &shape);
    static TensorInfo staged_info(const LstmShape &shape);

protected:
    /// Builds `file`, which includes step.h and has one more entry point, `last`.
    void build_step(const CLCompileContext &context, const std::string &file, const std::string &last,
                    CLBuildOptions options, const LstmShape &shape, const StepTiling &tiling);

    /// Another function of that program.
    CLEntryPoint entry_point(const std::string &name) const { return {program(), name}; }

    /// Runs one step for the first `live` sequences. `io` are the arguments for IO_PARAMETERS.
    template <typename... Io>
    void launch_step(cl::CommandQueue &queue, const ITensorPack &tensors, int sweep, int live, const Io &...io) {
        const auto launch = [&](CLEntryPoint &function, const cl::NDRange &groups) {
            launch_groups(queue, bind_step(function, tensors, sweep, live, io...), groups, _tiling.threads());
        };
        const size_t tiles = ceil_div(live, _tiling.sequences), planes = _shape.planes;
        const auto groups_for = [&](int64_t units) { return size_t(ceil_div(units, _tiling.group_units)); };
        launch(_main, {groups_for(_shape.units), tiles, planes});
        if (_normalise) launch(_normalise, {size_t(live), planes});
        if (_project) launch(_project, {groups_for(_shape.projection_units()), tiles, planes});
    }

    template <typename... Io>
    static CLEntryPoint &bind_step(CLEntryPoint &function, const ITensorPack &tensors, int sweep, cl_int live,
                                   const Io &...io) {
        using namespace lstm_role;
        return function(live, buffer_in(tensors, own(sweep, Own::WEIGHTS)), buffer_in(tensors, own(sweep, Own::TABLE)),
                        buffer_in(tensors, raw), buffer_in(tensors, staged), io...);
    }

    LstmShape _shape;
    StepTiling _tiling{};
    CLEntryPoint _last;

private:
    CLEntryPoint _normalise, _project;
};

/// The tensors of CLLSTMLayer that are not parameters.
struct CellTensors {
    TensorInfo input, hidden_in, cell_in, hidden_out, cell_out, output;
    std::optional<TensorInfo> scratch;
};

/// One step on the caller's matrices.
class LstmCellKernel final : public LstmStepKernel {
public:
    void configure(const CLCompileContext &context, const LstmShape &shape, const CellTensors &tensors,
                   const StepTiling &tiling);

private:
    void enqueue(const ITensorPack &tensors, const Window &window, cl::CommandQueue &queue) override;
};

}  // namespace arm_like
