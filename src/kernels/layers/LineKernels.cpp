#include "src/kernels/layers/LineKernels.h"

#include <numeric>

#include "src/core/DataTypes.h"
#include "src/kernels/layers/ViewDefines.h"

namespace arm_like {
namespace {

/// Defines for each tensor the view NAME that leads to a line and the NAME_STEP along it, then the source's LINES and
/// their LENGTH. The source comes first. Gives those views.
std::vector<View> define_lines(CLBuildOptions &options, const std::vector<std::pair<std::string, View>> &tensors,
                               size_t axis, DataType element = DataType::F32) {
    const View &src = tensors[0].second;
    std::vector<View> lines;
    int64_t span = 2 * src.elements() + (1 << 16);
    bool has_long = false;
    for (const auto &[name, view] : tensors) {
        lines.push_back(view.sliced(axis, 0, 1));
        options.define(name + "_STEP", view.axes[axis].step);
        span = std::max(span, view.span());
        has_long |= view.info.element_size() == 8;
    }
    simplify_together(lines);
    for (size_t i = 0; i < lines.size(); ++i) options.define_token(tensors[i].first, lines[i].initialiser());
    define_views(options, element, {span}, has_long);
    options.define("LINES", lines[0].elements()).define("LENGTH", src.axes[axis].size);
    options.define_token("DECODE", decoder_of(src.info.data_type()));
    return lines;
}

/// Gives the work-items that cover so many lines of this length.
int64_t define_line_tile(CLBuildOptions &options, const LineTile &tile, int64_t lines, int64_t length) {
    options.define("RUN", tile.run).define("TEAM", tile.team).define("BATCH", tile.batch).define("GROUP", tile.group);
    options.define("PIECE", tile.piece).define("SIDE_BY_SIDE", tile.side_by_side);
    return lines * ceil_div(length, tile.piece) * tile.team;
}

}  // namespace

LineTile::LineTile(const View &src, size_t axis, int64_t widest, int64_t most_held, const DeviceFacts &facts)
    : run(src.width_along(axis, widest)),
      group(fitting_group_size(facts, facts.has_fast_local_memory() ? 128 : 64, 128)),
      side_by_side(std::abs(src.axes[axis].step) > 1) {
    const int64_t runs = src.axes[axis].size / run;
    batch = std::clamp<int64_t>(most_held / std::max<int64_t>(run, 2), 1, runs);
    if (facts.has_fast_local_memory() && !side_by_side) {
        // The members of one warp need no barrier between them.
        team = std::min<int64_t>({int64_t(std::bit_ceil<uint64_t>(ceil_div(runs, 2))), 32, group});
        batch = std::min(batch, ceil_div(runs, team));
    }
    piece = held();
}

void ScanKernel::configure(const CLCompileContext &context, const Scan &scan, const LineTile &tile, bool writes) {
    _scan = scan, _tile = tile, _writes = writes;
    specialise(context, scan.dst.shape());
    for (const View *view : {&scan.dst, &scan.src}) expect(view->role, &view->info);
}

BoxKernel::Launch ScanKernel::plan(const Window &box) const {
    require(box == Window(_scan.dst.shape()), "a scan has no parts: run the whole window");
    CLBuildOptions options;
    const int64_t lines = define_lines(options, {{"SRC", _scan.src}, {"DST", _scan.dst}}, _scan.axis)[0].elements();
    define_combination(options, _scan.operation, _scan.src.info.data_type());
    options.define_token("ENCODE", encoder_of(_scan.dst.info.data_type()));
    options.define("EXCLUSIVE", _scan.exclusive).define("WRITES", _writes);
    const int64_t items = define_line_tile(options, _tile, lines, _scan.src.axes[_scan.axis].size);
    return {"layers/scan.cl", "scan", options, items, _tile.group};
}

void ScanKernel::bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &) const {
    function(_scan.dst.argument(tensors), _scan.src.argument(tensors), argument(tensors, ACL_INT_0));
}

void BestKernel::configure(const CLCompileContext &context, const TopK &top, const LineTile &tile, int64_t kept) {
    _top = top, _tile = tile, _kept = kept;
    specialise(context, top.values.shape());
    for (const View *view : {&top.values, &top.indices, &top.src}) expect(view->role, &view->info);
}

BoxKernel::Launch BestKernel::plan(const Window &box) const {
    require(box == Window(_top.values.shape()), "a sort has no parts: run the whole window");
    CLBuildOptions options;
    const int64_t lines =
        define_lines(options, {{"SRC", _top.src}, {"DST", _top.values}, {"DST_INDICES", _top.indices}}, _top.axis)[0]
            .elements();
    const TypeTraits &type = traits_of(_top.src.info.data_type());
    const bool is_float = type.kind == TypeTraits::Kind::FLOAT;
    options.define_token("FIELD", type.bytes == 4 ? "ulong" : "uint")
        .define("KEPT", _kept)
        .define("LARGEST", _top.largest)
        .define("IS_SIGNED", type.kind == TypeTraits::Kind::SIGNED)
        .define("IS_FLOAT", is_float);
    const int64_t items = define_line_tile(options, _tile, lines, _top.src.axes[_top.axis].size);
    return {"layers/best.cl", "best", options, items, _tile.group};
}

void BestKernel::bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &) const {
    function(_top.values.argument(tensors), _top.indices.argument(tensors), _top.src.argument(tensors));
}

void MergeKernel::configure(const CLCompileContext &context, const MergeRound &round) {
    _round = round;
    const TopK &t = round.tensors;
    specialise(context, t.values.shape());
    for (const View *view : {&t.values, &t.indices, &t.src}) expect(view->role, &view->info);
}

BoxKernel::Launch MergeKernel::plan(const Window &box) const {
    const TopK &t = _round.tensors;
    require(box == Window(t.values.shape()), "a sort has no parts: run the whole window");
    CLBuildOptions options;
    define_lines(options,
                 {{"SRC", t.src},
                  {"SRC_INDICES", _round.src_indices.value_or(t.src)},
                  {"DST", t.values},
                  {"DST_INDICES", t.indices}},
                 t.axis);
    options.define_token("NUMBER", traits_of(t.src.info.data_type()).opencl)
        .define("SORTED", _round.list)
        .define("FAN", _round.fan)
        .define("KEPT", _round.kept)
        .define("LARGEST", t.largest)
        .define("IS_FIRST", !_round.src_indices);
    return {"layers/merge.cl", "merge", options, t.src.elements()};
}

void MergeKernel::bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &) const {
    const TopK &t = _round.tensors;
    function(t.values.argument(tensors), t.indices.argument(tensors), t.src.argument(tensors),
             _round.src_indices ? _round.src_indices->argument(tensors) : TensorArgument{});
}

void LocalResponse::require_size(int64_t size) {
    require(size > 0 && size <= 1 << 15, "a window of {} neighbours is out of range", size);
}

std::string LocalResponse::describe() const {
    return fmt::format("local_response {} axis={} size={}", src.info.describe(), fmt::join(axes, "+"), size);
}

void ResponseKernel::configure(const CLCompileContext &context, const LocalResponse &response, int64_t results) {
    _response = response, _results = results;
    specialise(context, response.dst.shape());
    for (const View *view : {&response.dst, &response.src}) expect(view->role, &view->info);
}

BoxKernel::Launch ResponseKernel::plan(const Window &box) const {
    const auto &[dst, src, axes, size, bias, scale, power] = _response;
    require(box == Window(dst.shape()), "a local response has no parts: run the whole window");
    const size_t axis = axes.front(), row_axis = axes.back();
    View row = View().broadcast(src.shape());
    row.info = src.info, row.axes[row_axis].step = axes.size() > 1;
    CLBuildOptions options;
    const std::vector<View> lines =
        define_lines(options, {{"SRC", src}, {"DST", dst}, {"ROW", row}}, axis, src.info.data_type());

    const auto [length, step] = src.axes[axis];
    const int64_t widest = std::min<int64_t>(16 / src.info.element_size(), std::bit_floor<uint64_t>(_results));
    const int64_t along = dst.width_along(axis, src.width_along(axis, widest));
    const int64_t limit =
        std::gcd(std::gcd(std::max<int64_t>(1, std::min(widest, _results / 8)), step), dst.axes[axis].step);
    const int64_t across =
        lines[2].axes[0].step != 0 ? 1 : lines[1].width_along(0, lines[0].width_along(0, std::gcd(limit, widest)));
    int64_t inner = across > 1 ? lines[0].axes[0].size : 1;
    for (int64_t so_far = 1; const View::Axis &other : lines[0].axes)
        if (so_far *= other.size; other.step < step) inner = std::max(inner, other.size > 1 ? so_far : 1);
    // Along memory, neighbouring work-items should make neighbouring runs.
    const int64_t steps =
        step == 1 ? std::max<int64_t>(along, 4) : ceil_div(length, ceil_div(length, _results / across));
    options.define("SRC_ROW_STEP", src.axes[row_axis].step)
        .define("HEIGHT", src.axes[row_axis].size)
        .define("SIZE", size)
        .define("ROWS", axes.size() > 1 ? size : 1)
        .define("STEPS", steps)
        .define("ALONG", along)
        .define("ACROSS", across)
        .define("INNER_LINES", inner)
        .define("BIAS", bias)
        .define("SCALE", scale)
        .define("POWER", power);
    return {"layers/response.cl", "local_response", options, lines[0].elements() / across * ceil_div(length, steps)};
}

void ResponseKernel::bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &) const {
    function(_response.dst.argument(tensors), _response.src.argument(tensors));
}

}  // namespace arm_like
