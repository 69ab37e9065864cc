#include "src/kernels/matmul/PackOperandsKernel.h"

#include <bit>

#include "src/core/Arithmetic.h"
#include "src/device/DeviceModel.h"
#include "src/kernels/Defines.h"

namespace arm_like {
namespace {

/// An operand as lines of terms, and its place in the workspace.
struct PackedOperand {
    PackedOperand(const View &operand, size_t term_axis, int64_t first_byte) : view(operand), at(first_byte) {
        terms = view.axes[term_axis], lines = view.axes[1 - term_axis];
        piece = view.width_along(term_axis, 16);
        const int64_t depth = round_up(terms.size, 16);
        pitch = round_up(lines.size * (depth + 4), 128);
        axes[term_axis] = {depth, 1}, axes[1 - term_axis] = {lines.size, depth};
        for (size_t d = 2; d < MAX_DIMS; ++d) {
            axes[d] = {view.axes[d].size, view.axes[d].step ? matrices * pitch : 0};
            matrices *= distinct(d);
        }
    }

    int64_t distinct(size_t axis) const { return view.axes[axis].step ? view.axes[axis].size : 1; }
    int64_t end() const { return at + int64_t(checked_product(matrices, pitch)); }

    const View &view;
    View::Axis terms, lines;
    int64_t at, piece, pitch, matrices = 1;
    std::array<View::Axis, MAX_DIMS> axes;  ///< Once it is packed
};

std::array<PackedOperand, 2> packed_operands(const MatMulProblem &p) {
    const PackedOperand a(p.a, 0, 0);
    return {a, PackedOperand(p.b, 1, a.end())};
}

}  // namespace

MatMulProblem PackOperandsKernel::packed(const MatMulProblem &problem) {
    const auto [a, b] = packed_operands(problem);
    MatMulProblem p = problem;
    p.a = p.b = View(role, TensorInfo::vector(b.end(), DataType::QASYMM8_SIGNED));
    p.a.axes = a.axes, p.b.axes = b.axes, p.b.origin = b.at;
    p.sum_scale =
        double(problem.a.info.quantization_info().uniform().scale) * problem.b.info.quantization_info().uniform().scale;
    return p;
}

double PackOperandsKernel::predict_us(const MatMulProblem &problem, const DeviceFacts &facts) {
    const double bytes = packed_operands(problem)[1].end();
    return predict_items(
        {.items = bytes / 16, .instructions = 60, .cache_cycles = 32, .round_trips = 2, .registers = 32}, 2 * bytes,
        facts);
}

void PackOperandsKernel::configure(const CLCompileContext &context, const MatMulProblem &problem) {
    // A mobile GPU may not manage its largest work-group.
    const int64_t items = std::clamp<int64_t>(context.facts().max_work_group / 4, 1, 256);
    const int64_t lanes = std::min({int64_t(std::bit_floor(size_t(ceil_div(problem.depth(), 16)))), items, int64_t{8}});
    const int64_t lines = items / lanes;
    const auto [a, b] = packed_operands(problem);
    _a = problem.a, _b = problem.b, _groups = 0, _group_size = lines * lanes;

    CLBuildOptions options;
    define_elements(options, DataType::QASYMM8,
                    {_a.span() + 16 * std::abs(a.terms.step), _b.span() + 16 * std::abs(b.terms.step), b.end()});
    options.define("LINES", lines).define("LANES", lanes).define("TERMS", problem.depth());
    for (const auto &[name, operand] : {std::pair<std::string, const PackedOperand &>("A", a), {"B", b}}) {
        const TensorInfo &info = operand.view.info;
        const auto &axes = operand.view.axes;
        define_axes(options, name + "_BATCH",
                    {{operand.distinct(2), operand.distinct(3), operand.distinct(4)}, 1, operand.distinct(5)});
        define_axes(options, name + "_STEP", {{axes[2].step, axes[3].step, axes[4].step}, 0, axes[5].step});
        options.define(name + "_LINES", operand.lines.size)
            .define(name + "_LINE_STEP", operand.lines.step)
            .define(name + "_TERM_STEP", operand.terms.step)
            .define(name + "_ZERO", info.quantization_info().uniform().offset)
            .define(name + "_SIGNED", info.data_type() == DataType::QASYMM8_SIGNED)
            .define(name + "_PIECE", operand.piece)
            .define(name + "_PITCH", operand.pitch)
            .define(name + "_AT", operand.at);
        _groups += operand.matrices * ceil_div(operand.lines.size, lines);
    }
    options.define("A_GROUPS", a.matrices * ceil_div(a.lines.size, lines));
    build(context, "matmul/pack.cl", "pack_operands", options, Window());
    _is_repeatable = true;
    for (const View *view : {&_a, &_b}) expect(view->role, &view->info);
}

void PackOperandsKernel::enqueue(const ITensorPack &tensors, const Window &, cl::CommandQueue &queue) {
    launch_groups(queue, _main(_a.argument(tensors), _b.argument(tensors), argument(tensors, role).buffer), _groups,
                  _group_size);
}

}  // namespace arm_like
