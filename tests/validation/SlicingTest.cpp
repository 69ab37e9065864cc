// The layers that take tensors apart, put them together, or choose among their elements.
#include "tests/validation/support/Operand.h"

using namespace arm_like;
using namespace arm_like::test;

TEST_SUITE_BEGIN("Slicing");

TEST_CASE("transpose, slice and strided slice") {
    Operand src({{6, 5, 4}, 1, F16}, RAGGED);
    GuardedTensor turned({{5, 6, 4}, 1, F16}), box({{4, 2, 4}, 1, F16}), strided({{3, 2}, 1, F16}, {}, RAGGED);
    run_layer<CLTranspose>(&src, &turned);
    check_elements(turned, [&](Coordinates at) { return src[{at[1], at[0], at[2]}]; }, true);
    run_layer<CLSlice>(&src, &box, Coordinates(2, 1), Coordinates(-1, 3));
    check_elements(box, [&](Coordinates at) { return src[{at[0] + 2, at[1] + 1, at[2]}]; }, true);
    // src[-3:100:2, -2, ::-2] in NumPy's order.
    run_layer<CLStridedSlice>(&src, &strided, Coordinates(0, -2, -3), Coordinates(0, 0, 100), BiStrides(-2, 1, 2), 1, 1,
                              2);
    check_elements(strided, [&](Coordinates at) { return src[{5 - 2 * at[0], 3, 1 + 2 * at[1]}]; }, true);

    const TensorInfo empty;
    CHECK_REFUSED(CLSlice::validate(src.info(), &empty, {-1}, {2}), "starts at -1");
    CHECK_REFUSED(CLSlice::validate(src.info(), &empty, {0, 5}, {2, 9}), "takes nothing of dimension 1");
    CHECK_REFUSED(CLStridedSlice::validate(src.info(), &empty, {0}, {2}, {0}), "stride of dimension 0 is zero");
    CHECK_REFUSED(CLStridedSlice::validate(src.info(), &empty, {6}, {7}, {1}, 0, 0, 1), "takes nothing of dimension 0");
}

TEST_CASE("split and stack") {
    Operand src({{4, 6, 2}, 1, S32}, reference::Random(1).integers(48, 99));
    GuardedTensor first({{4, 1, 2}, 1, S32}), second({{4, 5, 2}, 1, S32});
    run_layer<CLSplit>(&src, std::vector<ICLTensor *>{&first, &second}, 1U);
    check_elements(first, [&](Coordinates at) { return src[at]; }, true);
    check_elements(second, [&](Coordinates at) { return src[{at[0], at[1] + 1, at[2]}]; }, true);

    CLTensor left, right;
    CLSplit halve;
    halve.configure(&src, {&left, &right}, 2);
    left.allocator()->allocate(), right.allocator()->allocate();
    halve.run();
    GuardedTensor stacked({{4, 2, 6}, 1, S32});
    run_layer<CLStackLayer>(std::vector<ICLTensor *>{&left, &right}, -2, &stacked);
    check_elements(stacked, [&](Coordinates at) { return src[{at[0], at[2], at[1]}]; }, true);

    TensorInfo empty;
    CHECK_REFUSED(CLSplit::validate(src.info(), {&empty, &empty, &empty}, 0), "cannot be cut into 3 equal parts");
    CHECK_REFUSED(CLSplit::validate(src.info(), {second.info(), second.info()}, 1), "the parts have 10 elements");
    CHECK_REFUSED(CLStackLayer::validate({first.info(), second.info()}, 0, &empty), "source 1 is");
}

TEST_CASE("depth to space, and back in the other layout") {
    Operand deep(TensorInfo::nchw(2, 12, 2, 3, F32)), wide(TensorInfo::nhwc(2, 4, 6, 3, F16), RAGGED);
    GuardedTensor spread(TensorInfo::nchw(2, 3, 4, 6, F32)), packed(TensorInfo::nhwc(2, 2, 3, 12, F16));
    run_layer<CLDepthToSpaceLayer>(&deep, &spread, 2);
    check_elements(
        spread,
        [&](Coordinates at) { return deep[{at[0] / 2, at[1] / 2, (at[1] % 2 * 2 + at[0] % 2) * 3 + at[2], at[3]}]; },
        true);
    run_layer<CLSpaceToDepthLayer>(&wide, &packed, 2);
    check_elements(
        packed,
        [&](Coordinates at) { return wide[{at[0] % 3, 2 * at[1] + at[0] / 3 % 2, 2 * at[2] + at[0] / 6, at[3]}]; },
        true);
    CHECK_REFUSED(CLSpaceToDepthLayer::validate(wide.info(), packed.info(), 4), "blocks of 4x4");
    CHECK_REFUSED(CLDepthToSpaceLayer::validate(deep.info(), spread.info(), 0), "blocks of 0x0");
}

TEST_CASE("gather gives zeros for an index that is out of range") {
    Operand table({{4, 5, 2}, 1, F16}), indices({{3, 2}, 1, S32}, Floats{4, 0, 5, -1, 2, 2});
    GuardedTensor dst({{4, 3, 2, 2}, 1, F16});
    run_layer<CLGather>(&table, &indices, &dst, -2);
    check_elements(
        dst, [&](Coordinates at) { return reference::gathered(table.dense(), indices.dense(), 2, 1, place_of(at)); },
        true);
    CLTensor column({TensorShape(2).set(1, 1, false), 1, U32});
    write_tensor(column, Floats{3, 1});
    GuardedTensor with_unit_axis({{4, 2, 1, 2}, 1, F16});
    run_layer<CLGather>(&table, &column, &with_unit_axis, 1);
    check_elements(with_unit_axis, [&](Coordinates at) { return table[{at[0], 3 - 2 * at[1], at[3]}]; }, true);
    CHECK_REFUSED(CLGather::validate(table.info(), table.info(), dst.info()), "must be integers");
}

TEST_CASE("a comparison drives a selection") {
    Operand a({{4, 3}, 1, F32}), b({{4}, 1, F32}, Floats{0, NAN, a.values[2], -1}), other({{4, 3}, 1, F32}, DENSE, 1);
    GuardedTensor dst(*a.info());
    CLTensor holds({{4, 3}, 1, U8});
    run_layer<CLGreaterEqual>(&a, &b, &holds);
    CHECK(read_tensor(holds)[2] == 255);
    run_layer<CLSelect>(&holds, &a, &other, &dst);
    check_elements(dst, [&](Coordinates at) { return a[at] >= b[at] ? a[at] : other[at]; }, true);

    CLTensor rows({{3}, 1, U8});
    write_tensor(rows, Floats{1, 0, 7});
    run_layer<CLSelect>(&rows, &a, &other, &dst);
    check_elements(dst, [&](Coordinates at) { return at[1] != 1 ? a[at] : other[at]; }, true);
    CHECK_REFUSED(CLSelect::validate(b.info(), a.info(), a.info(), dst.info()), "must be U8 or BOOL");
}

TEST_CASE("PReLU, unary layers, depth conversion and fill") {
    Operand src({{5, 3}, 1, F16}), alpha({{1, 3}, 1, F16});
    GuardedTensor dst(*src.info());
    run_layer<CLPReluLayer>(&src, &alpha, &dst);
    check_elements(dst, [&](Coordinates at) { return src[at] > 0 ? src[at] : src[at] * alpha[at]; });
    CHECK(row_through<CLRoundLayer>({0.5, 1.5, -2.25}, F32, 3, F32) == Floats{0, 2, -2});
    CHECK(row_through<CLAbsLayer>({-7, 0, 9}, S32, 3, S32) == Floats{7, 0, 9});
    CHECK(row_through<CLDepthConvertLayer>({-7, 300}, F32, 2, S16, ConvertPolicy::SATURATE, 0U) == Floats{-7, 300});
    CHECK_REFUSED(CLDepthConvertLayer::validate(src.info(), dst.info(), ConvertPolicy::WRAP, 1), "must be zero");

    Window odd(src.info()->tensor_shape());
    odd.set(0, Window::Dimension(1, 5, 2));
    run_layer<CLFill>(&src, PixelValue(2.5), &odd);
    check_elements(src, [&](Coordinates at) { return at[0] % 2 ? 2.5 : src[at]; }, true);
    odd.set(1, Window::Dimension(0, 4));
    CHECK_REFUSED(CLFill::validate(src.info(), 0., &odd), "dimension 1 of the window");
}

TEST_CASE("the sine layer") {
    const cl::Program sine(CLScheduler::get().context(), "kernel void sine(global float *x) { *x = sin(*x); }");
    if (sine.build() != CL_SUCCESS) return report_skipped("the driver cannot link its own sin()");
    Operand src({{5, 3}, 1, F16});
    GuardedTensor dst(*src.info());
    run_layer<CLSinLayer>(&src, &dst);
    check_elements(dst, [&](Coordinates at) { return std::sin(src[at]); });
}

TEST_SUITE_END();
