#include "src/kernels/conv/ConvPlan.h"

#include "src/core/Arithmetic.h"
#include "src/kernels/Defines.h"

namespace arm_like {

ConvPlan::ConvPlan(const ConvProblem &conv, Addressing source, WeightSource weight_source, std::string program)
    : problem(conv), addressing(source), weights(weight_source), file(std::move(program)), options(conv.options()) {
    options.define("ADDRESSING", int(addressing)).define("WEIGHTS", int(weights)).define("WINDOWED", false);
    options.define("MATRIX_DEPTH", problem.matrix_depth());
    define_xyz(options, "FOLD", {1, 1, 1});
    set_roles(ACL_INT_VEC);
}

ConvPlan::Kept ConvPlan::kept() const {
    constexpr int64_t map_bytes = 256;
    const int64_t bias_at = round_up(packed.total_size(), map_bytes);
    const int64_t maps_at = bias_at + (problem.bias ? round_up(problem.dst.size.channel * 4, map_bytes) : 0);
    const int64_t arrivals_at = maps_at + (tensor_maps ? max_groups * map_bytes : 0);
    const int64_t counters = splits > 1 ? launch_tiles * columns / splits * job_crews : 0;
    return {bias_at, maps_at, arrivals_at, TensorInfo::vector(arrivals_at + 4 * counters, DataType::U8)};
}

CLBuildOptions ConvPlan::all_options() const {
    const Kept parts = kept();
    return CLBuildOptions(options)
        .define("MORE_PARAMETERS", has_more_parameters())
        .define("BIAS_AT", parts.bias_at)
        .define("MAPS_AT", parts.maps_at)
        .define("ARRIVALS_AT", parts.arrivals_at);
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
    return (bytes_of(problem.src) + bytes_of(problem.dst)) * pixels / problem.pixels() + bytes_of(problem.weights);
}

ConvPlan standalone_plan(const ConvProblem &problem, const DeviceFacts &facts, Addressing addressing) {
    const ConvRequest request{problem, facts, addressing, true};
    std::vector<ConvOption> options;
    if (!Status::of([&] { options = tiled_options(request); })) options = register_options(request);
    return std::ranges::min(options, {}, &ConvOption::predicted_us).plan(problem);
}

}  // namespace arm_like
