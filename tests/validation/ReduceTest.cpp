// The reduction kernel under tiles that a CPU would never choose, and the kernels that take indices.
#include "src/kernels/layers/ReduceKernel.h"
#include "src/operators/IndexingSelection.h"
#include "src/operators/ReduceSelection.h"
#include "tests/validation/support/Operand.h"
#include "tests/validation/support/Selected.h"

namespace arm_like::test {
namespace {

void run_reduction(const Reduction &reduction, const ReduceTile &tile, GuardedTensor &src, GuardedTensor &dst) {
    const auto make = [&](const CLCompileContext &context) { return make_reduction(context, reduction, tile); };
    Selected function({.problem = "a tile", .candidates = {{"tile", 0, make}}}, {{ACL_SRC, &src}, {ACL_DST, &dst}});
    dst.poison();
    function.run();
}

Reduction normalisation_of(const TensorInfo &info, reference::AxisSet axes) {
    const Expression x = Expression::source(0, F32), scale(Operation::RSQRT, {Expression::total(1)});
    return {{ACL_DST, info}, {{ACL_SRC, info}}, axes, Reducer::MOMENTS, x, (x - Expression::total(0)) * scale};
}

ReduceTile first_choice(const Reduction &reduction, const DeviceFacts &facts) {
    Selection selection = select_reduction(reduction, facts);
    selection.rank();
    const auto number = [&](const std::string &key) {
        const std::string &name = selection.candidates.front().name;
        return std::stoll(name.substr(name.find(key) + key.size()));
    };
    return {number("team="), number("group="), number("splits=")};
}

}  // namespace

TEST_SUITE_BEGIN("Reduce");

TEST_CASE("a variance is right when the mean is 1,000 deviations, however the lines are shared") {
    const auto check = [](const TensorInfo &info, reference::AxisSet axes, const ReduceTile &tile) {
        INFO(info.describe(), " team ", tile.team, " splits ", tile.splits);
        Floats values = reference::Random(1).values(info.tensor_shape().total_size(), false);
        const double deviation =
            std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.) / values.size());
        for (float &value : values) value = float(1000 + value / deviation);
        Operand src(info, values);
        GuardedTensor dst(info);
        run_reduction(normalisation_of(info, axes), tile, src, dst);
        const reference::Dense x = src.dense();
        // The mean itself is an F32, whose last digit is 6e-5 deviations.
        CHECK(relative_error(dst.read(), [&](size_t i) {
                  const reference::Place at = reference::place_in(x.size, i);
                  return reference::normalised(x[at], x.line(at, axes), 0);
              }) < 2e-4);
    };
    check(TensorInfo::matrix(5, 200, F32), 0b1, {16, 32, 1});
    check(TensorInfo::matrix(3, 601, F32), 0b1, {8, 16, 1});
    check(TensorInfo::nhwc(2, 13, 11, 12, F32), 0b110, {4, 16, 3});
    check(TensorInfo({5, 4, 70, 3}, 1, F32), 0b101, {4, 16, 2, true});
    check(TensorInfo::matrix(3, 601, F32), 0b1, {16, 16, 1, false, true});
}

TEST_CASE("the place of an extreme is the first or the last of equals, or that of a NaN") {
    Floats values(3 * 100, -INFINITY);
    values[7] = values[93] = 5;
    values[100 + 50] = 9, values[100 + 60] = NAN;
    Operand src(TensorInfo::matrix(3, 100, F16), values);
    GuardedTensor dst(TensorInfo::matrix(3, 1, F32));
    Reduction place{.dst = {ACL_DST, *dst.info()},
                    .sources = {{ACL_SRC, *src.info()}},
                    .axes = 1,
                    .reducer = Reducer::FIRST_MAX,
                    .after = Expression::total(2, S32).cast(F32)};
    run_reduction(place, {4, 8, 2}, src, dst);
    CHECK(dst.read() == Floats{7, 60, 0});
    place.reducer = Reducer::LAST_MAX;
    run_reduction(place, {8, 8, 1}, src, dst);
    CHECK(dst.read() == Floats{93, 60, 99});
}

TEST_CASE("lines that start anywhere are read in whole runs, and their ends singly") {
    Operand src(TensorInfo::matrix(9, 301, F16));
    GuardedTensor dst(TensorInfo::matrix(9, 1, F32));
    const Reduction sum{.dst = {ACL_DST, *dst.info()}, .sources = {{ACL_SRC, *src.info()}}, .axes = 1};
    CHECK(ReduceLayout(sum, CLScheduler::get().facts()).is_ragged);
    run_reduction(sum, {4, 8, 2}, src, dst);
    check_elements(dst, [&](Coordinates at) { return reference::sum(src.dense().line(place_of(at), 1)); });
}

TEST_CASE("the best few keep the order of equals, with both zeros equal and NaN the largest") {
    const PretendDevice device(
        [](DeviceFacts &facts) { facts.target = facts.is_cpu() ? GPUTarget::AMD : facts.target; });
    Floats values(1100, -3);
    values[1099] = NAN, values[5] = -NAN, values[700] = INFINITY, values[40] = -0.F, values[41] = 0,
    values[1030] = -0.F;
    values[9] = -INFINITY;
    for (const auto &[type, largest, expected] :
         {std::tuple{F16, true, Floats{5, 1099, 700, 40, 41, 1030, 0}}, {F32, false, Floats{9, 0, 1, 2, 3, 4, 6}}}) {
        Operand src(TensorInfo::vector(1100, type), values);
        GuardedTensor best(TensorInfo::vector(7, type)), places(TensorInfo::vector(7, S32));
        run_layer<CLTopK>(&src, &best, &places, size_t{7}, 0, largest);
        CHECK(places.read() == expected);
        CHECK(best.read().back() == -3);
    }
}

TEST_CASE("a GPU takes one launch where a line fits a work-group, and splits a few long lines") {
    const Reduction tokens = normalisation_of(TensorInfo::matrix(6304, 768, F16), 0b1);
    const Reduction volume = normalisation_of(TensorInfo::ndhwc(1, 128, 128, 128, 32, F16), 0b1110);
    const ReduceTile tile = first_choice(tokens, h100_facts());
    CHECK(tile.splits == 1);
    CHECK(ReduceLayout(tokens, h100_facts()).batches(tile) == 1);
    CHECK(first_choice(volume, h100_facts()).splits >= 128);
    CHECK(first_choice(tokens, phone_facts("mali-g610")).splits == 1);
}

TEST_CASE("indices may change between runs, and one that is out of range touches nothing") {
    graph::Graph graph;
    const graph::Value table = graph.input("table", {3, 4}, F32), rows = graph.input("rows", {4}, S64);
    const graph::Value taken = graph.gather(table, rows, 0),
                       zeros = graph.broadcast(graph.constant({{}, F32, {0}}), {3, 4});
    graph.output(taken, "taken");
    graph.output(graph.scatter_nd(zeros, graph.reshape(rows, {4, 1}), taken), "returned");
    graph::Network network = graph.build();
    const Floats elements{1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};
    Operand guarded(TensorInfo::matrix(3, 4, F32), elements);
    GuardedTensor returned(TensorInfo::matrix(3, 4, F32));
    network.bind("table", guarded.cl_buffer(), guarded.info()->offset_first_element_in_bytes());
    network.bind("returned", returned.cl_buffer(), returned.info()->offset_first_element_in_bytes());

    const auto check = [&](std::vector<int64_t> indices, const Floats &gathered, const Floats &scattered) {
        write_array(network.tensor("rows"), HostArray::of({4}, std::move(indices)));
        network.run();
        CHECK(relative_error(read_tensor(network.tensor("taken")), [&](size_t i) { return gathered[i / 4]; }) == 0);
        CHECK(relative_error(returned.read(), [&](size_t i) { return scattered[i / 4]; }) == 0);
    };
    check({2, -3, 1, 2}, {3, 1, 2, 3}, {1, 2, 3});
    check({3, -4, (int64_t{1} << 32) + 2, 1}, {0, 0, 0, 2}, {0, 2, 0});
}

TEST_CASE("running sums of a few long lines take two launches") {
    const PretendDevice device([](DeviceFacts &facts) { facts.compute_units = 64; });
    constexpr int length = 4200;  // Too long for a team of 32.
    Operand src(TensorInfo::matrix(2, length, F32), RAGGED);
    GuardedTensor dst(TensorInfo::matrix(2, length, F32));
    const auto backward = [](const View &view) { return view.sliced(0, length - 1, length, -1); };
    const Scan scan{backward({ACL_DST, *dst.info()}), backward({ACL_SRC, *src.info()}), 0, Operation::ADD, true};
    Selected sums(select_scan(scan, CLScheduler::get().facts()), {{ACL_SRC, &src}, {ACL_DST, &dst}});
    CHECK(sums.workspace_bytes() > 0);
    sums.run();
    std::array<std::array<double, length>, 2> wanted{};
    const auto wanted_at = [&](Coordinates at) { return wanted[at[1]][at[0]]; };
    for (int row = 0; row < 2; ++row)
        for (int i = length - 1; i > 0; --i) wanted[row][i - 1] = wanted[row][i] + src[{i, row}];
    check_elements(dst, wanted_at);

    Operand dense(TensorInfo::matrix(2, length, F32));
    const Scan in_vectors{{ACL_DST, *dst.info()}, {ACL_SRC, *dense.info()}};
    Selected(select_scan(in_vectors, CLScheduler::get().facts()), {{ACL_SRC, &dense}, {ACL_DST, &dst}}).run();
    for (int row = 0; row < 2; ++row)
        for (int i = 0; i < length; ++i) wanted[row][i] = (i > 0 ? wanted[row][i - 1] : 0) + dense[{i, row}];
    check_elements(dst, wanted_at);
}

TEST_CASE("a team shares the running sums of a line") {
    const PretendDevice device(
        [](DeviceFacts &facts) { facts.target = facts.is_cpu() ? GPUTarget::AMD : facts.target; });
    Floats digits(3 * 5004);
    for (size_t i = 0; i < digits.size(); ++i) digits[i] = float(i * i % 11) - 4;
    Operand src(TensorInfo::matrix(3, 5004, S32), digits);
    GuardedTensor dst(TensorInfo::matrix(3, 5004, S32));
    run_layer<CLCumulativeSum>(&src, &dst, 0);
    for (auto line = digits.begin(); line != digits.end(); line += 5004) std::partial_sum(line, line + 5004, line);
    CHECK(dst.read() == digits);
}

TEST_SUITE_END();

}  // namespace arm_like::test
