#include "src/kernels/lstm/LstmSweepKernels.h"

#include "src/kernels/lstm/SequenceCopyKernel.h"

namespace arm_like {
namespace {

struct StateTensor {
    std::string name;
    int role;
    const TensorInfo *info;
};

std::array<StateTensor, 4> states_of(const LstmSweep &sweep) {
    const auto given = [](const std::optional<TensorInfo> &info) { return info ? &*info : nullptr; };
    return {{{"INITIAL_HIDDEN", lstm_role::hidden_in, given(sweep.initial_hidden)},
             {"INITIAL_CELL", lstm_role::cell_in, given(sweep.initial_cell)},
             {"FINAL_HIDDEN", lstm_role::hidden_out, given(sweep.final_hidden)},
             {"FINAL_CELL", lstm_role::cell_out, given(sweep.final_cell)}}};
}

CLBuildOptions sweep_defines(const LstmSweep &sweep, size_t span) {
    span = std::max({span, sweep.dst.info.total_size(), sweep.gates_info().total_size() / sizeof(float)});
    for (const StateTensor &state : states_of(sweep)) span = std::max(span, state.info ? state.info->total_size() : 0);

    CLBuildOptions options = sweep.shape.defines(span);
    define_sequences(options, "DST", sweep.dst);
    options.define("STATE_WIDTH", sweep.state_info().dimension(0));
    options.define("ROWS", sweep.dst.rows).define("DST_RUN", row_run(sweep.dst.info, sweep.dst.width));
    for (const auto &[name, role, info] : states_of(sweep)) {
        options.define(name + "_SEQUENCE", info ? element_stride(*info, 1) : 0);
        options.define(name + "_PLANE", info ? element_stride(*info, 2) : 0);
    }
    return options;
}

/// The arguments for SWEEP_PARAMETERS and FINAL_PARAMETERS.
struct SweepArguments {
    const cl::Buffer &schedule, &gates, &state;
    TensorArgument initial_hidden, initial_cell, dst, final_hidden, final_cell;

    SweepArguments(const LstmSweep &sweep, const ITensorPack &tensors)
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
        const int64_t first = sweep.index * sweep.shape.planes;
        initial_hidden = from_plane(lstm_role::hidden_in, first), initial_cell = from_plane(lstm_role::cell_in, first);
        final_hidden = from_plane(lstm_role::hidden_out, first), final_cell = from_plane(lstm_role::cell_out, first);
        dst = from_plane(sweep.dst_role, 0);
    }

    /// Calls `use` with the arguments for SWEEP_PARAMETERS, followed by `more`.
    template <typename Use, typename... More>
    void pass(const Use &use, const More &...more) const {
        use(schedule, gates, state, initial_hidden, initial_cell, dst, more...);
    }
};

/// Whether finish_sequence has anything to do.
bool needs_finishing(const LstmSweep &sweep) {
    return sweep.final_hidden || sweep.final_cell || (!sweep.dst.is_packed() && !sweep.schedule->is_full());
}

}  // namespace

bool LstmSweep::is_bounded() const {
    using enum ActivationFunction;
    const auto is_share = [](const ActivationLayerInfo &f) {
        return f.activation() == LOGISTIC || f.activation() == HARD_SIGMOID;
    };
    const auto within_one = [&](const ActivationLayerInfo &f) {
        return is_share(f) || (f.activation() == TANH && std::abs(f.a()) <= 1);
    };
    switch (shape.cell) {
        case RecurrentCell::LSTM: return within_one(shape.gate_activation) && within_one(shape.state_activation);
        case RecurrentCell::RNN: return within_one(shape.activation);
        // A GRU's state is a weighted mean of its candidates and its initial state.
        default: return is_share(shape.gate_activation) && within_one(shape.activation) && !initial_hidden;
    }
}

TensorInfo LstmSweep::gates_info() const {
    return TensorInfo::matrix((shape.stacked ? 1 : shape.planes) * dst.rows, shape.gates() * shape.units,
                              DataType::F32);
}

TensorInfo LstmSweep::state_info() const {
    return TensorInfo::matrix(shape.planes * shape.batch, shape.phases() * shape.units + shape.outputs, DataType::F32);
}

void LstmStepwiseKernel::configure(const CLCompileContext &context, const LstmSweep &sweep, const StepTiling &tiling,
                                   std::vector<opencl::kernels::ClConvKernel *> products) {
    _sweep = sweep;
    _products = std::move(products);
    const auto is_aligned = [&](const TensorInfo &info) {
        return row_run(info, sweep.shape.outputs) == sweep.shape.vector_size();
    };
    CLBuildOptions options = sweep_defines(sweep, 0);
    options.define("HIDDEN_ALIGNED",
                   is_aligned(sweep.dst.info) && is_aligned(sweep.initial_hidden.value_or(sweep.dst.info)));
    build_step(context, "lstm/stepwise.cl", "lstm_finish", options, sweep.shape, tiling);
    if (sweep.shape.product_apart) _begin = entry_point("lstm_begin");
    expect(sweep.dst_role, &sweep.dst.info);
    for (const StateTensor &state : states_of(sweep)) expect(state.role, state.info);
}

void LstmStepwiseKernel::enqueue(const ITensorPack &tensors, const Window &, cl::CommandQueue &queue) {
    const SweepArguments arguments(_sweep, tensors);
    const cl::Buffer &hidden = buffer_in(tensors, lstm_role::hidden),
                     &products = buffer_in(tensors, lstm_role::products);
    ITensorPack pack = _begin ? tensors : ITensorPack();
    if (_begin) {
        arguments.pass([&](const auto &...all) { _begin(all...); }, hidden);
        launch_groups(queue, _begin, {size_t(_shape.batch), size_t(_shape.planes)}, _tiling.threads());
    }
    for (cl_int turn = 0; turn < _sweep.schedule->longest() * _shape.phases(); ++turn) {
        const int live = _sweep.schedule->live(turn / _shape.phases());
        for (opencl::kernels::ClConvKernel *product : _products) {
            product->set_pixels(0, live);
            product->run_op(pack, product->window(), queue);
        }
        arguments.pass([&](const auto &...io) { launch_step(queue, tensors, _sweep.index, live, io...); }, hidden,
                       products, turn);
    }
    if (!needs_finishing(_sweep)) return;
    arguments.pass([&](const auto &...all) { _last(all...); }, arguments.final_hidden, arguments.final_cell);
    launch_groups(queue, _last, _shape.batch, _tiling.threads());
}

int64_t ResidentTiling::mail_letters(const LstmShape &shape, int64_t steps) const {
    const int64_t boxes = shape.stacked ? 2 + steps : uses_mail(shape) ? 2 : 0;
    return boxes * shape.planes * tiles(shape) * shape.hidden_vectors() * sequences;
}

int64_t ResidentTiling::local_bytes(const LstmShape &shape, const DeviceFacts &facts) const {
    const int64_t values = blocks(shape) * parts * values_pitch();
    const int64_t partials = summands(shape) * sequences * partials_pitch(shape);
    const int64_t kept = std::max<int64_t>(1, local_blocks * shape.packed_gates() * threads());
    const int64_t twin = shape.tensor_cores && facts.ptx == 0 ? threads() / 32 * 48 : 0;
    const int64_t redo = uses_mail(shape) ? (shape.planes + 1) * shape.hidden_vectors() * shape.vector_size() * 4 : 0;
    return std::max(16 * (values + partials + kept + twin), redo);
}

void LstmResidentKernel::configure(const CLCompileContext &context, const LstmSweep &sweep,
                                   const ResidentTiling &tiling) {
    _sweep = sweep;
    _tiling = tiling;
    _finish_threads =
        std::min<size_t>(context.facts().max_work_group, context.facts().has_fast_local_memory() ? 256 : 64);

    CLBuildOptions options = sweep_defines(sweep, tiling.mail_letters(sweep.shape, sweep.schedule->most_steps()));
    options.define("GROUP_UNITS", tiling.group_units)
        .define("PARTS", tiling.parts)
        .define("SEQUENCES", tiling.sequences);
    options.define("GROUPS", tiling.groups(sweep.shape)).define("CLUSTERS", tiling.clusters);
    options.define("REGISTER_BLOCKS", tiling.register_blocks).define("LOCAL_BLOCKS", tiling.local_blocks);
    options.define("TILES", tiling.tiles(sweep.shape)).define("BLOCKS", tiling.blocks(sweep.shape));
    options.define("SUMMANDS", tiling.summands(sweep.shape)).define("ADDERS", tiling.adders);
    options.define("NEURONS", tiling.neurons_per_item()).define("LAG", tiling.lag(sweep.shape));
    options.define("VALUES_PITCH", tiling.values_pitch()).define("PARTIALS_PITCH", tiling.partials_pitch(sweep.shape));
    options.define("BOUNDED", sweep.is_bounded());
    options.define("PASS", tiling.pass(sweep.shape)).define("FINISH_THREADS", _finish_threads);
    build(context, "lstm/resident.cl", "lstm_resident", options, Window());
    _finish = {program(), "lstm_finish"};
    _groups_wait = true;
    expect(sweep.dst_role, &sweep.dst.info);
    for (const StateTensor &state : states_of(sweep)) expect(state.role, state.info);
}

void LstmResidentKernel::wait_for_build() {
    _main.kernel();
    _finish.kernel();
}

void LstmResidentKernel::enqueue(const ITensorPack &tensors, const Window &, cl::CommandQueue &queue) {
    using namespace lstm_role;
    const LstmShape &shape = _sweep.shape;
    const SweepArguments arguments(_sweep, tensors);
    const auto bind = [&](CLEntryPoint &function) {
        return [&](const auto &...rest) {
            function(buffer_in(tensors, own(_sweep.index, Own::WEIGHTS)),
                     buffer_in(tensors, own(_sweep.index, Own::TABLE)), buffer_in(tensors, mail),
                     buffer_in(tensors, own(_sweep.index, Own::ALARM)), _run, rest...);
        };
    };
    ++_run;
    arguments.pass(bind(_main));
    launch_groups(queue, _main, {size_t(_tiling.groups(shape)), size_t(_tiling.clusters), size_t(shape.planes)},
                  _tiling.threads());
    if (!_tiling.uses_mail(shape) && !needs_finishing(_sweep)) return;
    arguments.pass(bind(_finish), arguments.final_hidden, arguments.final_cell,
                   cl_long{_tiling.mail_letters(shape, _sweep.schedule->longest())});
    launch_groups(queue, _finish, shape.batch, _finish_threads);
}

}  // namespace arm_like
