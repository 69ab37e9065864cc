// The layers that are a convolution underneath.
#include "tests/validation/support/ConvFixture.h"
#include "tests/validation/support/Operand.h"

using namespace arm_like;
using namespace arm_like::test;

TEST_SUITE_BEGIN("OnConvolution");

TEST_CASE("a fully connected layer takes rows in any shape, with weights either way round") {
    Operand src({{24, 3, 5}, 1, F32}, RAGGED), bias(TensorInfo::vector(10, F32));
    GuardedTensor dst({{10, 3, 5}, 1, F32});
    for (const bool row_per_output : {true, false}) {
        Operand weights(row_per_output ? TensorInfo::matrix(10, 24, F32) : TensorInfo::matrix(24, 10, F32));
        const FullyConnectedLayerInfo info{.activation_info = ActivationFunction::RELU,
                                           .transpose_weights = row_per_output};
        run_layer<CLFullyConnectedLayer>(&src, &weights, &bias, &dst, info);
        const auto expected = [&](Coordinates at) {
            double sum = bias[at[0]];
            for (int k = 0; k < 24; ++k)
                sum += src[{k, at[1], at[2]}] * weights[row_per_output ? Coordinates(k, at[0]) : Coordinates(at[0], k)];
            return std::max(0., sum);
        };
        check_elements(dst, expected);
    }
}

TEST_CASE("a fully connected layer reads images in the order that it was trained on") {
    Operand src(TensorInfo::nhwc(2, 3, 2, 8, F16)), weights(TensorInfo::matrix(7, 48, F16));
    GuardedTensor dst(TensorInfo::matrix(2, 7, F16));
    for (const DataLayout trained : {DataLayout::NHWC, DataLayout::NCHW}) {
        run_layer<CLFullyConnectedLayer>(&src, &weights, nullptr, &dst,
                                         FullyConnectedLayerInfo{.weights_trained_layout = trained});
        const reference::Shape features{1, 8, {1, 3, 2}, trained == DataLayout::NHWC};
        const auto expected = [&](Coordinates at) {
            double sum = 0;
            for (int k = 0; k < 48; ++k) {
                const auto [n, c, pixel] = features.place(k);
                sum += src[{c, pixel[2], pixel[1], at[1]}] * weights[{k, at[0]}];
            }
            return sum;
        };
        check_elements(dst, expected);
    }
}

TEST_CASE("a transposed convolution adds each input times the filters to the output") {
    const auto check = [](const reference::Convolution &forward, const reference::Dhw &extra,
                          const ConvFixture::Options &options) {
        // The fixture lays out the operands. Only its output size is not that of the transposed convolution.
        reference::Convolution roomy = forward;
        roomy.pad_end = {forward.input.size[0] > 1 ? 9 : 0, 9, 9};
        ConvFixture fixture(roomy, options);
        const reference::Convolution &conv = fixture.expected;
        reference::Shape out = conv.output();
        for (int i = 0; i < 3; ++i)
            out.size[i] = (conv.input.size[i] - 1) * conv.stride[i] + (conv.kernel[i] - 1) * conv.dilation[i] + 1 +
                          extra[i] - conv.pad[i] - forward.pad_end[i];

        std::vector<double> sums(out.count());
        const reference::Shape filters = conv.weight_shape();
        for (int64_t w = 0; w < filters.count(); ++w)
            for (int64_t i = 0; i < conv.input.count(); ++i) {
                const reference::Shape::Place weight = filters.place(w), from = conv.input.place(i);
                if (from.c != weight.n / (conv.filters / conv.groups) * filters.channels + weight.c) continue;
                reference::Dhw to{};
                for (int a = 0; a < 3; ++a)
                    to[a] = from.at[a] * conv.stride[a] + weight.at[a] * conv.dilation[a] - conv.pad[a];
                if (out.holds(to)) sums[out.index({from.n, weight.n, to})] += double{conv.src[i]} * conv.weights[w];
            }

        const Conv3dInfo &like = fixture.info;
        const DeconvolutionInfo info{.stride = like.stride,
                                     .padding = Padding3D(conv.pad[2], forward.pad_end[2], conv.pad[1],
                                                          forward.pad_end[1], conv.pad[0], forward.pad_end[0]),
                                     .output_padding = Size3D(extra[2], extra[1], extra[0]),
                                     .dilation = like.dilation,
                                     .act_info = like.act_info,
                                     .num_groups = like.num_groups};
        GuardedTensor dst(info_for(out, options.type), {}, options.fit);
        run_layer<CLDeconvolutionLayer>(&fixture.src, &fixture.weights, fixture.bias.get(), &dst, info);
        const auto expected = [&](size_t i) {
            return conv.activation(sums[i] + (options.bias ? conv.bias[out.place(i).c] : 0));
        };
        CHECK(relative_error(dst.read(), expected) == 0);
    };
    check({.input = {2, 8, {1, 4, 5}},
           .filters = 16,
           .kernel = {1, 3, 4},
           .stride = {1, 2, 2},
           .pad = {0, 1, 1},
           .pad_end = {0, 1, 2}},
          {0, 1, 0}, {.type = F16, .activation = ActivationFunction::RELU});
    check({.input = {1, 4, {3, 3, 4}}, .filters = 4, .kernel = {2, 2, 1}, .stride = {2, 2, 3}}, {0, 0, 2}, {});
    check({.input = {1, 6, {2, 3, 4}, false},
           .filters = 9,
           .groups = 3,
           .kernel = {2, 3, 3},
           .stride = {1, 3, 1},
           .dilation = {1, 2, 3},
           .pad = {0, 4, 1},
           .pad_end = {0, 0, 7}},
          {}, {.bias = false, .fit = RAGGED});
    // The convolution writes these straight to their places.
    check({.input = {2, 8, {3, 2, 5}}, .filters = 24, .kernel = {2, 2, 2}, .stride = {2, 2, 2}}, {},
          {.type = F16, .activation = ActivationFunction::RELU});
    check({.input = {1, 5, {1, 1, 7}}, .filters = 4, .kernel = {1, 3, 4}, .stride = {1, 3, 2}}, {}, {});
}

TEST_CASE("a transposed convolution's problem, which is the key of its tuning results, names its activation") {
    CLTensor src(TensorInfo::nhwc(1, 4, 4, 8, F32)), weights(TensorInfo::nhwc(8, 2, 2, 8, F32)), dst;
    CLDeconvolutionLayer layer;
    layer.configure(&src, &weights, nullptr, &dst,
                    DeconvolutionInfo{.stride = {2, 2, 1}, .act_info = ActivationFunction::RELU});
    CHECK(doctest::String(layer.describe().c_str()) == doctest::Contains(" relu src="));
}

TEST_CASE("bad arguments to fully connected and transposed layers are refused with the cause") {
    const TensorInfo image = TensorInfo::nhwc(1, 4, 4, 8, F32), other = TensorInfo::nhwc(1, 4, 3, 4, F32), empty;
    const TensorInfo matrix = TensorInfo::matrix(3, 5, F32), filters = TensorInfo::nhwc(2, 3, 3, 8, F32);
    CHECK_REFUSED(CLFullyConnectedLayer::validate(&image, &matrix, nullptr, &empty), "the weights take 5 inputs");
    CHECK_REFUSED(CLFullyConnectedLayer::validate(&image, &filters, nullptr, &empty), "must be a matrix");
    const auto transposed = [&](const TensorInfo &src, const PadStrideInfo &window) {
        return CLDeconvolutionLayer::validate(&src, &filters, nullptr, &empty, window);
    };
    CHECK(transposed(TensorInfo::nhwc(1, 1, 1, 8, F32), {2, 2}));
    CHECK_REFUSED(transposed(other, {2, 2}), "each filter has 8 channels");
    CHECK_REFUSED(transposed(image, {2, 0}), "has a zero");
    CHECK_REFUSED(transposed(image, {1, 1, 3, 0}), "leaves none of the 6 outputs along the width");
}

TEST_SUITE_END();
