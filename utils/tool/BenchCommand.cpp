#include <fmt/format.h>

#include <chrono>

#include "utils/tool/CaseLoop.h"
#include "utils/tool/Commands.h"

namespace arm_like::tool {
namespace {

/// Wall-clock microseconds for one of `repeats` back-to-back runs.
double time_batch(IFunction &function, int repeats) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) function.run();
    CLScheduler::get().sync();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / repeats;
}

/// The median of five batches of about 5 ms, after two that warm up and find the batch size.
double time_function(IFunction &function) {
    const auto repeats_for = [](double us) { return std::max(1, static_cast<int>(5000 / us)); };
    time_batch(function, 1);
    const int repeats = repeats_for(time_batch(function, repeats_for(time_batch(function, 1))));
    std::array<double, 5> times{};
    for (double &time : times) time = time_batch(function, repeats);
    std::ranges::sort(times);
    return times[2];
}

/// Quotes a field where CSV needs it, and keeps a spreadsheet from taking it for a formula.
std::string csv_text(std::string text) {
    if (text.find_first_of("=+-@") == 0) text.insert(0, "'");
    if (text.find_first_of(",\"") == std::string::npos) return text;
    return '"' + CLI::detail::find_and_replace(text, "\"", "\"\"") + '"';
}

struct Bench {
    explicit Bench(CLI::App &command) : loop(command) {
        command.add_flag("--csv", csv, "Print comma-separated values");
    }

    Accuracy measure(const Case &c, Workload &workload) {
        CLFunction &function = workload.function();
        function.prepare();
        const double us = time_function(function);
        const Accuracy accuracy = workload.check();
        if (!accuracy.passed()) return accuracy;  // A wrong result has no time.

        const double tflops = workload.flops() / us / 1e6, gbps = workload.bytes() / us / 1e3;
        if (!csv) {
            fmt::print("{:<28} {:<4} {:>10.2f} us {:>8.3f} TFLOP/s {:>7.1f} GB/s  {}\n", c.name,
                       c.settings.precision_name(), us, tflops, gbps, function.method());
            return accuracy;
        }
        if (!std::exchange(started, true))
            fmt::print("name,type,us,method,tflops,gbps,error,predicted_us,workspace_bytes\n");
        const std::vector<CandidateInfo> candidates = function.candidates();
        fmt::print("{},{},{:.2f},{},{:.4g},{:.4g},{:.1e},{:.2f},{}\n", csv_text(c.name), c.settings.precision_name(),
                   us, function.method(), tflops, gbps, accuracy.error,
                   std::ranges::find(candidates, function.method(), &CandidateInfo::name)->predicted_us,
                   function.workspace_bytes());
        return accuracy;
    }

    CaseLoop loop;
    bool csv = false, started = false;
};

}  // namespace

void add_bench_command(CLI::App &app, const Settings &settings) {
    CLI::App &command = *app.add_subcommand("bench", "Time a problem, and check its output");
    command.callback([&settings, bench = std::make_shared<Bench>(command)] {
        bench->loop.run(settings, [&](const Case &c, Workload &workload) { return bench->measure(c, workload); });
    });
}

}  // namespace arm_like::tool
