#include "src/kernels/layers/IndexedCopyKernel.h"

#include <numeric>

#include "src/core/DataTypes.h"
#include "src/kernels/layers/ViewDefines.h"

namespace arm_like {

IndexedCopy IndexedCopy::gather(const View &dst, const View &src, const View &indices, size_t axis) {
    const size_t rank = std::max<size_t>(1, indices.shape().num_dimensions());
    require(!requantizes(src.info, dst.info), "src and dst must have one scale and zero point");
    IndexedCopy copy{dst, src, {{indices, src.axes.at(axis)}}};
    for (size_t d = 0; d < MAX_DIMS; ++d) {
        const bool indexed = d >= axis && d < axis + rank;
        const int64_t size = dst.axes[d].size;
        copy.table.axes[d] = {size, indexed ? 0 : src.axes[d < axis ? d : d + 1 - rank].step};
        copy.indices[0].view.axes[d] = {size, indexed ? indices.axes[d - axis].step : 0};
    }
    return copy;
}

std::string IndexedCopy::describe() const {
    std::vector<std::string> tensors(indices.size());
    std::ranges::transform(indices, tensors.begin(), [](const Index &index) { return index.view.info.describe(); });
    return fmt::format("{} {} by {} to {}",
                       scatters  ? "scatter"
                       : weights ? "interpolate"
                                 : "gather",
                       src().info.describe(), fmt::join(tensors, " and "), dst().info.describe());
}

void IndexedCopyKernel::configure(const CLCompileContext &context, const IndexedCopy &copy) {
    require(copy.sequence.info.data_type() == copy.table.info.data_type(), "the types of {} differ", copy.describe());
    _copy = copy;
    specialise(context, copy.sequence.shape());
    expect(copy.sequence.role, &copy.sequence.info);
    expect(copy.table.role, &copy.table.info);
    if (copy.weights) expect(copy.weights->role, &copy.weights->info);
    for (const IndexedCopy::Index &index : copy.indices) expect(index.view.role, &index.view.info);
}

BoxKernel::Launch IndexedCopyKernel::plan(const Window &box) const {
    const TensorShape shape = _copy.sequence.shape();
    require(box == Window(shape), "an indexed copy has no parts: run the whole window");
    std::vector<View> views{_copy.sequence, _copy.table, _copy.weights.value_or(View().broadcast(shape))};
    for (const IndexedCopy::Index &index : _copy.indices) views.push_back(index.view);
    simplify_together(views);

    const int64_t bytes = views[0].info.element_size(), elements = views[0].elements();
    int64_t run = views[0].width_along(0, views[1].width_along(0, 16 / bytes)), span = elements;
    for (size_t i = 0; i < views.size(); ++i) {
        if (i > 1 && views[i].axes[0].step != 0) run = 1;
        if (views[i].info.total_size() > 0) span = std::max<int64_t>(span, View(0, views[i].info).span());
    }
    std::string indices;
    bool has_long = bytes == 8;
    for (size_t i = 0; i < _copy.indices.size(); ++i) {
        const auto &[view, axis, tap_step] = _copy.indices[i];
        const TypeTraits &type = traits_of(view.info.data_type());
        require(type.kind == TypeTraits::Kind::SIGNED || type.kind == TypeTraits::Kind::UNSIGNED,
                "the indices are {}, but must be integers", type.name);
        run = std::gcd(run, axis.step);
        has_long |= type.bytes == 8;
        indices +=
            fmt::format("X({}, {}, {}, {}, {}, {}, {}) ", i, views[3 + i].initialiser(), type.opencl, tap_step,
                        _copy.wraps && type.kind == TypeTraits::Kind::SIGNED ? axis.size : 0, axis.size, axis.step);
    }

    CLBuildOptions options;
    define_views(options, _copy.weights ? views[0].info.data_type() : DataType::F32, {span}, has_long);
    options.define_token("SEQUENCE", views[0].initialiser())
        .define_token("TABLE", views[1].initialiser())
        .define_token("WEIGHTS", views[2].initialiser())
        .define_token("FOR_EACH_INDEX(X)", indices)
        .define("ELEMENTS", elements)
        .define("RUN", run)
        .define("TAPS", _copy.taps)
        .define("WEIGHT_STEP", _copy.weight_tap_step)
        .define("SCATTERS", _copy.scatters)
        .define("HAS_WEIGHTS", _copy.weights.has_value());
    return {"layers/indexed.cl", "indexed_copy", options, elements / run};
}

void IndexedCopyKernel::bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &) const {
    function(_copy.dst().argument(tensors), _copy.src().argument(tensors),
             _copy.weights ? _copy.weights->argument(tensors) : TensorArgument{});
    for (const IndexedCopy::Index &index : _copy.indices) function.append(index.view.argument(tensors));
}

}  // namespace arm_like
