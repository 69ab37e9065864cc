// Intel's and AMD's matrix units. A device that lacks one runs its twin.
#include <fmt/format.h>

#include "src/device/MatrixAtom.h"
#include "src/runtime/DriverCheck.h"
#include "tests/validation/support/ConvFixture.h"

using namespace arm_like;
using namespace arm_like::test;

TEST_SUITE_BEGIN("MatrixUnits");

TEST_CASE("each unit convolves") {
    reference::Random random(21);
    for (const MatrixUnit unit : matrix_units) {
        const PretendDevice device = with_matrix_unit(unit);
        const std::string atom = fmt::format(" {} ", best_atom(CLScheduler::get().facts(), DataType::F16, false).name);
        for (int i = 0; i < (runs_on_cpu() ? 1 : 8); ++i) {
            const reference::Convolution fixed{
                .input = {2, 24, {1, 9, 11}, int(unit) != 2}, .filters = 40, .kernel = {1, 3, 3}, .pad = {0, 1, 1}};
            ConvFixture conv(i == 0 ? fixed : random_convolution(random), {.type = DataType::F16});
            auto layer = conv.layer<CLDirectConvolutionLayer>();
            use_candidate_with(layer, {atom});
            conv.check(layer);
        }
    }
}

TEST_CASE("a unit that fails the start-up check is left out") {
    const CLCompileContext &context = CLScheduler::get().compile_context();
    DeviceFacts facts = context.facts();
    if (facts.matrix_unit != MatrixUnit::NONE || facts.tensor_cores != TensorCores::NONE || facts.is_mobile())
        return report_skipped("it needs a device with local memory and no matrix instructions");
    facts.matrix_unit = MatrixUnit::MFMA;
    CHECK(checked_facts(context.context(), context.get_device(), facts).matrix_unit == MatrixUnit::NONE);
}

TEST_SUITE_END();
