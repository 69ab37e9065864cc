#include <fmt/format.h>

#include "utils/tool/CaseLoop.h"
#include "utils/tool/Commands.h"

namespace arm_like::tool {
namespace {

Accuracy check_case(const Case &c, Workload &workload) {
    const Accuracy accuracy = workload.check();
    fmt::print("{:<5} {:<28} {:<4} error {:.1e} (limit {:.0e})  {}\n", accuracy.passed() ? "ok" : "WRONG", c.name,
               c.settings.precision_name(), accuracy.error, accuracy.tolerance, workload.function().method());
    return accuracy;
}

}  // namespace

void add_check_command(CLI::App &app, const Settings &settings) {
    CLI::App &command = *app.add_subcommand("check", "Compare with the CPU reference on random data");
    command.callback([&settings, loop = std::make_shared<CaseLoop>(command)] { loop->run(settings, check_case); });
}

}  // namespace arm_like::tool
