#include "utils/tool/ConvProblem.h"

namespace arm_like::tool {
struct Soon : Problem {
    void add_options(CLI::App &) override {}
    void add_shapes(CLI::App &) override {}
    void add_files(CLI::App &) override {}
    std::unique_ptr<Workload> random_workload(const Settings &) const override { throw Error("conv is not built yet"); }
    void run_on_files(const Settings &) const override { throw Error("conv is not built yet"); }
};
std::shared_ptr<Problem> make_conv_problem() { return std::make_shared<Soon>(); }
}  // namespace arm_like::tool
