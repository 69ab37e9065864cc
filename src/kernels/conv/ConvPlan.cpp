#include "src/kernels/conv/ConvPlan.h"

#include "src/core/Arithmetic.h"
#include "src/kernels/Defines.h"
#include "src/kernels/tile/TileConfig.h"

namespace arm_like {

int64_t boxes_over(const Axes &size, const Axes &box) {
    int64_t boxes = ceil_div(size.batch, box.batch);
    for (int axis = 0; axis < 3; ++axis) boxes *= ceil_div(size.space[axis], box.space[axis]);
    return boxes;
}

ConvPlan::ConvPlan(const ConvProblem &conv, Addressing source, WeightSource weight_source, std::string program)
    : problem(conv),
      addressing(source),
      weights(weight_source),
      file(std::move(program)),
      options(conv.options()),
      input_zero(conv.src_zero()) {
    options.define("ADDRESSING", int(addressing)).define("WEIGHTS", int(weights)).define("WINDOWED", false);
    options.define("MATRIX_DEPTH", problem.matrix_depth());
    define_xyz(options, "FOLD", {1, 1, 1});
    set_roles(ACL_INT_VEC);
}

std::array<Xyz, 2> ConvPlan::rims() const {
    const Geometry &window = problem.geometry;
    Xyz begin{}, end{};
    for (int axis = 0; axis < 3 && zero_padded && input_zero != 0; ++axis) {
        const int64_t outputs = problem.dst.size.space[axis], stride = window.stride[axis];
        const int64_t room = problem.src.size.space[axis] + window.pad_begin[axis] - window.extent(axis);
        begin[axis] = std::min(outputs, ceil_div(window.pad_begin[axis], stride));
        end[axis] = outputs - std::clamp<int64_t>(room < 0 ? 0 : room / stride + 1, begin[axis], outputs);
    }
    return {begin, end};
}

int64_t ConvPlan::borders() const {
    const auto [begin, end] = rims();
    return product({begin[0] + end[0] + 1, begin[1] + end[1] + 1, begin[2] + end[2] + 1});
}

ConvPlan::Kept ConvPlan::kept() const {
    constexpr int64_t alignment = tensor_map_bytes;
    const int64_t bias_at = round_up(packed.total_size(), alignment);
    const int64_t bias_rows = problem.is_quantized() ? borders() + 1 : problem.bias.has_value();
    const int64_t maps_at = bias_at + round_up(bias_rows * problem.dst.size.channel * 4, alignment);
    const int64_t arrivals_at = maps_at + (tensor_maps ? max_groups * tensor_map_bytes : 0);
    const int64_t counters = splits > 1 ? launch_tiles * columns / splits * job_crews : 0;
    return {bias_at, maps_at, arrivals_at, TensorInfo::vector(arrivals_at + 4 * counters, DataType::U8)};
}

CLBuildOptions ConvPlan::all_options() const {
    const Kept parts = kept();
    CLBuildOptions all = options;
    if (problem.is_quantized()) {
        all.define("INPUT_ZERO", input_zero);
        const auto [begin, end] = rims();
        Xyz inputs{1, 1, 1}, outputs{1, 1, 1};
        for (int axis = 0; axis < 3; ++axis) {
            if (begin[axis] + end[axis] == 0) continue;
            const int64_t all_outputs = problem.dst.size.space[axis];
            outputs[axis] = std::min(all_outputs, begin[axis] + end[axis] + 1);
            inputs[axis] = problem.src.size.space[axis] - (all_outputs - outputs[axis]) * problem.geometry.stride[axis];
        }
        define_xyz(all, "RIM_OUTPUTS", outputs);
        define_xyz(all, "RIM_BEGIN", begin);
        define_xyz(all, "RIM_END", end);
        define_xyz(all, "RIM_INPUTS", inputs);
    }
    all.define("MORE_PARAMETERS", has_more_parameters())
        .define("BIAS_AT", parts.bias_at)
        .define("MAPS_AT", parts.maps_at)
        .define("ARRIVALS_AT", parts.arrivals_at);
    return all;
}

Axes ConvPlan::last_pixel() const {
    const Axes &size = problem.dst.size;
    return {{size.space[0] - 1, size.space[1] - 1, size.space[2] - 1}, 0, size.batch - 1};
}

int64_t ConvPlan::tile_of(const Axes &pixel) const {
    const Axes step = box.value_or(Axes{});
    int64_t index = pixel.batch / step.batch;
    for (int axis = 2; axis >= 0; --axis)
        index = index * ceil_div(problem.dst.size.space[axis], step.space[axis]) + pixel.space[axis] / step.space[axis];
    return index / tile_pixels;
}

int64_t ConvRequest::src_run() const {
    return addressing == Addressing::MATRIX ? 16 / problem.src.element_bytes()
                                            : problem.src.channel_run(problem.channels());
}

double ConvRequest::bytes() const {
    const auto bytes_of = [](const Volume &volume) { return double(volume.elements() * volume.element_bytes()); };
    return (bytes_of(problem.source()) + bytes_of(problem.dst)) * pixels / problem.pixels() +
           bytes_of(problem.weights) + (problem.factors ? bytes_of(*problem.factors) : 0);
}

ConvProblem standalone_problem(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *bias,
                               const TensorInfo *dst, const Conv3dInfo &info) {
    ConvProblem problem = ConvProblem::of(src, weights, bias, dst, info);
    require(!problem.is_quantized(), "src is {}, which needs packed weights: use a convolution layer, not a kernel",
            string_from_data_type(problem.src.type));
    return problem;
}

ConvPlan standalone_plan(const ConvProblem &problem, const DeviceFacts &facts, Addressing addressing) {
    const ConvRequest request{problem, facts, addressing, true};
    std::vector<ConvOption> options;
    if (!Status::of([&] { options = tiled_options(request); })) options = register_options(request);
    return std::ranges::min(options, {}, &ConvOption::predicted_us).plan(problem);
}

}  // namespace arm_like
