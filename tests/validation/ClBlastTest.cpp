#include "tests/validation/support/ConvFixture.h"
#include "tests/validation/support/DriverSpy.h"

#ifdef ARM_LIKE_CLBLAST
#include <clblast.h>
#endif

using namespace arm_like;
using namespace arm_like::test;

TEST_SUITE_BEGIN("ClBlast");

// CLBlast takes long to compile, once for each context.
TEST_CASE("CLBlast's GEMM convolves, and builds and allocates nothing once prepared") {
#ifndef ARM_LIKE_CLBLAST
    report_skipped("the library was built without CLBlast");
#else
    // Two groups, channels first, in two chunks of 599 and 598 rows.
    const PretendDevice device([](DeviceFacts &facts) { facts.max_allocation = sizeof(float) * 1100 * 56; });
    ConvFixture fixture({.input = {1, 6, {3, 19, 21}, false},
                         .filters = 10,
                         .groups = 2,
                         .kernel = {1, 3, 3},
                         .pad = {0, 1, 1},
                         .pad_end = {0, 1, 1}},
                        {.activation = ActivationFunction::RELU, .fit = GuardedTensor::Fit::RAGGED});
    // CLBlast copies the operands of a large product, and this makes any product large.
    const cl::Device &real = CLScheduler::get().compile_context().get_device();
    for (const size_t large : {1 << 12, 1}) {
        clblast::OverrideParameters(real(), "GemmRoutine", clblast::Precision::kSingle,
                                    {{"XGEMM_MIN_INDIRECT_SIZE", large}});
        auto layer = fixture.layer<CLConv3D>();
        CHECK(layer.candidates().back().name == "im2col clblast");
        layer.use_candidate("im2col clblast");
        layer.prepare();
        const DriverSpy spy;
        fixture.check(layer);
        CHECK((spy.launches > 8) == (large == 1));
        CHECK(spy.builds == 0);
        CHECK(spy.buffers == 0);
    }
#endif
}

TEST_CASE("CLBlast is not offered for F16") {
    ConvFixture fixture({.input = {1, 4, {1, 4, 4}}, .filters = 4}, {.type = DataType::F16});
    CHECK(fixture.layer<CLConv3D>().describe().find("declined: im2col clblast: ") != std::string::npos);
}

TEST_SUITE_END();
