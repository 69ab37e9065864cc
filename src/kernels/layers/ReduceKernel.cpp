#include "src/kernels/layers/ReduceKernel.h"

#include <numeric>

#include "src/core/CL/RunTimeSizes.h"
#include "src/device/DeviceModel.h"
#include "src/kernels/layers/ViewDefines.h"

namespace arm_like {
namespace {

/// The views with only the reduced axes, or only the others, in the order in which those lie in `views[leading]`.
std::vector<View> with_axes(std::vector<View> views, std::bitset<MAX_DIMS> kept, size_t leading) {
    for (View &view : views)
        for (size_t d = 0; d < MAX_DIMS; ++d)
            if (!kept[d]) view.axes[d] = {};
    std::swap(views[0], views[leading]);
    simplify_together(views);
    std::swap(views[0], views[leading]);
    return views;
}

/// The widest access, dividing `limit`, along the first axis of `inner` wherever `outer` leads.
int64_t width_within(const View &inner, const View &outer, int64_t limit) {
    if (inner.axes[0].step == 0) return std::gcd(limit, inner.axes[0].size);
    for (const View::Axis &axis : outer.axes) limit = std::gcd(limit, axis.step);
    return inner.width_along(0, std::gcd(limit, int64_t(16 / inner.info.element_size())));
}

/// A bit for each source that the expression reads.
unsigned sources_of(const Expression &expression, size_t sources) {
    unsigned bits = 0;
    for (size_t i = 0; i < sources; ++i) bits |= unsigned{expression.reads(i)} << i;
    return bits;
}

void define_totals(CLBuildOptions &options, const Reduction &reduction, const ReduceLayout &layout) {
    using enum Operation;
    const Reducer reducer = reduction.reducer;
    const DataType type = reduction.before.type();
    define_combination(
        options, std::array{ADD, ADD, MULTIPLY, MIN, MAX, MIN, MIN, MAX, MAX, ADD, ADD}.at(size_t(reducer)), type);
    options
        .define_token("TOTAL_KIND", reduction.finds_place()            ? "POSITION"
                                    : reducer == Reducer::MEAN         ? "MEAN"
                                    : reducer == Reducer::MOMENTS      ? "MOMENTS"
                                    : reducer == Reducer::EXPONENTIALS ? "EXPONENTIALS"
                                                                       : "COMBINED")
        .define("PREFERS_LAST", reducer == Reducer::LAST_MIN || reducer == Reducer::LAST_MAX)
        .define("FIELDS", layout.fields);
}

}  // namespace

ReduceLayout::ReduceLayout(const Reduction &reduction, const DeviceFacts &facts, bool has_siblings) {
    const TensorShape shape = reduction.shape();
    std::vector<View> views{reduction.dst.broadcast(shape)};
    size_t leading = 0;
    for (const View &source : reduction.sources) {
        views.push_back(source);
        if (reduction.before.reads(views.size() - 2) && (leading == 0 || source.span() > views[leading].span()))
            leading = views.size() - 1;
    }
    std::bitset<MAX_DIMS> reduced = reduction.axes;
    for (size_t d = 0; has_siblings && d < MAX_DIMS; ++d)
        if (reduced[d] && views[leading].axes[d].step == 1 && siblings == 1) siblings = shape[d], reduced.reset(d);
    lines = with_axes(views, ~reduced, leading);
    places = with_axes(views, reduced, leading);

    const View &line = lines[leading], &place = places[leading];
    count = line.elements(), length = place.elements(), element_bytes = line.info.element_size();
    length_varies = RunTimeSizes::current() && !RunTimeSizes::current()->is_steady("LENGTH", length);
    // Lines lie side by side if one starts within another, before that has filled a cache line.
    const int64_t contiguous = place.axes[0].step == 1 ? place.axes[0].size : 1;
    side_by_side = count > 1 && line.axes[0].step < place.span() && contiguous * element_bytes < 128;
    along = width_within(place, line, 8);
    across = along == 1 ? width_within(line, place, 4) : 1;

    suits_siblings =
        siblings > 1 && siblings * element_bytes < 128 && across > 1 && line.axes[0].step == 1 && length > 1;
    leaves_gaps = side_by_side && contiguous > along;
    held_sources = std::max(1, std::popcount(sources_of(reduction.before, reduction.sources.size())));
    const int64_t widest = std::min<int64_t>(8, 16 / element_bytes);
    if (along < widest && contiguous == length && length >= 32 * widest && held_sources == 1 &&
        !reduction.is_elementwise())
        is_ragged = true, along = widest, across = 1;
    // Where registers are few, the two for the address of each load in flight count too.
    const bool roomy = DeviceModel(facts).item_registers > 128 && !facts.is_cpu();
    held_runs = std::max<int64_t>(1, (roomy ? 32 / run() : 16 / std::max<int64_t>(run(), 2)) / held_sources);
    fields = reduction.reducer == Reducer::MOMENTS ? 3 : reduction.reducer >= Reducer::FIRST_MIN ? 2 : 1;
    field_bytes = std::max<int64_t>(4, data_size_from_type(reduction.before.type()));
}

void ReduceKernel::configure(const CLCompileContext &context, const Reduction &reduction, const ReduceTile &tile,
                             Part part) {
    _reduction = reduction, _tile = tile, _part = part;
    specialise(context, reduction.dst.shape());
    expect(reduction.dst.role, &reduction.dst.info);
    for (const View &source : reduction.sources) expect(source.role, &source.info);
}

BoxKernel::Launch ReduceKernel::plan(const Window &box) const {
    const Reduction &r = *_reduction;
    require(box == Window(r.dst.shape()), "a reduction has no parts: run the whole window");
    const ReduceLayout layout(r, _context.facts(), _tile.has_siblings);
    const std::vector<View> &inner = layout.across > 1 ? layout.lines : layout.places,
                            &outer = layout.across > 1 ? layout.places : layout.lines;

    std::vector<int64_t> widths;
    std::string outer_views;
    int64_t span = 4 * std::max(layout.length + _tile.team * _tile.splits * 32, layout.count * _tile.splits);
    for (size_t i = 0; i < inner.size(); ++i) {
        const bool is_ragged = layout.is_ragged && i > 0 && r.before.reads(i - 1);
        widths.push_back(is_ragged ? layout.along : width_within(inner[i], outer[i], layout.run()));
        span = std::max(span, inner[i].span() + outer[i].span());
        if (i > 0) outer_views += fmt::format("X({}, {}) ", i - 1, outer[i].initialiser());
    }

    CLBuildOptions options;
    define_sources(options, inner, widths, span, r.before.has_long() || r.after.has_long());
    define_totals(options, r, layout);
    options.define_token("FOR_EACH_OUTER(X)", outer_views)
        .define_token("OUTER_DST", outer[0].initialiser())
        .define_token("BEFORE", r.before.code())
        .define_token("AFTER", r.after.code())
        .define("READ_BEFORE", sources_of(r.before, r.sources.size()))
        .define("READ_AFTER", sources_of(r.after, r.sources.size()))
        .define("LENGTH", layout.length)
        .define("LINES", layout.count)
        .define("ALONG", layout.along)
        .define("ACROSS", layout.across)
        .define("RUN", layout.run())
        .define("BATCH", layout.length_varies && !_tile.holds ? layout.held_runs
                                                              : ceil_div(layout.steps(_tile), layout.batches(_tile)))
        .define("BATCHES", layout.batches(_tile))
        .define("TEAM", _tile.team)
        .define("GROUP", _tile.group)
        .define("SPLITS", _tile.splits)
        .define("SIDE_BY_SIDE", layout.side_by_side)
        .define("SIBLINGS", layout.siblings)
        .define("IS_RAGGED", layout.is_ragged)
        .define("EACH_ELEMENT", r.is_elementwise())
        .define("READS", _part != Part::SECOND_HALF)
        .define("WRITES", _part != Part::FIRST_HALF);
    const int64_t splits = _part != Part::SECOND_HALF || r.is_elementwise() ? _tile.splits : 1;
    return {"layers/reduce.cl", "reduce", options, layout.jobs() * splits * _tile.team, _tile.group};
}

void ReduceKernel::bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &) const {
    const TensorArgument dst = _reduction->dst.argument(tensors);
    function(dst);
    for (const View &source : _reduction->sources) function.append(source.argument(tensors).beside(dst));
    if (_part != Part::WHOLE) function.append(argument(tensors, ACL_INT_0));
}

}  // namespace arm_like
