#include "src/kernels/layers/GateKernel.h"

#include "src/kernels/Defines.h"

namespace arm_like {

std::string GateProblem::describe() const {
    const auto with_strides = [](const TensorInfo &info) {
        return fmt::format("{} strides={}+{}", info.describe(), fmt::join(info.strides_in_bytes(), "/"),
                           info.offset_first_element_in_bytes() % 16);
    };
    return fmt::format("gate {} hidden={} {} {}{} to {}", with_strides(src), hidden,
                       string_from_activation_func(inner_activation.activation()),
                       string_from_activation_func(activation.activation()),
                       scaled ? " times " + with_strides(*scaled) : "", with_strides(dst));
}

GateLayout::Product::Product(int64_t row_count, int64_t column_count, int64_t run_length, int64_t group, int64_t batch)
    : rows(row_count), columns(round_up(column_count, run_length)), run(run_length) {
    // One work-item adds up all the slices of a column, so many would be slow.
    slices = even_part(rows, std::clamp<int64_t>(group / (columns / run), 1, 64));
    if (rows <= batch) slices = 1;
}

GateLayout::GateLayout(const GateProblem &p, const GateTile &tile, const DeviceFacts &facts)
    : batch(facts.is_mobile() ? 4 : 8),
      scale_batch(batch / 2),
      mean(product(GateProblem::volume(p.src).size.space), p.channels(), GateProblem::volume(p.src).channel_run(),
           tile.group, batch),
      first(p.channels() + 1, p.hidden_pitch(), 16 / p.src.element_size(), tile.group, batch),
      second(p.hidden + 1, tile.gates, first.run, tile.group, batch) {
    const Volume dst = GateProblem::volume(p.dst);
    dst_run = p.scaled ? std::min(dst.channel_run(), GateProblem::volume(*p.scaled).channel_run()) : 1;
    shares = std::max({mean.columns * mean.slices, first.columns * first.slices, second.columns * second.slices});
    exchanged_bytes = 4 * (shares + round_up(first.rows, 4) + round_up(second.rows, 4) + second.columns) + 16;
    // Work-groups must not share a cache line.
    scratch_floats = facts.is_mobile() ? round_up(exchanged_bytes, 64) / 4 : 0;
    groups = dst.size.batch * (p.gates() / tile.gates) * ceil_div(product(dst.size.space), tile.pixels);
}

void GateKernel::configure(const CLCompileContext &context, const GateProblem &problem, const GateTile &tile) {
    _problem = problem;
    _tile = tile;
    specialise(context, problem.dst.tensor_shape());
    const TensorInfo parameters = problem.parameters();
    expect(ACL_SRC_0, &problem.src);
    expect(ACL_SRC_1, &parameters);
    expect(ACL_SRC_2, problem.scaled ? &*problem.scaled : nullptr);
    expect(ACL_DST, &problem.dst);
    const GateLayout layout(problem, tile, context.facts());
    _has_scratch = layout.scratch_floats > 0;
    if (_has_scratch) {
        const TensorInfo scratch = layout.scratch();
        expect(ACL_INT_0, &scratch);
    }
}

BoxKernel::Launch GateKernel::plan(const Window &box) const {
    const GateProblem &p = _problem;
    require(box == Window(p.dst.tensor_shape()), "a gate runs only its whole window");
    const GateLayout layout(p, _tile, _context.facts());
    const Volume src = GateProblem::volume(p.src), scaled = GateProblem::volume(p.scaled.value_or(p.dst)),
                 dst = GateProblem::volume(p.dst);
    CLBuildOptions options;
    define_elements(options, src.type, {src.span(), scaled.span(), dst.span()});
    define_volume(options, "SRC", src);
    define_volume(options, "SCALED", scaled);
    define_volume(options, "DST", dst);
    define_activation(options, p.inner_activation, "INNER_ACTIVATION");
    define_activation(options, p.activation);
    define_output(options, dst.type);
    options.define("SCALES", p.scaled.has_value())
        .define("CHANNELS", p.channels())
        .define("HIDDEN", p.hidden)
        .define("HIDDEN_PITCH", p.hidden_pitch())
        .define("GATES", p.gates())
        .define("GATE_PITCH", p.gate_pitch())
        .define("TILE_GATES", _tile.gates)
        .define("TILE_PIXELS", _tile.pixels)
        .define("GROUP", _tile.group)
        .define("SRC_RUN", layout.mean.run)
        .define("DST_RUN", layout.dst_run)
        .define("SRC_SLICES", layout.mean.slices)
        .define("FIRST_SLICES", layout.first.slices)
        .define("SECOND_SLICES", layout.second.slices)
        .define("SHARES", layout.shares)
        .define("AHEAD", _context.facts().is_linked)
        .define("BATCH", layout.batch)
        .define("SCRATCH", layout.scratch_floats)
        .define("SCALE_BATCH", layout.scale_batch);
    // Unless it is told that it may use them all, NVIDIA's assembler saves registers by waiting for each load in turn.
    if (_context.facts().ptx > 0) options.define("MAX_REGISTERS", _context.facts().is_linked ? 128 : 64);
    return {"layers/gate.cl", "gate", options, layout.groups * _tile.group, _tile.group};
}

void GateKernel::bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &) const {
    const TensorArgument dst = argument(tensors, ACL_DST);
    const auto pass = [&](const auto &...scratch) {
        function(argument(tensors, ACL_SRC_0).beside(dst), argument(tensors, ACL_SRC_1),
                 argument(tensors, ACL_SRC_2).beside(dst), dst, scratch...);
    };
    _has_scratch ? pass(argument(tensors, ACL_INT_0)) : pass();
}

}  // namespace arm_like
