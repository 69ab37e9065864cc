#include "src/core/Geometry.h"
#include "tests/validation/support/Harness.h"

#include <CL/cl_half.h>

using namespace arm_like;

TEST_SUITE_BEGIN("Core");

TEST_CASE("a shape drops trailing ones and never wraps") {
    CHECK(TensorShape(4, 3, 1, 1).num_dimensions() == 2);
    CHECK(TensorShape(4, 3)[5] == 1);
    CHECK(TensorShape(4, 3, 1) == TensorShape(4, 3));
    CHECK(TensorShape().total_size() == 0);
    CHECK(TensorShape(2, 3, 4, 5, 6, 7).total_size() == 5040);
    CHECK_FAILS(TensorShape(1 << 30, 1 << 30, 1 << 30).total_size(), "beyond the limit");
    CHECK_FAILS(TensorShape().set(6, 2), "six dimensions");
}

TEST_CASE("named constructors take sizes in reading order") {
    const TensorInfo info = TensorInfo::nhwc(2, 5, 7, 3, DataType::F16);
    CHECK(info.tensor_shape() == TensorShape(3, 7, 5, 2));
    CHECK(info.strides_in_bytes()[2] == 42);
    CHECK(info.total_size() == 420);
    CHECK(info.dimension(DataLayoutDimension::HEIGHT) == 5);
    CHECK(info.describe() == "F16 [N=2, H=5, W=7, C=3]");
    CHECK(TensorInfo::ncdhw(1, 2, 3, 4, 5, DataType::F32).describe() == "F32 [N=1, C=2, D=3, H=4, W=5]");
    CHECK(TensorInfo::matrix(2, 9, DataType::F32).describe() == "F32 [2, 9]");
}

TEST_CASE("strides and sub-tensors must stay inside the buffer") {
    const TensorInfo parent = TensorInfo::matrix(4, 8, DataType::F32);
    const TensorInfo part = parent.sub_tensor({3, 2}, {5, 1});
    CHECK(part.offset_element_in_bytes({1, 1}) == (2 * 8 + 6) * 4);
    CHECK(!part.is_dense());
    CHECK_FAILS(parent.sub_tensor({4, 2}, {5, 1}), "do not fit");

    TensorInfo info;
    CHECK_FAILS(info.init({4, 4}, 1, DataType::F32, {4, 0}, 0, 64), "stride of dimension 1");
    CHECK_FAILS(info.init({4, 4}, 1, DataType::F32, {4, 32}, 0, 64), "total size is 64");
    CHECK_FAILS(info.init({4}, 3, DataType::F32), "num_channels");
}

TEST_CASE("a window splits into parts that cover it once") {
    Window window;
    window.set(Window::DimY, {2, 13, 3});
    std::vector<int> visited;
    for (size_t part = 0; part < 3; ++part)
        execute_window_loop(window.split_window(Window::DimY, part, 3),
                            [&](const Coordinates &place) { visited.push_back(place.y()); });
    CHECK(visited == std::vector{2, 5, 8, 11});
    CHECK_FAILS(window.validate_within(Window(TensorShape(1, 12))), "dimension 1");
}

TEST_CASE("output sizes follow PyTorch") {
    using enum DimensionRoundingType;
    const Geometry window{.kernel = {3, 2, 1}, .stride = {2, 2, 1}, .pad_begin = {0, 1, 0}, .pad_end = {0, 1, 0}};
    CHECK(window.output_size({6, 5, 1}, FLOOR) == Xyz{2, 3, 1});
    CHECK(window.output_size({6, 5, 1}, CEIL) == Xyz{3, 3, 1});  // A fourth row would start in the padding.
    CHECK_FAILS(window.output_size({2, 5, 1}, FLOOR), "spans 3 along the width");
    CHECK_FAILS((Geometry{.stride = {1, 0, 1}}.output_size({1, 1, 1}, FLOOR)), "stride along the height is zero");
}

TEST_CASE("half rounds to nearest, ties to even") {
    CHECK(float(half(2049)) == 2048);
    CHECK(float(half(2051)) == 2052);
    CHECK(float(half(0x1p-24F)) == 0x1p-24F);
    CHECK(std::isinf(float(half(70000))));
    // Every float that is a half or a tie, and its neighbours.
    int wrong = 0;
    for (uint32_t leading = 0; leading < 1 << 20; ++leading)
        for (const int step : {-1, 0, 1}) {
            const auto value = std::bit_cast<float>((leading << 12) + step);
            wrong += std::bit_cast<uint16_t>(half(value)) != cl_half_from_float(value, CL_HALF_RTE);
        }
    CHECK(wrong == 0);
}

TEST_CASE("activation parameters default to the usual function") {
    CHECK(ActivationLayerInfo(ActivationFunction::TANH).a() == 1);
    CHECK(ActivationLayerInfo(ActivationFunction::TANH).b() == 1);
    CHECK(ActivationLayerInfo(ActivationFunction::SWISH).a() == 1);
    CHECK(ActivationLayerInfo(ActivationFunction::LINEAR, 0).a() == 0);
    CHECK(!ActivationLayerInfo().enabled());
}

TEST_SUITE_END();
