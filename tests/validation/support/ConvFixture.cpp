#include "tests/validation/support/ConvFixture.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "src/core/Text.h"
#include "src/operators/ConvSelection.h"
#include "src/runtime/BoundOperator.h"
#include "tests/validation/support/Specimens.h"

namespace arm_like::test {
namespace {

Size3D size_of(const reference::Dhw &dhw) { return {size_t(dhw[2]), size_t(dhw[1]), size_t(dhw[0])}; }

reference::Convolution with_data(reference::Convolution conv, const ConvFixture::Options &options) {
    reference::Random random(conv.input.count());
    const ActivationLayerInfo &act = options.activation;
    conv.activation = {string_from_activation_func(act.activation()), act.a(), act.b()};
    conv.randomise(random, options.type == DataType::F16, options.bias);
    // F16 holds whole numbers up to 2048, which sums of random signs stay far below.
    if (options.data == ConvFixture::Data::INTEGERS)
        for (std::vector<float> *values : {&conv.src, &conv.weights, &conv.bias})
            *values = random.integers(values->size(), 2);
    return conv;
}

}  // namespace

bool is_volumetric(const reference::Convolution &conv) {
    return conv.input.size[0] > 1 || conv.kernel[0] > 1 || conv.output().size[0] > 1;
}

GuardedTensor weights_of(const reference::Convolution &conv, const ConvFixture::Options &options) {
    const TensorInfo filters = info_for(conv.weight_shape(), options.type, is_volumetric(conv));
    if (filters.data_layout() != DataLayout::NDHWC) return GuardedTensor(filters, conv.weights, options.fit);

    std::vector<float> filters_fastest(conv.weights.size());
    for (size_t i = 0; i < conv.weights.size(); ++i)
        filters_fastest[i % conv.terms() * conv.filters + i / conv.terms()] = conv.weights[i];
    const TensorShape &size = filters.tensor_shape();
    return GuardedTensor({{size[4], size[0], size[1], size[2], size[3]}, 1, options.type, DataLayout::NDHWC},
                         filters_fastest, options.fit);
}

Conv3dInfo info_of(const reference::Convolution &conv, const ConvFixture::Options &options) {
    const Size3D begin = size_of(conv.pad), end = size_of(conv.pad_end);
    return {.stride = size_of(conv.stride),
            .padding = {begin.width, end.width, begin.height, end.height, begin.depth, end.depth},
            .act_info = options.activation,
            .dilation = size_of(conv.dilation),
            .enable_fast_math = options.fast_math,
            .num_groups = unsigned(conv.groups)};
}

ConvFixture::ConvFixture(const reference::Convolution &shape, const Options &chosen)
    : options(chosen),
      expected(with_data(shape, options)),
      info(info_of(shape, options)),
      src(info_for(shape.input, options.type, is_volumetric(shape)), expected.src, options.fit),
      weights(weights_of(expected, options)),
      dst(info_for(shape.output(), options.type, is_volumetric(shape)), {}, options.fit) {
    if (options.bias)
        bias = std::make_unique<GuardedTensor>(TensorInfo::vector(shape.filters, options.type), expected.bias,
                                               options.fit);
}

void ConvFixture::check(CLFunction &function) {
    INFO(function.describe());
    dst.poison();
    function.run();
    check_window(Window(dst.info()->tensor_shape()));
}

void ConvFixture::check_window(const Window &window) {
    const TensorShape &shape = dst.info()->tensor_shape();
    const auto wanted = [&](size_t index) {
        for (size_t d = 0; d < MAX_DIMS; ++d) {
            const int at = int(index / shape.total_size_lower(d) % shape[d]);
            if (at < window[d].start() || at >= window[d].end()) return double{NAN};
        }
        return expected.at(int64_t(index));
    };
    const double tolerance = options.fast_math ? reference::reduced_tolerance : tolerance_for(options.type);
    CHECK(relative_error(dst.read(), wanted) <= (options.data == Data::INTEGERS ? 0 : tolerance));
}

void ConvFixture::check_blended(const std::string &text) {
    ConvProblem problem = ConvProblem::of(src.info(), weights.info(), bias->info(), dst.info(), info);
    const auto blend = std::make_shared<std::array<float, 2>>();
    problem.residual = problem.dst;
    problem.blend = blend;
    const Selection selection = select_conv(problem, CLScheduler::get().facts());
    const auto found =
        std::ranges::find_if(selection.candidates, [&](const auto &c) { return contains(c.name, text); });
    REQUIRE_MESSAGE(found != selection.candidates.end(), text);
    cl::CommandQueue &queue = CLScheduler::get().queue();
    BoundOperator bound(found->make(CLScheduler::get().compile_context()), pack(), nullptr, queue);
    bound.prepare(queue);
    dst.poison();  // A zero beta must not read it.
    for (const std::array<float, 2> scales : {std::array{2.F, 0.F}, {1.F, -3.F}}) {
        *blend = scales;
        bound.run(queue);
    }
    CHECK(relative_error(dst.read(), [&](size_t i) { return -5 * expected.at(int64_t(i)); }) <=
          tolerance_for(options.type));
}

void ConvFixture::check_widened() {
    const auto like_dst = [&](DataType type, const std::vector<float> &values = {}) {
        return GuardedTensor(info_for(expected.output(), type, is_volumetric(expected)), values, options.fit);
    };
    const std::vector<float> addends = reference::Random(1).integers(expected.output().count(), 9);
    GuardedTensor wide_dst = like_dst(DataType::F32),
                  wide_bias(TensorInfo::vector(expected.filters, DataType::F32), expected.bias, options.fit);
    cl::CommandQueue &queue = CLScheduler::get().queue();
    for (const DataType type : {DataType::F16, DataType::F32}) {
        GuardedTensor residual = like_dst(type, addends);
        ConvProblem problem = ConvProblem::of(src.info(), weights.info(), wide_bias.info(), wide_dst.info(), info,
                                              ConvProblem::Weights::FILTERS, DataType::F32);
        problem.residual = {Volume(*residual.info(), problem.layout, "residual"), *residual.info(), ACL_SRC_3};
        Selection selection = select_conv(problem, CLScheduler::get().facts());
        selection.rank();
        const ITensorPack tensors{{ACL_SRC_0, &src},
                                  {ACL_SRC_1, &weights},
                                  {ACL_SRC_2, &wide_bias},
                                  {ACL_SRC_3, &residual},
                                  {ACL_DST, &wide_dst}};
        for (std::set<std::string> kinds; const Candidate &candidate : selection.candidates) {
            if (!kinds.insert(kind_of(candidate.name)).second) continue;
            INFO(candidate.name);
            BoundOperator bound(candidate.make(CLScheduler::get().compile_context()), tensors, nullptr, queue);
            wide_dst.poison();
            bound.prepare(queue);
            bound.run(queue);
            CHECK(relative_error(wide_dst.read(), [&](size_t i) { return expected.at(int64_t(i)) + addends[i]; }) <=
                  tolerance_for(DataType::F32));
        }
    }
}

reference::Convolution random_convolution(reference::Random &random) {
    const auto one_of = [&](std::initializer_list<int> values) {
        return values.begin()[random.next() % values.size()];
    };
    reference::Convolution conv;
    conv.groups = one_of({1, 1, 1, 2, 3});
    conv.filters = conv.groups * one_of({1, 2, 5, 8, 12, 16, 33, 40});
    conv.input = {random.between(1, 3),
                  conv.groups * one_of({1, 2, 3, 4, 7, 8, 16, 18, 24}),
                  {1, 1, 1},
                  random.between(0, 2) > 0};
    const int rank = random.between(1, 3);
    for (int axis = 3 - rank; axis < 3; ++axis) {
        conv.kernel[axis] = random.between(1, 6 - rank);
        conv.stride[axis] = one_of({1, 1, 1, 2, 2, 3});
        conv.dilation[axis] = one_of({1, 1, 1, 2, 3});
        conv.pad[axis] = random.between(0, 2);
        conv.pad_end[axis] = random.between(0, 3);
        const int64_t extent = conv.dilation[axis] * (conv.kernel[axis] - 1) + 1;
        const int64_t least = std::max<int64_t>(1, extent - conv.pad[axis] - conv.pad_end[axis]);
        conv.input.size[axis] = least + random.between(0, std::array{70, 18, 7}.at(rank - 1));
    }
    return conv;
}

void use_candidate_with(CLFunction &function, std::initializer_list<std::string> words) {
    if (try_candidate_with(function, words)) return;
    FAIL(fmt::format("no candidate has \"{}\":\n{}", fmt::join(words, "\", \""), function.describe()));
}

PretendDevice desktop_gpu(TensorCores tensor_cores) {
    return PretendDevice([&](DeviceFacts &facts) {
        allow_local_memory(facts);
        if (facts.tensor_cores < tensor_cores) facts.ptx = 0;
        facts.tensor_cores = tensor_cores;
        facts.matrix_unit = MatrixUnit::NONE;
        facts.tensor_maps = tensor_cores == TensorCores::WGMMA && (facts.tensor_maps || facts.ptx == 0);
        if (!facts.has_fast_local_memory()) facts.target = GPUTarget::AMD;
        facts.compute_units = 4;  // So few that persistent work-groups take several jobs, even of a small problem.
        facts.local_bytes = std::min<size_t>(facts.local_bytes, 226 * 1024);
        facts.max_work_group = std::min<size_t>(facts.max_work_group, 1024);
    });
}

PretendDevice with_matrix_unit(MatrixUnit unit) {
    return PretendDevice([&](DeviceFacts &facts) {
        const bool is_twin = facts.matrix_unit != unit;
        facts = with_tensor_cores(facts, TensorCores::NONE);
        facts.ptx = 0;
        facts.target = GPUTarget::AMD;
        facts.matrix_unit = unit;
        facts.matrix_unit_is_twin = is_twin;
    });
}

}  // namespace arm_like::test
