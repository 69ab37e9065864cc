// Times a model over ranges of sizes: how soon a new size is ready, its runs against those of a build for that size,
// and memory over many different sizes.
//
//     arm_like_sizes MODEL.onnx TYPE COMPARED SWEPT NAME=LEAST:MOST[:STEP]...
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <cmath>
#include <fstream>
#include <random>
#include <set>

#include "arm_like/graph/OnnxModel.h"

using namespace arm_like;
using namespace arm_like::graph;

namespace {

template <typename Work>
double milliseconds_of(const Work &work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double resident_megabytes() {
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * 4096 / 1e6;
}

struct Trial {
    /// Each size is uniform on a logarithmic scale. Floats are random, and other inputs are ones.
    Operands draw(bool with_values) {
        std::map<std::string, int64_t> sizes;
        for (const auto &[name, range] : options.ranges) {
            const double size = range.least * std::pow(double(range.most + range.step) / range.least, unit(random));
            sizes[name] = range.least + (int64_t(size) - range.least) / range.step * range.step;
        }
        Operands inputs;
        for (const OnnxPort &port : ports) {
            DeviceArray array{*port.shape, port.type};
            for (size_t axis = 0; axis < array.shape.size(); ++axis)
                if (array.shape[axis] < 0) array.shape[axis] = sizes.at(port.symbols[axis]);
            if (with_values) {
                std::vector<float> values(array.bytes() / data_size_from_type(port.type), 1);
                if (is_data_type_float(port.type)) std::ranges::generate(values, [&] { return float(unit(random)); });
                array = DeviceArray::upload(Array::of(array.shape, values).cast(port.type), scheduler);
            }
            inputs[port.name] = array;
        }
        return inputs;
    }

    /// The least of three batches of about 20 ms.
    double time_runs(Runner &runner, const Operands &inputs) {
        const auto batch = [&](int runs) {
            return milliseconds_of([&] {
                       for (int i = 0; i < runs; ++i) runner.run(inputs);
                       scheduler.sync();
                   }) /
                   runs;
        };
        const int runs = 1 + int(20 / batch(1));
        return std::min({batch(runs), batch(runs), batch(runs)});
    }

    void compare(Runner &ranged, int count) {
        double log_ratios = 0;
        Runner fixed = model.runner(scheduler, computing, {.max_networks = 1, .memory = options.memory});
        for (int i = 0; i < count; ++i) {
            const Operands inputs = draw(true);
            const auto result_of = [&](Runner &runner) { return runner.run(inputs)[0].second.read().values<float>(); };
            const std::vector<float> actual = result_of(ranged), expected = result_of(fixed);
            float error = 0, largest = 0;
            for (size_t j = 0; j < expected.size(); ++j) {
                if (const float off = std::abs(actual.at(j) - expected[j]); !(off <= error))
                    error = std::isnan(off) ? INFINITY : off;
                largest = std::max(largest, std::abs(expected[j]));
            }
            const double ranged_ms = time_runs(ranged, inputs), fixed_ms = time_runs(fixed, inputs);
            log_ratios += std::log(ranged_ms / fixed_ms);
            fmt::print(
                "{}: {:.3f} ms, against {:.3f} ms built for it; they differ by {:.0e}. Geometric mean so far: {:.3f}\n",
                shape_of(inputs.begin()->second), ranged_ms, fixed_ms, error / largest, std::exp(log_ratios / (i + 1)));
            std::fflush(stdout);
        }
    }

    void sweep(Runner &ranged, int count) {
        const size_t builds = scheduler.compile_context().progress().requested;
        std::vector<double> times;
        std::set<Shape> seen;
        for (int i = 1; i <= count; ++i) {
            Operands inputs = draw(false);
            for (int tries = 0; !seen.insert(shape_of(inputs.begin()->second)).second; inputs = draw(false))
                if (++tries == 10000) throw Error("the ranges have too few sizes for the sweep");
            times.push_back(milliseconds_of([&] { ranged.prepare(inputs); }));
            if (i % std::max(1, count / 5) != 0) continue;
            std::ranges::sort(times);
            fmt::print(
                "{} sizes: ready in {:.2f} ms (median), {:.2f} at most; {} builds; {:.0f} MB resident, {:.0f} MB of "
                "shared buffers\n",
                i, times[times.size() / 2], times.back(), scheduler.compile_context().progress().requested - builds,
                resident_megabytes(), options.memory->allocated_bytes() / 1e6);
            std::fflush(stdout);
        }
    }

    OnnxModel model;
    OnnxOptions computing;
    std::vector<OnnxPort> ports = model.inputs();
    RunnerOptions options{.memory = std::make_shared<IMemoryManager>()};
    CLScheduler &scheduler = shared_scheduler();
    std::mt19937 random{1};  // Runs must compare
    std::uniform_real_distribution<> unit;
};

}  // namespace

int main(int argc, char **argv) try {
    if (argc < 6) throw Error("usage: arm_like_sizes MODEL.onnx TYPE COMPARED SWEPT NAME=LEAST:MOST[:STEP]...");
    Trial trial{OnnxModel(argv[1]), OnnxOptions::computing_in(argv[2])};
    for (const std::string &range : std::vector<std::string>(argv + 5, argv + argc))
        trial.options.ranges[range.substr(0, range.find('='))] = SizeRange::parse(range.substr(range.find('=') + 1));
    std::optional<Runner> ranged;
    const double ms =
        milliseconds_of([&] { ranged = trial.model.runner(trial.scheduler, trial.computing, trial.options); });
    fmt::print("the range took {:.1f} s and {} builds\n", ms / 1e3,
               trial.scheduler.compile_context().progress().requested);
    trial.sweep(*ranged, std::stoi(argv[4]));
    trial.random.seed(2);
    trial.compare(*ranged, std::stoi(argv[3]));
    if (std::getenv("VERBOSE")) fmt::print("{}", ranged->describe());
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
