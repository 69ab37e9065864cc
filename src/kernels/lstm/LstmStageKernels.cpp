#include "src/kernels/lstm/LstmStageKernels.h"

#include "src/kernels/lstm/SequenceCopyKernel.h"

namespace arm_like {
namespace {

struct StateTensor {
    std::string name;
    int role;
    const TensorInfo *info;
};

std::array<StateTensor, 4> states_of(const LstmStage &stage) {
    const auto given = [](const std::optional<TensorInfo> &info) { return info ? &*info : nullptr; };
    return {{{"INITIAL_HIDDEN", lstm_role::hidden_in, given(stage.initial_hidden)},
             {"INITIAL_CELL", lstm_role::cell_in, given(stage.initial_cell)},
             {"FINAL_HIDDEN", lstm_role::hidden_out, given(stage.final_hidden)},
             {"FINAL_CELL", lstm_role::cell_out, given(stage.final_cell)}}};
}

CLBuildOptions stage_defines(const LstmStage &stage, size_t span) {
    span = std::max({span, stage.dst.info.total_size(), stage.gates_info().total_size() / sizeof(float)});
    for (const StateTensor &state : states_of(stage)) span = std::max(span, state.info ? state.info->total_size() : 0);

    CLBuildOptions options = stage.shape.defines(span);
    define_sequences(options, "DST", stage.dst);
    options.define("ROWS", stage.dst.rows).define("DST_RUN", row_run(stage.dst.info, stage.dst.width));
    for (const auto &[name, role, info] : states_of(stage)) {
        options.define(name + "_SEQUENCE", info ? element_stride(*info, 1) : 0);
        options.define(name + "_PLANE", info ? element_stride(*info, 2) : 0);
    }
    return options;
}

/// The arguments for STAGE_PARAMETERS and FINAL_PARAMETERS.
struct StageArguments {
    const cl::Buffer &schedule, &gates, &state;
    TensorArgument initial_hidden, initial_cell, dst, final_hidden, final_cell;

    StageArguments(const LstmStage &stage, const ITensorPack &tensors)
        : schedule(buffer_in(tensors, lstm_role::schedule)),
          gates(buffer_in(tensors, lstm_role::gates)),
          state(buffer_in(tensors, lstm_role::state)) {
        const auto from_plane = [&](int role, int64_t plane) -> TensorArgument {
            const ITensor *tensor = tensors.get_const_tensor(role);
            if (!tensor) return {};
            const TensorInfo &info = *tensor->info();
            return {buffer_in(tensors, role)(),
                    info.offset_first_element_in_bytes() / info.element_size() + plane * element_stride(info, 2)};
        };
        const int64_t first = stage.index * stage.shape.planes;
        initial_hidden = from_plane(lstm_role::hidden_in, first), initial_cell = from_plane(lstm_role::cell_in, first);
        final_hidden = from_plane(lstm_role::hidden_out, first), final_cell = from_plane(lstm_role::cell_out, first);
        dst = from_plane(stage.dst_role, 0);
    }

    /// Calls `use` with the arguments for STAGE_PARAMETERS, followed by `more`.
    template <typename Use, typename... More>
    void pass(const Use &use, const More &...more) const {
        use(schedule, gates, state, initial_hidden, initial_cell, dst, more...);
    }
};

/// Whether finish_slot has anything to do.
bool needs_finishing(const LstmStage &stage) {
    return stage.final_hidden || stage.final_cell || (!stage.dst.is_packed() && !stage.schedule->is_full());
}

}  // namespace

TensorInfo LstmStage::gates_info() const {
    return TensorInfo::matrix((shape.stacked ? 1 : shape.planes) * dst.rows, 4 * shape.units, DataType::F32);
}

TensorInfo LstmStage::state_info() const {
    return TensorInfo::matrix(shape.planes * shape.batch, shape.units + shape.outputs, DataType::F32);
}

void LstmStepwiseKernel::configure(const CLCompileContext &context, const LstmStage &stage, const StepTiling &tiling,
                                   std::vector<opencl::kernels::ClConvKernel *> products) {
    _stage = stage;
    _products = std::move(products);
    const auto is_aligned = [&](const TensorInfo &info) {
        return row_run(info, stage.shape.outputs) == stage.shape.chunk();
    };
    CLBuildOptions options = stage_defines(stage, 0);
    options.define("HIDDEN_ALIGNED",
                   is_aligned(stage.dst.info) && is_aligned(stage.initial_hidden.value_or(stage.dst.info)));
    build_step(context, "lstm/stepwise.cl", "lstm_finish", options, stage.shape, tiling);
    if (stage.shape.product_apart) _begin = entry_point("lstm_begin");
    expect(stage.dst_role, &stage.dst.info);
    for (const StateTensor &state : states_of(stage)) expect(state.role, state.info);
}

void LstmStepwiseKernel::enqueue(const ITensorPack &tensors, const Window &, cl::CommandQueue &queue) {
    const StageArguments arguments(_stage, tensors);
    const cl::Buffer &hidden = buffer_in(tensors, lstm_role::hidden),
                     &products = buffer_in(tensors, lstm_role::products);
    ITensorPack pack = _begin ? tensors : ITensorPack();
    if (_begin) {
        arguments.pass([&](const auto &...all) { _begin(all...); }, hidden);
        launch_groups(queue, _begin, {size_t(_shape.batch), size_t(_shape.planes)}, _tiling.threads());
    }
    for (cl_int step = 0; step < _stage.schedule->longest(); ++step) {
        const int live = _stage.schedule->live(step);
        for (opencl::kernels::ClConvKernel *product : _products) {
            product->set_pixels(0, live);
            product->run_op(pack, product->window(), queue);
        }
        arguments.pass([&](const auto &...io) { launch_step(queue, tensors, _stage.index, live, io...); }, hidden,
                       products, step);
    }
    if (!needs_finishing(_stage)) return;
    arguments.pass([&](const auto &...all) { _last(all...); }, arguments.final_hidden, arguments.final_cell);
    launch_groups(queue, _last, _shape.batch, _tiling.threads());
}

int64_t ResidentTiling::mail_letters(const LstmShape &shape, int64_t steps) const {
    const int64_t boxes = shape.stacked ? 2 + steps : uses_mail(shape) ? 2 : 0;
    return boxes * shape.planes * tiles(shape) * shape.hidden_chunks() * sequences;
}

int64_t ResidentTiling::local_bytes(const LstmShape &shape) const {
    const int64_t values = blocks(shape) * parts * (sequences <= 2 ? sequences : round_up(sequences - 2, 4) + 2);
    const int64_t partials = shape.tensor_cores ? parts / 4 * sequences * (group_units + 1) : threads() * sequences;
    const int64_t redo = uses_mail(shape) ? (shape.planes + 1) * shape.hidden_chunks() * shape.chunk() * 4 : 0;
    return std::max(16 * (values + partials + std::max(1, local_blocks * 4 * threads())), redo);
}

void LstmResidentKernel::configure(const CLCompileContext &context, const LstmStage &stage,
                                   const ResidentTiling &tiling) {
    _stage = stage;
    _tiling = tiling;
    _finish_threads =
        std::min<size_t>(context.facts().max_work_group, context.facts().has_fast_local_memory() ? 256 : 64);

    CLBuildOptions options = stage_defines(stage, tiling.mail_letters(stage.shape, stage.schedule->most_steps()));
    options.define("GROUP_UNITS", tiling.group_units)
        .define("PARTS", tiling.parts)
        .define("SEQUENCES", tiling.sequences);
    options.define("GROUPS", tiling.groups(stage.shape)).define("TEAMS", tiling.teams);
    options.define("REGISTER_BLOCKS", tiling.register_blocks).define("LOCAL_BLOCKS", tiling.local_blocks);
    options.define("PASS", tiling.pass(stage.shape)).define("FINISH_THREADS", _finish_threads);
    build(context, "lstm/resident.cl", "lstm_resident", options, Window());
    _finish = {program(), "lstm_finish"};
    expect(stage.dst_role, &stage.dst.info);
    for (const StateTensor &state : states_of(stage)) expect(state.role, state.info);
}

void LstmResidentKernel::wait_for_build() {
    _main.kernel();
    _finish.kernel();
}

void LstmResidentKernel::enqueue(const ITensorPack &tensors, const Window &, cl::CommandQueue &queue) {
    using namespace lstm_role;
    const LstmShape &shape = _stage.shape;
    const StageArguments arguments(_stage, tensors);
    const auto bind = [&](CLEntryPoint &function) {
        return [&](const auto &...rest) {
            function(buffer_in(tensors, own(_stage.index, Own::WEIGHTS)),
                     buffer_in(tensors, own(_stage.index, Own::VECTORS)), buffer_in(tensors, mail),
                     buffer_in(tensors, own(_stage.index, Own::ALARM)), _run, rest...);
        };
    };
    ++_run;
    arguments.pass(bind(_main));
    launch_groups(queue, _main, {size_t(_tiling.groups(shape)), size_t(_tiling.teams), size_t(shape.planes)},
                  _tiling.threads());
    if (!_tiling.uses_mail(shape) && !needs_finishing(_stage)) return;
    arguments.pass(bind(_finish), arguments.final_hidden, arguments.final_cell,
                   cl_long{_tiling.mail_letters(shape, _stage.schedule->longest())});
    launch_groups(queue, _finish, shape.batch, _finish_threads);
}

}  // namespace arm_like
