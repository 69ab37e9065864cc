#include "src/kernels/layers/MapKernel.h"

#include "src/kernels/layers/ViewDefines.h"

namespace arm_like {
namespace {

/// The axis along which a view is contiguous; MAX_DIMS if there is none.
size_t contiguous_axis(const View &view) {
    return std::ranges::find(view.axes, 1, &View::Axis::step) - view.axes.begin();
}

/// For mapping.h. `views` are the destination, then the sources.
void define_mapping(CLBuildOptions &options, const Mapping &mapping, std::span<const View> views, int64_t run,
                    int64_t span) {
    std::vector<int64_t> widths;
    for (const View &view : views) widths.push_back(view.width(std::min<int64_t>(run, 16 / view.info.element_size())));
    define_sources(options, views, widths, span, mapping.expression.has_long());
    options.define_token("EXPRESSION", mapping.expression.code())
        .define("IS_COPY", mapping.is_copy())
        .define("RUN", run);
}

}  // namespace

Expression Mapping::copy_of(const TensorInfo &src, const TensorInfo &dst) {
    if (!requantizes(src, dst)) return Expression::source(0, src.data_type());
    return Expression::real_source(0, src).quantized(dst.quantization_info().uniform(), dst.data_type());
}

bool Mapping::only_moves() const {
    const Expression &stored = expression.operation() == Operation::QUANTIZE ? expression.operands()[0] : expression;
    return stored.is(Operation::SOURCE) || stored.is(Operation::CAST) || stored.operation() == Operation::DEQUANTIZE;
}

bool Mapping::is_copy() const {
    return expression.is(Operation::SOURCE) && sources.size() == 1 &&
           sources[0].info.data_type() == dst.info.data_type();
}

std::string Mapping::describe() const {
    std::vector<std::string> tensors(sources.size());
    std::ranges::transform(sources, tensors.begin(), [](const View &source) { return source.info.describe(); });
    // A last activation is named after the destination.
    const bool activates = expression.operation() == Operation::ACTIVATE;
    const Expression &before = activates && !expression.is(Operation::ACTIVATE) ? expression.operands()[0] : expression;
    return fmt::format("{} {} to {}{}", name.empty() ? before.name() : name, fmt::join(tensors, " and "),
                       dst.info.describe(),
                       activates ? " " + string_from_activation_func(expression.activation().activation()) : "");
}

void MapKernel::configure(const CLCompileContext &context, const Mapping &mapping) {
    _mapping = mapping;
    specialise(context, mapping.dst.shape());
    expect(mapping.dst.role, &mapping.dst.info);
    for (const View &source : mapping.sources) expect(source.role, &source.info);
}

BoxKernel::Launch MapKernel::plan(const Window &box) const {
    const TensorShape shape = _mapping->dst.shape();
    std::vector<View> views{_mapping->dst};
    views.insert(views.end(), _mapping->sources.begin(), _mapping->sources.end());
    if (std::ranges::all_of(views, [&](const View &view) { return view.shape() == shape; })) {
        for (View &view : views) view = view.within(box);
        simplify_together(views);
    } else {
        require(box == Window(shape), "a part of a reshape has no box in its source: run the whole window");
    }

    // A source that is repeated comes from the cache, so the others decide how long a run is.
    const int64_t elements = views[0].elements();
    int64_t span = elements, widest = 1;
    for (const View &view : views) {
        span = std::max(span, view.span());
        if (view.span() >= elements) widest = std::max<int64_t>(widest, view.info.element_size());
    }
    // Memory is busy once each work-item has 16 bytes on their way. A small tensor gains more from more work-items.
    const int64_t run = views[0].width(16 / std::max<int64_t>(widest, views[0].info.element_size()));
    const bool large = elements >= _context.facts().compute_units * run * 4096;
    const int64_t repeat = large ? std::clamp<int64_t>(16 / (run * views[1].info.element_size()), 1, 8) : 1;

    CLBuildOptions options;
    define_mapping(options, *_mapping, views, run, span);
    options.define("REPEAT", repeat);
    return {"layers/map.cl", "map", options, elements / (run * repeat) + elements % (run * repeat)};
}

void MapKernel::bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const {
    const TensorArgument dst = _mapping->dst.argument(tensors, box);
    function(cl_ulong{box.num_iterations_total()}, dst);
    for (const View &source : _mapping->sources) function.append(source.argument(tensors, box).beside(dst));
}

bool TransposeKernel::suits(const Mapping &mapping) {
    const size_t a = contiguous_axis(mapping.dst), b = contiguous_axis(mapping.sources[0]);
    return mapping.sources.size() == 1 && !mapping.expression.has_long() && mapping.dst.info.element_size() <= 4 &&
           mapping.dst.shape() == mapping.sources[0].shape() && std::max(a, b) < MAX_DIMS &&
           mapping.sources[0].axes[a].step != 1;
}

void TransposeKernel::configure(const CLCompileContext &context, const Mapping &mapping) {
    require(suits(mapping), "{} is no transposition", mapping.describe());
    _mapping = mapping;
    _dst = mapping.dst;
    _src = mapping.sources[0];
    specialise(context, _dst.shape());
    expect(_dst.role, &_dst.info);
    expect(_src.role, &_src.info);
}

BoxKernel::Launch TransposeKernel::plan(const Window &box) const {
    std::array views{_dst.within(box), _src.within(box)};
    simplify_together(views);
    const auto &[dst, src] = views;
    // A thin box may have lost either axis. A unit axis, of which there is one then, stands in for it.
    const size_t a = std::min(contiguous_axis(dst), MAX_DIMS - 1), b = std::min(contiguous_axis(src), MAX_DIMS - 1);
    const int64_t size_a = dst.axes[a].size, size_b = dst.axes[b].size;

    // The tile is square, unless one side is short.
    const int64_t area = _context.facts().local_bytes >= 32768 ? 4096 : 256, side = area == 4096 ? 64 : 16;
    const auto covering = [](int64_t size, int64_t limit) {
        return std::min<int64_t>(std::bit_ceil<uint64_t>(std::max<int64_t>(size, 2)), limit);
    };
    const int64_t tile_a = size_a < side ? covering(size_a, side) : area / covering(size_b, side),
                  tile_b = area / tile_a;
    const int64_t group = fitting_group_size(_context.facts(), area / 16);
    const auto widest = [](const View &view, int64_t tile) {
        return std::min<int64_t>(16 / view.info.element_size(), tile);
    };
    const auto others = [&](const View &view) { return view.sliced(a, 0, 1).sliced(b, 0, 1); };

    CLBuildOptions options;
    define_mapping(options, *_mapping, std::array{others(dst), others(src)}, 1, std::max(dst.span(), src.span()));
    options.define_token("SRC", others(src).initialiser())
        .define("SIZE_A", size_a)
        .define("SIZE_B", size_b)
        .define("SRC_STEP_A", src.axes[a].step)
        .define("DST_STEP_B", dst.axes[b].step)
        .define("TILE_A", tile_a)
        .define("TILE_B", tile_b)
        .define("WIDTH_A", dst.width_along(a, widest(dst, tile_a)))
        .define("WIDTH_B", src.width_along(b, widest(src, tile_b)))
        .define("GROUP", group);
    return {"layers/transpose.cl", "transpose", options,
            ceil_div(size_a, tile_a) * ceil_div(size_b, tile_b) * others(dst).elements() * group, group};
}

void TransposeKernel::bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const {
    function(_dst.argument(tensors, box), _src.argument(tensors, box));
}

}  // namespace arm_like
