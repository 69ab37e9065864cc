#pragma once

#include <filesystem>
#include <functional>

#include "arm_like/graph/DeviceArray.h"
#include "arm_like/graph/Graph.h"

namespace arm_like::graph {

/// The process's one scheduler for the device that find_device() gives, so that its users share programs and arrays.
CLScheduler &shared_scheduler(const std::string &index_or_name = {});

/// The sizes from `least` to `most`, in steps of `step`.
struct SizeRange {
    /// From "8:512" or "32:640:32", or one number.
    static SizeRange parse(const std::string &text);

    int64_t least, most, step = 1;
};

/// What an input must look like. Each axis has a size, or the name of one.
struct InputPattern {
    DataType type;
    std::vector<std::variant<int64_t, std::string>> axes;
};
/// By the inputs' names.
using InputPatterns = std::map<std::string, InputPattern>;

/// How a Runner builds and keeps its networks.
struct RunnerOptions {
    /// Tuning results to use. It must exist, unless `tune` is set.
    std::filesystem::path tuning_file;
    /// Whether layers without a result are tuned before their first run. The results are added to the file, if any.
    bool tune = false;
    /// How many networks are kept. The one that was used longest ago goes first. Without `ranges`, each holds its own
    /// weights.
    size_t max_networks = 8;
    /// Empty, or one for each named size of the inputs. The runner then builds its programs and packs its weights at
    /// once, for the whole range, and refuses any size outside it. It uses no tuner.
    std::map<std::string, SizeRange> ranges;
    /// For a streaming model: the output that becomes each of these inputs in the next run, without leaving the device.
    /// Such an input starts as zeros. A run that is given it starts from that instead.
    std::map<std::string, std::string> state;
    /// As in BuildOptions. A runner's own networks share their memory anyway, if it is they that it builds from graphs.
    std::shared_ptr<IMemoryManager> memory;
};

/// Runs a computation on inputs of any shape, with a network for each set of shapes and types that it meets.
/// Several threads may share one.
class Runner {
public:
    /// Makes a network with packed inputs and outputs for these inputs, on the current scheduler. It may take an input
    /// as a constant instead. The network then serves only those values.
    using Build = std::function<Network(const Operands &)>;
    /// The same, but leaves building to the runner.
    using MakeGraph = std::function<Graph(const Operands &)>;
    /// The outputs with their names, in the network's order.
    using Results = std::vector<std::pair<std::string, DeviceArray>>;
    /// Where outputs go, by name. Only the buffer and the offset count.
    using Destinations = std::map<std::string, DeviceArray>;

    /// Runs in the scheduler's queue. Without a tuning file or `tune`, it uses the scheduler's tuner.
    Runner(Build build, const CLScheduler &scheduler, const RunnerOptions &options = {});
    /// Only this one takes `ranges`, `state` and `memory`. The first two need the patterns of the inputs.
    Runner(MakeGraph make_graph, InputPatterns patterns, const CLScheduler &scheduler,
           const RunnerOptions &options = {});
    Runner(Runner &&) noexcept;
    Runner &operator=(Runner &&) noexcept;
    /// Waits for the queue.
    ~Runner();

    /// Does now what the first run on such inputs would, and returns the outputs' shapes and types, without memory.
    /// An input needs no memory either, unless it becomes a constant.
    Results prepare(const Operands &inputs);
    /// Copies the inputs that lie on the host, enqueues the network, and returns without waiting for it. Such an input
    /// is converted to the network's type, and refused if a value would be lost; only F64 may round. A large one is
    /// copied while the run before is still under way. Later runs leave a result alone for as long as the caller holds
    /// it.
    Results run(const Operands &inputs, const Destinations &destinations = {});
    /// Starts a new stream: the inputs of `state` are zeros again.
    void reset_state();
    /// Network::describe() of the network that was used last; empty before the first.
    std::string describe() const;

private:
    struct State;

    std::unique_ptr<State> _state;
};

}  // namespace arm_like::graph
