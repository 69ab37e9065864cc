#include "src/kernels/matmul/MatMulProblem.h"

#include "src/core/Checks.h"
#include "src/core/DataTypes.h"
#include "src/kernels/Defines.h"
#include "src/kernels/Requantization.h"

namespace arm_like {
namespace {

constexpr size_t first_batch_axis = 2;

std::vector<View *> views_of(MatMulProblem &p) {
    std::vector views{&p.dst, &p.a, &p.b};
    if (p.addend) views.push_back(&*p.addend);
    return views;
}

/// Joins axis `outer` to axis `inner`, if each of the views steps evenly from the one to the other.
bool join_axes(const std::vector<View *> &views, size_t inner, size_t outer) {
    const auto even = [&](const View *view) {
        const auto &axes = view->axes;
        return axes[inner].size == 1 || axes[outer].size == 1 ||
               axes[outer].step == axes[inner].size * axes[inner].step;
    };
    const auto &sizes = views[0]->axes;
    if (!std::ranges::all_of(views, even) || sizes[inner].size * sizes[outer].size > 1 << 30) return false;
    for (View *view : views) {
        const View::Axis joined = std::exchange(view->axes[outer], {});
        View::Axis &axis = view->axes[inner];
        axis = {axis.size * joined.size, axis.size == 1 ? joined.step : axis.step};
    }
    return true;
}

Axes batch_axes(const View &view, int64_t View::Axis::*member) {
    const auto &axes = view.axes;
    return {{axes[2].*member, axes[3].*member, axes[4].*member}, axes[0].*member, axes[5].*member};
}

std::string describe_steps(const View &view) {
    std::vector<int64_t> steps;
    for (size_t d = std::max<size_t>(2, view.shape().num_dimensions()); d-- > 0;) steps.push_back(view.axes[d].step);
    const int64_t first = view.info.offset_first_element_in_bytes() + view.origin * view.info.element_size();
    return fmt::format("{}+{}", fmt::join(steps, ":"), first % 16);
}

Requantization requantization_of(const MatMulProblem &p) {
    const bool plain = p.epilogue.operation() == Operation::SOURCE && !p.addend;
    return {p.dst.info, p.addend ? &p.addend->info : nullptr, plain ? std::nullopt : std::optional(p.epilogue), {}};
}

void check_types(const MatMulProblem &p) {
    if (is_data_type_quantized(require_real_tensor(&p.a.info, "a").data_type())) {
        const QuantizationInfo &b = require_quantized_tensor(&p.b.info, "b").quantization_info();
        resolve_quantized_destination(&p.dst.info, p.dst.info, p.a.info);
        if (p.addend) require_real_tensor(&p.addend->info, "the addend");
        requantization_of(p).scale(p.a.info.quantization_info().uniform().scale, b.uniform().scale);
        return;
    }
    require(p.b.info.data_type() == p.type(), "a is {}, but b is {}: the types must agree", p.a.info.describe(),
            p.b.info.describe());
    require(p.dst.info.data_type() == p.type() || p.dst.info.data_type() == DataType::F32,
            "dst is {}, but must have the type of the operands, or F32", p.dst.info.describe());
    if (p.addend) require_float_tensor(&p.addend->info, "the addend");
}

}  // namespace

void MatMulProblem::check() const {
    check_types(*this);
    require(b.axes[1].size == depth(), "a has rows of {} elements, but b has columns of {}", depth(), b.axes[1].size);
    require(a.axes[1].size == rows() && b.axes[0].size == filters(), "the product is {} by {}, but dst is {} by {}",
            a.axes[1].size, b.axes[0].size, rows(), filters());
    require(std::max({rows(), filters(), depth()}) <= 1 << 30, "a matrix has a side of over 2^30 elements");
    for (size_t d = first_batch_axis; d < MAX_DIMS; ++d)
        require(a.axes[d].size == dst.axes[d].size && b.axes[d].size == dst.axes[d].size,
                "along axis {} of the batch, a has {} matrices, b {} and dst {}", d, a.axes[d].size, b.axes[d].size,
                dst.axes[d].size);
    require(!addend || addend->shape() == dst.shape(), "the addend must have the shape of dst");
}

MatMulProblem MatMulProblem::simplified() const {
    MatMulProblem p = *this;
    std::vector views = views_of(p);
    if (rows() > 1 && dst.axes[1].step == 1 && dst.axes[0].step != 1) {
        std::swap(p.a, p.b);
        for (View *view : views) std::swap(view->axes[0], view->axes[1]);
    }
    // Afterwards the unit axes come last.
    for (size_t inner = first_batch_axis; inner < MAX_DIMS; ++inner)
        for (size_t outer = inner + 1; outer < MAX_DIMS; ++outer) join_axes(views, inner, outer);

    std::erase(views, &p.b);
    if (p.batch() > 1 && p.b.axes[first_batch_axis].step == 0 && join_axes(views, 1, first_batch_axis)) {
        p.b.axes[first_batch_axis] = {};
        return p.simplified();
    }
    return p;
}

double MatMulProblem::bytes() const {
    const auto bytes_of = [](const View &view) {
        return double(std::min(view.span(), view.elements())) * view.info.element_size();
    };
    return bytes_of(dst) + bytes_of(a) + bytes_of(b) + (addend ? bytes_of(*addend) : 0);
}

CLBuildOptions MatMulProblem::options() const {
    CLBuildOptions options;
    const View &c = addend ? *addend : dst;
    // Tiles overhang their matrices.
    const auto reach = [](const View &view) {
        return view.span() + 256 * (std::abs(view.axes[0].step) + std::abs(view.axes[1].step));
    };
    define_elements(options, type(), {reach(a), reach(b), reach(c), reach(dst), dst.elements()});
    define_output(options, dst.info.data_type());
    define_epilogue(options, is_quantized() ? requantization_of(*this).epilogue : epilogue, addend.has_value());
    if (is_quantized()) options.define("SUM_SCALE", float(sum_scale / requantization_of(*this).unit));
    define_axes(options, "BATCH", batch_axes(dst, &View::Axis::size));
    for (const auto &[name, view] : {std::pair("A", &a), {"B", &b}, {"DST", &dst}, {"ADDEND", &c}}) {
        define_axes(options, fmt::format("{}_STEP", name), batch_axes(*view, &View::Axis::step));
        options.define(fmt::format("{}_ROW_STEP", name), view->axes[1].step);
    }
    return options.define("ROWS", rows())
        .define("FILTERS", filters())
        .define("DEPTH", depth())
        .define("DST_RUN", dst.width_along(0, 16 / dst.info.element_size()))
        .define_token("ADDEND", traits_of(c.info.data_type()).header);
}

std::string MatMulProblem::describe() const {
    return fmt::format(
        "matmul {}{}{} batch={} rows={} columns={} depth={} {} a={} b={} dst={}{}", string_from_data_type(type()),
        dst.info.data_type() == type() ? "" : " to " + string_from_data_type(dst.info.data_type()),
        fast_math ? " fast-math" : "", batch(), rows(), filters(), depth(), epilogue.name(), describe_steps(a),
        describe_steps(b), describe_steps(dst), addend ? " addend=" + describe_steps(*addend) : "");
}

}  // namespace arm_like
