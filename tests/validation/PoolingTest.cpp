

#include "reference/Pooling.h"
#include "src/core/DataTypes.h"
#include "src/core/Text.h"
#include "src/kernels/pool/PoolKernel.h"
#include "src/operators/PoolSelection.h"
#include "tests/validation/support/Harness.h"

using namespace arm_like;
using namespace arm_like::test;

TEST_SUITE_BEGIN("Pooling");

namespace {

using reference::Pooling;
using PoolMode = Pooling::Mode;

Pooling3dLayerInfo pooling_info(const Pooling &p) {
    const auto size = [](const reference::Dhw &v) { return Size3D(v[2], v[1], v[0]); };
    const auto type = static_cast<PoolingType>(p.mode);
    if (p.adaptive) return Pooling3dLayerInfo::adaptive(type, size(*p.adaptive));
    Pooling3dLayerInfo info(type, size(p.kernel), size(p.stride),
                            Padding3D(p.pad[2], p.pad_end[2], p.pad[1], p.pad_end[1], p.pad[0], p.pad_end[0]),
                            p.exclude_padding, false,
                            p.ceil ? DimensionRoundingType::CEIL : DimensionRoundingType::FLOOR);
    info.dilation = size(p.dilation);
    return info;
}

struct PoolSetup {
    DataType type = DataType::F32;
    GuardedTensor::Fit fit = GuardedTensor::Fit::DENSE;
    bool with_indices = false, kernel_indices = false;
};

/// A pooling on guarded tensors. Without data of its own, it gets random values.
class PoolTrial {
public:
    explicit PoolTrial(Pooling pooling, const PoolSetup &setup = {})
        : _expected(with_data(std::move(pooling), setup)),
          _setup(setup),
          _src(info_for(_expected.input, setup.type, true), _expected.src, setup.fit),
          _dst(info_for(_expected.output(), setup.type, true), {}, setup.fit),
          _indices(info_for(_expected.output(), DataType::U32, true), {}, setup.fit) {
        _info.use_kernel_indices = setup.kernel_indices;
    }

    /// Runs the best-predicted candidate of those with this text in their names, through the public function.
    void check(const std::string &matching = "") {
        CLPooling3dLayer layer;
        layer.configure(&_src, &_dst, _info, indices());
        const std::vector<CandidateInfo> candidates = layer.candidates();
        const auto found = std::ranges::find_if(candidates, [&](const auto &c) { return contains(c.name, matching); });
        REQUIRE_MESSAGE(found != candidates.end(), matching);
        layer.use_candidate(found->name);
        INFO(layer.describe());
        layer.run();
        compare();
    }

    /// Runs a plan on two halves of the window. The first must leave the second untouched.
    void check_halves(const PoolPlan &plan, size_t dimension) {
        PoolKernel kernel;
        kernel.configure(CLScheduler::get().compile_context(), {_src.info(), _dst.info(), _info, nullptr}, plan);
        ITensorPack pack{{ACL_SRC, &_src}, {ACL_DST, &_dst}};
        const Window first = kernel.window().split_window(dimension, 0, 2);
        kernel.run_op(pack, first, CLScheduler::get().queue());
        CHECK(std::ranges::count_if(_dst.read(), [](float v) { return !std::isnan(v); }) ==
              first.num_iterations_total());
        kernel.run_op(pack, kernel.window().split_window(dimension, 1, 2), CLScheduler::get().queue());
        compare();
    }

private:
    static Pooling with_data(Pooling pooling, const PoolSetup &setup) {
        reference::Random random(pooling.input.count());
        // Few different values make ties, where the rule for indices shows.
        if (pooling.src.empty())
            pooling.src = setup.with_indices ? random.integers(pooling.input.count(), 3)
                                             : random.values(pooling.input.count(), setup.type == DataType::F16);
        return pooling;
    }

    ICLTensor *indices() { return _setup.with_indices ? &_indices : nullptr; }

    void compare() {
        CHECK(relative_error(_dst.read(), [&](size_t i) { return _expected.at(i).value; }) <=
              (_expected.mode == PoolMode::MAX ? 0 : tolerance_for(_setup.type)));
        const auto index = [&](size_t i) {
            return float(uint32_t(_setup.kernel_indices ? _expected.at(i).tap : _expected.at(i).element));
        };
        if (indices()) CHECK(relative_error(_indices.read(), index) == 0);
        _dst.poison();
        _indices.poison();
    }

    Pooling _expected;
    PoolSetup _setup;
    Pooling3dLayerInfo _info = pooling_info(_expected);
    GuardedTensor _src, _dst, _indices;
};

std::vector<float> pool_row(const std::vector<float> &row, const PoolingLayerInfo &info,
                            DataType type = DataType::F32) {
    GuardedTensor src(TensorInfo::nchw(1, 1, 1, row.size(), type), row);
    CLTensor dst;
    CLPoolingLayer layer;
    layer.configure(&src, &dst, info);
    dst.allocator()->allocate();
    layer.run();
    return read_tensor(dst);
}

Pooling random_pooling(reference::Random &random) {
    const auto pick = [&](std::initializer_list<int64_t> from) { return from.begin()[random.next() % from.size()]; };
    Pooling p{.input = {pick({1, 2, 3}), pick({1, 3, 8, 12, 32, 64}), {1, 1, 1}, pick({0, 1}) == 1},
              .mode = static_cast<PoolMode>(pick({0, 0, 0, 1, 1, 2, 3})),
              .ceil = pick({0, 1}) == 1,
              .exclude_padding = pick({0, 1}) == 1};
    for (int64_t i = pick({0, 1, 1, 2}); i < 3; ++i) {
        p.kernel[i] = pick({1, 2, 2, 3, 3, 4});
        p.stride[i] = pick({1, 1, 2, 2, 3});
        p.dilation[i] = pick({1, 1, 1, 2});
        p.pad[i] = random.between(0, p.kernel[i] - 1);
        p.pad_end[i] = random.between(0, p.kernel[i]);
        p.input.size[i] = pick({7, 8, 10, 13, 16});
    }
    return p;
}

std::string h100_pool_choice(const TensorInfo &src, const Pooling3dLayerInfo &info) {
    const TensorInfo dst;
    Selection selection = select_pool({&src, &dst, info, nullptr}, h100_facts());
    selection.rank();
    return selection.candidates.front().name;
}

}  // namespace

TEST_CASE("the edge rules give the numbers that PyTorch gives") {
    using enum PoolingType;
    const auto window = [](PoolingType type, bool exclude_padding) {
        return PoolingLayerInfo(type, Size2D(3, 1), DataLayout::NCHW, {2, 1, 1, 0, DimensionRoundingType::CEIL},
                                exclude_padding);
    };
    // The last window holds one input, one element of padding and one of overhang.
    const std::vector<float> row{-6, -12, -3, -9, -18, -24};
    CHECK(pool_row(row, window(MAX, false)) == std::vector<float>{-6, -3, -9, -24});
    CHECK(pool_row(row, window(AVG, false), DataType::F16) == std::vector<float>{-6, -8, -17, -12});
    CHECK(pool_row(row, window(AVG, true), DataType::F16) == std::vector<float>{-9, -8, -17, -24});

    const PoolingLayerInfo norm(L2_NORM, Size2D(2, 1), DataLayout::NCHW, {2, 1, 0, 0, DimensionRoundingType::CEIL});
    const std::vector<float> norms = pool_row({3, -4, 2}, norm);
    CHECK(norms[0] == doctest::Approx(5));
    CHECK(norms[1] == doctest::Approx(std::sqrt(8)));
}

TEST_CASE("rounding up keeps a window that starts in the padding if dst has room for it") {
    for (const bool channels_last : {false, true})
        for (const PoolMode mode : {PoolMode::MAX, PoolMode::MEAN}) {
            Pooling pooling{.input = {2, 8, {1, 5, 5}, channels_last},
                            .mode = mode,
                            .kernel = {1, 2, 2},
                            .stride = {1, 2, 2},
                            .pad = {0, 1, 1},
                            .pad_end = {0, 1, 1},
                            .ceil = true};
            CHECK(pooling.output().size == reference::Dhw{1, 3, 3});
            PoolTrial(pooling).check();
            pooling.keeps_last_window = true;
            CHECK(pooling.output().size == reference::Dhw{1, 4, 4});
            PoolTrial(pooling).check();
        }
}

TEST_CASE("a maximum can be kept finite") {
    PoolingLayerInfo info(PoolingType::MAX, 1, DataLayout::NCHW);
    info.use_inf_as_limit = false;
    CHECK(pool_row({-INFINITY, 1}, info, DataType::F16) == std::vector<float>{-65504, 1});
}

TEST_CASE("a single element pools to itself") { PoolTrial({.mode = PoolMode::MEAN, .src = {-7}}).check(); }

TEST_CASE("random geometries agree with the reference") {
    // A GPU builds programs fast enough to try many more.
    const int trials = runs_on_cpu() ? 10 : 60;
    reference::Random random(3);
    for (int i = 0; i < trials; ++i) {
        const Pooling pooling = random_pooling(random);
        PoolTrial trial(pooling, {.type = i % 2 ? DataType::F16 : DataType::F32,
                                  .fit = i % 5 == 4 ? GuardedTensor::Fit::RAGGED : GuardedTensor::Fit::DENSE,
                                  .with_indices = pooling.mode == PoolMode::MAX && i % 3 == 0});
        trial.check(i % 4 == 3 ? "team" : "");
    }
}

TEST_CASE("a mobile GPU pools any number of channels in whole cells") {
    const PretendDevice device = standing_in_for("mali-g610");
    Pooling pooling{.input = {2, 11, {1, 7, 8}}, .kernel = {1, 3, 3}, .stride = {1, 2, 1}, .pad = {0, 1, 1}};
    PoolTrial(pooling, {.type = DataType::F16}).check("tile");
    PoolTrial(pooling, {.fit = GuardedTensor::Fit::RAGGED, .with_indices = true}).check("tile");
    PoolTrial(pooling).check_halves({.tile = {2, 2, 1}}, 0);
    pooling.mode = PoolMode::MEAN;
    PoolTrial(pooling).check("team 1 splits=4");
}

TEST_CASE("NaN and infinity pass through, and indices point at the first maximum or the last NaN") {
    Pooling pooling{
        .input = {2, 4, {3, 5, 8}}, .kernel = {2, 3, 3}, .stride = {1, 2, 1}, .pad = {0, 1, 1}, .pad_end = {1, 1, 3}};
    pooling.src = reference::Random(5).integers(pooling.input.count(), 2);
    std::fill_n(pooling.src.begin(), 200, -INFINITY);
    for (size_t i = 300; i < pooling.src.size(); i += 37) pooling.src[i] = i % 2 ? NAN : INFINITY;

    PoolTrial(pooling, {.type = DataType::F16}).check("tile");
    PoolTrial(pooling, {.with_indices = true}).check(CLScheduler::get().facts().is_mali() ? "team 1 " : "team 4 ");
    pooling.input.channels_last = false;
    PoolTrial(pooling, {.with_indices = true}).check("tile");
    PoolTrial(pooling, {.with_indices = true, .kernel_indices = true}).check("tile");
}

TEST_CASE("F16 maxima are taken two at a time, along channels and along rows") {
    const PretendDevice device([](DeviceFacts &facts) { facts.tensor_cores = TensorCores::MMA; });
    Pooling pooling{.input = {1, 16, {3, 5, 12}}, .kernel = {3, 3, 3}, .pad = {1, 1, 1}, .pad_end = {1, 1, 1}};
    pooling.src = reference::Random(8).values(pooling.input.count(), true);
    pooling.src[77] = NAN;
    PoolTrial(pooling, {.type = DataType::F16}).check("tile 1x1x1");
    pooling.input.channels_last = false;
    PoolTrial(pooling, {.type = DataType::F16}).check("tile 1x2x4");
    PoolTrial({.input = {1, 3, {1, 7, 17}, false}, .kernel = {1, 3, 3}, .stride = {1, 2, 2}}, {.type = DataType::F16})
        .check("tile 1x1x4");
}

TEST_CASE("odd rows go through local memory") {
    const PretendDevice device(allow_local_memory);
    const Pooling same{.input = {3, 5, {1, 13, 11}, false},
                       .mode = PoolMode::MEAN,
                       .kernel = {1, 3, 3},
                       .pad = {0, 1, 1},
                       .pad_end = {0, 1, 1},
                       .exclude_padding = true};
    PoolTrial(same, {.type = DataType::F16}).check("staged 1x2x3");
    PoolTrial({.input = {1, 37, {3, 7, 9}, false}, .kernel = {2, 3, 3}, .stride = {1, 2, 2}}, {.with_indices = true})
        .check("staged");
    PoolTrial({.input = {1, 3, {1, 1, 1}, false}}, {.type = DataType::F16}).check("staged");
}

TEST_CASE("a large channel goes through local memory in bands") {
    const PretendDevice device(allow_local_memory);
    PoolTrial({.input = {1, 3, {1, 75, 91}, false},
               .mode = PoolMode::MEAN,
               .kernel = {1, 3, 3},
               .pad = {0, 1, 1},
               .pad_end = {0, 1, 1}},
              {.type = DataType::F16})
        .check("band=");
    PoolTrial({.input = {2, 1, {61, 13, 15}, false}, .kernel = {3, 3, 3}, .stride = {2, 1, 1}, .pad = {1, 0, 0}},
              {.with_indices = true})
        .check("band=");
}

TEST_CASE("adaptive windows shrink and enlarge") {
    PoolTrial({.input = {2, 8, {5, 13, 10}}, .mode = PoolMode::MEAN, .adaptive = {{3, 5, 4}}})
        .check(CLScheduler::get().facts().is_mali() ? "team 1 " : "team 2 ");
    PoolTrial({.input = {1, 3, {1, 5, 17}, false}, .adaptive = {{1, 7, 6}}}, {.with_indices = true}).check();
}

TEST_CASE("a split global mean of large F16 values stays finite, run after run") {
    const PretendDevice device([](DeviceFacts &facts) {
        allow_local_memory(facts);
        facts.compute_units = 100;
    });
    for (const bool channels_last : {true, false}) {
        Pooling pooling{
            .input = {1, 24, {1, 112, 112}, channels_last}, .mode = PoolMode::MEAN, .adaptive = {{1, 1, 1}}};
        pooling.src = reference::Random(6).integers(pooling.input.count(), 100);
        for (float &value : pooling.src) value = 60000 + 32 * value;
        GuardedTensor src(info_for(pooling.input, DataType::F16), pooling.src),
            dst(info_for(pooling.output(), DataType::F16));
        CLPoolingLayer layer;
        layer.configure(&src, &dst, PoolingLayerInfo(PoolingType::AVG, DataLayout::UNKNOWN));
        layer.use_candidate("team 32 splits=32 group=128");  // Two rounds in local memory, and two forks.
        layer.run();
        const std::vector<float> first = dst.read();
        CHECK(relative_error(first, [&](size_t i) { return pooling.at(i).value; }) <= tolerance_for(DataType::F16));
        for (int run = 0; run < 20; ++run) {
            dst.poison();
            layer.run();
            CHECK(dst.read() == first);
        }
    }
}

TEST_CASE("the mean of two million equal values keeps F32's accuracy") {
    Pooling pooling{.input = {1, 1, {128, 128, 128}}, .mode = PoolMode::MEAN, .adaptive = {{1, 1, 1}}};
    pooling.src.assign(pooling.input.count(), 0.7F);
    PoolTrial(pooling).check();
}

TEST_CASE("a NaN of all ones, which looks like an empty mailbox, survives a split") {
    Pooling pooling{.input = {1, 2, {1, 9, 70}, false}, .adaptive = {{1, 1, 1}}};
    pooling.src = reference::Random(7).values(pooling.input.count(), false);
    pooling.src[3] = std::bit_cast<float>(~0U);
    PoolTrial(pooling, {.fit = GuardedTensor::Fit::RAGGED}).check("splits=4 ");
}

TEST_CASE("the kernels honour a part of their window") {
    Pooling pooling{.input = {1, 8, {1, 9, 20}, false}, .kernel = {1, 3, 3}, .pad = {0, 1, 1}, .pad_end = {0, 1, 1}};
    PoolTrial(pooling).check_halves({.group_size = 32, .tile = {4, 2, 1}}, Window::DimX);
    PoolTrial(pooling).check_halves({.group_size = 32, .tile = {4, 2, 1}, .staged = 1}, Window::DimX);
    pooling.input.channels_last = true;
    PoolTrial(pooling, {.type = DataType::F16}).check_halves({.group_size = 32, .team = 2}, Window::DimX);
}

TEST_CASE("bytes are pooled as the numbers that they stand for, into any scale and type") {
    using enum DataType;
    struct Case {
        PoolMode mode;
        DataType from, to;
        UniformQuantizationInfo in, out;
        int64_t channels;
        bool channels_last;
        const char *method;
    };
    for (const Case &c : {Case{PoolMode::MAX, QASYMM8_SIGNED, QASYMM8_SIGNED, {0.5, 7}, {0.5, 7}, 32, true, "tile"},
                          {PoolMode::MAX, QASYMM8, QASYMM8, {0.5, 255}, {0.3, 200}, 3, false, "tile"},
                          {PoolMode::MEAN, QASYMM8, QASYMM8, {0.1, 131}, {0.02, 9}, 19, true, "tile"},
                          {PoolMode::MEAN, QASYMM8_SIGNED, QASYMM8, {0.1, -128}, {0.1, 0}, 16, true, "team"},
                          {PoolMode::ROOT_MEAN_SQUARE, QASYMM8_SIGNED, F32, {0.25, 127}, {1, 0}, 2, false, "team"}}) {
        const reference::Dhw pad{0, 1, 1};
        Pooling p{.input = {2, c.channels, {1, 7, 16}, c.channels_last},
                  .mode = c.mode,
                  .kernel = {1, 3, 3},
                  .stride = {1, 2, 2},
                  .pad = pad,
                  .pad_end = pad};
        std::vector<float> bytes(p.input.count());
        reference::Random random(5);
        for (float &byte : bytes) {
            byte = float(random.between(byte_range(c.from).first, byte_range(c.from).second));
            p.src.push_back((byte - c.in.offset) * c.in.scale);
        }
        TensorInfo from = info_for(p.input, c.from, true), to = info_for(p.output(), c.to, true);
        from.set_quantization_info({c.in.scale, c.in.offset});
        if (c.to != F32) to.set_quantization_info({c.out.scale, c.out.offset});
        GuardedTensor src(from, bytes), dst(to);
        CLPooling3dLayer layer;
        layer.configure(&src, &dst, pooling_info(p));
        REQUIRE(try_candidate_with(layer, {c.method}));
        INFO(layer.describe());
        layer.run();
        const std::vector<float> results = dst.read();
        double worst = 0;
        for (size_t i = 0; i < results.size(); ++i) {
            double steps = p.at(i).value / c.out.scale + c.out.offset;
            if (c.to != F32) steps = std::clamp<double>(steps, byte_range(c.to).first, byte_range(c.to).second);
            worst = std::max(worst, std::abs(results[i] - steps));
        }
        CHECK(worst <= (c.to == F32 ? 1e-4 : 0.501));
    }

    TensorInfo src = TensorInfo::nhwc(1, 4, 4, 8, QASYMM8);
    const TensorInfo empty, sums = TensorInfo::nhwc(1, 1, 1, 8, S32);
    const PoolingLayerInfo mean(PoolingType::AVG, DataLayout::NHWC);
    src.set_quantization_info({-1, 0});
    CHECK_REFUSED(CLPoolingLayer::validate(&src, &empty, mean), "scale");
    src.set_quantization_info({1, 0});
    CHECK(CLPoolingLayer::validate(&src, &empty, mean));
    CHECK_REFUSED(CLPoolingLayer::validate(&src, &sums, mean), "dst is S32");
}

TEST_CASE("a GPU shares the loads of overlapping windows, and spreads a global mean over the device") {
    const Pooling3dLayerInfo overlapping(PoolingType::MAX, 3), global(PoolingType::AVG);
    const std::string tiled = h100_pool_choice(TensorInfo::ndhwc(4, 20, 30, 30, 128, DataType::F16), overlapping);
    CHECK(tiled.starts_with("tile"));
    CHECK(!tiled.starts_with("tile 1x1x1"));
    const std::string split = h100_pool_choice(TensorInfo::ndhwc(1, 64, 64, 64, 16, DataType::F32), global);
    CHECK(split.starts_with("team"));
    CHECK(!contains(split, "splits=1 "));
}

TEST_CASE("bad arguments are refused with the cause") {
    using enum PoolingType;
    const TensorInfo src = TensorInfo::nhwc(1, 4, 4, 8, DataType::F32), empty;
    const auto window = [](PoolingType type, unsigned size) { return PoolingLayerInfo(type, size, DataLayout::NHWC); };
    CHECK(CLPoolingLayer::validate(&src, &empty, window(MAX, 2), &empty));
    CHECK_REFUSED(CLPoolingLayer::validate(nullptr, &empty, window(MAX, 2)), "src is null");
    CHECK_REFUSED(CLPoolingLayer::validate(&src, &empty, window(MAX, 0)), "kernel's width is zero");
    CHECK_REFUSED(CLPoolingLayer::validate(&src, &empty, window(MAX, 5)), "spans 5 along the width");
    CHECK_REFUSED(CLPoolingLayer::validate(&src, &src, window(MAX, 2)), "must be F32 [N=1, H=3, W=3, C=8]");
    CHECK_REFUSED(CLPoolingLayer::validate(&src, &empty, window(AVG, 2), &empty), "only max pooling");
    CHECK_REFUSED(CLPoolingLayer::validate(&src, &empty, window(MAX, 1), &src), "must be U32");
    CHECK_REFUSED(CLPoolingLayer::validate(&src, &empty, PoolingLayerInfo::adaptive(AVG, {0, 2})), "has a zero");
    CHECK_REFUSED(CLPoolingLayer::validate(&src, &empty, PoolingLayerInfo(MAX, DataLayout::NDHWC)), "pools volumes");
    CHECK_REFUSED(CLPooling3dLayer::validate(&src, &empty, Pooling3dLayerInfo::adaptive(MAX, {2, 2, 2})), "no depth");
}

TEST_SUITE_END();
