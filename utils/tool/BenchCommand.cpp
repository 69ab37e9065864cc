#include <fmt/format.h>

#include <cmath>
#include <map>
#include <numeric>

#include "utils/tool/CaseLoop.h"
#include "utils/tool/Commands.h"
#include "utils/tool/Tensors.h"
#include "utils/tool/Timing.h"
#include "utils/tool/Trace.h"

namespace arm_like::tool {
namespace {

/// Quotes a field where CSV needs it, and keeps a spreadsheet from taking it for a formula.
std::string csv_text(std::string text) {
    if (text.find_first_of("=+-@") == 0) text.insert(0, "'");
    if (text.find_first_of(",\"") == std::string::npos) return text;
    return '"' + CLI::detail::find_and_replace(text, "\"", "\"\"") + '"';
}

std::vector<float> finite_output(graph::Network &network, const std::string &name) {
    std::vector<float> values = read_tensor(network.tensor(name));
    for (const float value : values)
        if (!std::isfinite(value)) throw Error(fmt::format("output {} holds {}", name, value));
    return values;
}

/// Later runs may take another way than the first, through a command buffer or a megakernel, so they are held to it.
double time_checked(graph::Network &network) {
    network.run();
    std::map<std::string, std::vector<float>> first;
    for (const graph::TensorDescriptor &output : network.outputs())
        first[output.name()] = finite_output(network, output.name());
    const double us = time_function(network);
    for (const auto &[name, expected] : first) {
        const double error = relative_difference(finite_output(network, name), expected);
        if (error > reference::reduced_tolerance)
            throw Error(fmt::format("output {} differs from that of the first run by {:.1e}", name, error));
    }
    return us;
}

struct Bench {
    explicit Bench(CLI::App &command) : loop(command) {
        command.add_flag("--csv", csv, "Print comma-separated values");
        command
            .add_option("--trace", trace, "Save a model's launches with the device's own times, for ui.perfetto.dev")
            ->type_name("FILE.json");
    }

    Accuracy measure(const Case &c, Workload &workload) {
        if (!trace.empty()) throw Error("--trace is for a model");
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
        start_csv();
        const std::vector<CandidateInfo> candidates = function.candidates();
        fmt::print("{},{},{:.2f},{},{:.4g},{:.4g},{:.1e},{:.2f},{}\n", csv_text(c.name), c.settings.precision_name(),
                   us, function.method(), tflops, gbps, accuracy.error,
                   std::ranges::find(candidates, function.method(), &CandidateInfo::name)->predicted_us,
                   function.workspace_bytes());
        return accuracy;
    }

    void measure_model(const Case &c) {
        Paths inputs;
        graph::Network network = c.model.load(c.settings, Model::MissingInputs::RANDOM, &inputs);
        require_safe_outputs({trace}, inputs, c.settings);
        if (!trace.empty() && std::exchange(traced, true)) throw Error("--trace is for one model");
        const double us = time_checked(network);
        if (!trace.empty()) save_trace(network, trace);

        const std::vector<graph::Network::Layer> layers = network.layers();
        const graph::Network::Memory memory = network.memory();
        if (csv) {
            start_csv();
            return fmt::print("{},{},{:.2f},{} layers,,,,,{}\n", csv_text(c.name), c.settings.precision_name(), us,
                              layers.size(), memory.planned + memory.workspace);
        }
        show_progress("");
        std::vector<double> times(layers.size());
        std::ranges::transform(layers, times.begin(), [](const auto &layer) { return time_function(*layer.function); });
        const double all = std::reduce(times.begin(), times.end());
        for (size_t i = 0; i < layers.size(); ++i)
            fmt::print("  {:<56.56} {:>10.2f} us {:>5.1f}%  {:<20} {}\n", printable(layers[i].name), times[i],
                       100 * times[i] / all, network.results_of(i), layers[i].function->method());
        fmt::print("{:<53} {:<4} {:>10.2f} us  {} layers, {} bytes for virtual tensors ({} live at most)\n", c.name,
                   c.settings.precision_name(), us, layers.size(), memory.planned, memory.peak_live);
    }

    void start_csv() {
        if (!std::exchange(started, true))
            fmt::print("name,type,us,method,tflops,gbps,error,predicted_us,workspace_bytes\n");
    }

    CaseLoop loop;
    std::string trace;
    bool csv = false, started = false, traced = false;
};

}  // namespace

void add_bench_command(CLI::App &app, const Settings &settings) {
    CLI::App &command = *app.add_subcommand("bench", "Time a problem or a model, and check its output");
    command.callback([&settings, bench = std::make_shared<Bench>(command)] {
        bench->loop.run(
            settings, [&](const Case &c, Workload &workload) { return bench->measure(c, workload); },
            [&](const Case &c) { bench->measure_model(c); });
    });
}

}  // namespace arm_like::tool
