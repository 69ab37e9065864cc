// How convolution loads on a mobile GPU: inputs that slide, and channels that do not line up with vectors.
#include "tests/validation/support/ConvFixture.h"

using namespace arm_like;
using namespace arm_like::test;

TEST_SUITE_BEGIN("WideLoads");

TEST_CASE("inputs slide along rows with any stride, padding and overhang") {
    const PretendDevice device = standing_in_for("mali-g610");
    // In each, the tile covers x with less overhang than any other axis, or as little.
    const std::pair<const char *, reference::Convolution> layers[] = {
        {"direct registers 4x4x3",
         {.input = {2, 3, {1, 2, 13}},
          .filters = 8,
          .kernel = {1, 3, 7},
          .stride = {1, 2, 2},
          .pad = {0, 1, 3},
          .pad_end = {0, 1, 3}}},
        {"direct registers 3x4x1",
         {.input = {1, 1, {2, 2, 10}}, .filters = 5, .kernel = {3, 2, 3}, .pad = {1, 0, 1}, .pad_end = {1, 0, 8}}},
        {"direct registers 4x4x4",
         {.input = {1, 20, {1, 2, 13}},
          .filters = 8,
          .groups = 2,
          .kernel = {1, 2, 3},
          .pad = {0, 1, 1},
          .pad_end = {0, 0, 1}}},
        {"direct registers 3x4x4",
         {.input = {1, 12, {1, 1, 19}},
          .filters = 4,
          .kernel = {1, 1, 5},
          .stride = {1, 1, 4},
          .dilation = {1, 1, 2},
          .pad = {0, 0, 9}}}};
    for (int i = 0; i < 6; ++i) {
        const auto &[tile, shape] = layers[i % 4];
        ConvFixture conv(shape, {.type = i < 3 ? DataType::F32 : DataType::F16,
                                 .fit = i % 3 == 1 ? GuardedTensor::Fit::RAGGED : GuardedTensor::Fit::DENSE});
        // A pixel in the padding is read from the edge, whose value must not reach the outputs.
        conv.expected.src.front() = conv.expected.src.back() = NAN;
        write_tensor(conv.src, conv.expected.src);
        auto layer = conv.layer<CLConv3D>();
        layer.use_candidate(tile);
        conv.check(layer);
    }
}

TEST_CASE("pixels in the padding are read from inside a buffer that holds nothing but the input") {
    const PretendDevice device = standing_in_for("mali-g610");
    ConvFixture conv(
        {.input = {1, 3, {1, 1, 7}}, .filters = 4, .kernel = {1, 3, 3}, .pad = {0, 1, 1}, .pad_end = {0, 1, 1}}, {});
    CLTensor src;
    src.allocator()->init(info_for(conv.expected.input, DataType::F32));
    src.allocator()->allocate();
    write_tensor(src, conv.expected.src);
    CLConv3D layer;
    layer.configure(&src, &conv.weights, conv.bias.get(), &conv.dst, conv.info);
    layer.use_candidate("direct registers 3x4x3");
    conv.check(layer);  // Oclgrind sees an access beyond the buffer.
}

TEST_CASE("the last register tile steps back over its neighbour, and stores only its own") {
    const PretendDevice device = standing_in_for("mali-g610");
    const reference::Convolution run{.input = {1, 8, {1, 2, 5}}, .filters = 8},
        row{.input = {1, 8, {1, 2, 7}}, .filters = 8, .kernel = {1, 3, 3}, .pad = {0, 1, 1}, .pad_end = {0, 1, 1}},
        column{.input = {1, 8, {1, 7, 1}}, .filters = 8, .kernel = {1, 3, 1}, .pad = {0, 1, 0}, .pad_end = {0, 1, 0}};
    for (const auto &[method, shape] :
         {std::pair{"direct", run}, {"direct", row}, {"direct", column}, {"indirect", row}, {"im2col", row}})
        ConvFixture(shape, {}).check_blended(fmt::format("{} registers 3x4x2", method));
}

TEST_CASE("a register tile does not step back out of the last chunk of an im2col matrix") {
    const PretendDevice device([](DeviceFacts &facts) { facts.max_allocation = sizeof(float) * 1024 * 8; });
    ConvFixture conv({.input = {1, 4, {1, 1, 1027}}, .filters = 4, .kernel = {1, 1, 2}}, {});  // 1,024 rows, then 2
    conv.check_blended("im2col registers 4x4x4");
}

TEST_CASE("register tiles leave out the visits that lie on padding, which may be all") {
    const PretendDevice device = standing_in_for("mali-g610");
    // Windows lie before the input and beyond it along y, and their taps straddle it along z.
    ConvFixture conv({.input = {1, 6, {2, 2, 4}},
                      .filters = 4,
                      .kernel = {3, 2, 3},
                      .dilation = {3, 1, 1},
                      .pad = {5, 3, 1},
                      .pad_end = {5, 3, 1}},
                     {});
    for (const char *tile : {"direct registers 4x4x4", "direct registers 1x4x4"}) conv.check_blended(tile);
}

TEST_CASE("Winograd transforms four channels a row at a time, however many there are") {
    const PretendDevice device = standing_in_for("mali-g52");
    const reference::Convolution shapes[] = {
        {.input = {1, 7, {1, 6, 9}}, .filters = 9, .kernel = {1, 3, 3}, .pad = {0, 1, 1}},
        {.input = {2, 10, {2, 7, 6}}, .filters = 12, .groups = 2, .kernel = {2, 5, 4}, .pad_end = {0, 1, 2}},
        {.input = {1, 4, {1, 3, 13}}, .filters = 12, .kernel = {1, 1, 3}, .dilation = {1, 1, 2}},
        {.input = {1, 8, {1, 7, 2}}, .filters = 4, .kernel = {1, 3, 1}}};
    for (int i = 0; i < 4; ++i) {
        ConvFixture conv(shapes[i], {.type = i == 2 ? DataType::F16 : DataType::F32,
                                     .data = ConvFixture::Data::RANDOM,
                                     .fit = i == 3 ? GuardedTensor::Fit::RAGGED : GuardedTensor::Fit::DENSE});
        conv.expected.src[conv.expected.src.size() / 2] = NAN;
        write_tensor(conv.src, conv.expected.src);
        conv.check_blended("winograd");
    }
}

TEST_CASE("depthwise rows stream past their weights, and skip the padding") {
    const PretendDevice device = standing_in_for("panfrost");
    const std::pair<const char *, reference::Convolution> layers[] = {{"direct depthwise 1x7x4",
                                                                       {.input = {2, 8, {1, 4, 17}},
                                                                        .filters = 8,
                                                                        .groups = 8,
                                                                        .kernel = {1, 3, 3},
                                                                        .stride = {1, 2, 2},
                                                                        .pad = {0, 1, 1},
                                                                        .pad_end = {0, 4, 1}}},
                                                                      {"direct depthwise 1x4x2",
                                                                       {.input = {1, 3, {3, 5, 9}},
                                                                        .filters = 6,
                                                                        .groups = 3,
                                                                        .kernel = {2, 3, 5},
                                                                        .dilation = {1, 3, 2},
                                                                        .pad = {1, 4, 5},
                                                                        .pad_end = {0, 2, 1}}}};
    for (const auto &[tile, shape] : layers) {
        ConvFixture conv(shape, {.type = shape.groups == 8 ? DataType::F16 : DataType::F32});
        auto layer = conv.layer<CLConv3D>();
        layer.use_candidate(tile);
        conv.check(layer);
    }
}

TEST_CASE("the last run of a depthwise convolution overlaps its neighbour, and stores only its own") {
    const PretendDevice device = standing_in_for("mali-g610");
    for (const auto &[type, kernel] :
         {std::pair{DataType::F32, "depthwise 2x2x4"}, {DataType::F16, "depthwise 1x2x8"}}) {
        ConvFixture conv(
            {.input = {1, 14, {1, 5, 6}}, .filters = 14, .groups = 14, .kernel = {1, 3, 3}, .pad = {0, 1, 1}},
            {.type = type});
        conv.check_blended(kernel);
    }
}

TEST_SUITE_END();
