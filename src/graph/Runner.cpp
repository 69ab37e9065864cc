#include "arm_like/graph/Runner.h"

#include <list>
#include <mutex>

#include "arm_like/core/CL/CLDevice.h"
#include "arm_like/runtime/CL/CLTransfer.h"
#include "arm_like/runtime/CL/CLTuner.h"
#include "src/core/Require.h"
#include "src/graph/PortArrays.h"
#include "src/graph/RangedLayers.h"
#include "src/graph/SizeRanges.h"

namespace arm_like::graph {

/// A network, and the inputs that it was built for.
struct Specialisation {
    struct Input {
        std::string name;
        Shape shape;
        DataType type;
        std::optional<Array> constant;
    };

    Specialisation(Network built, const Operands &given) : network(std::move(built)) {
        for (const TensorDescriptor &input : network.inputs()) {
            const std::string &name = input.name();
            require(given.contains(name), "input {} is missing", name);
            require(shape_of(given.at(name)) == input.dimensions(), "input {} is {}, but the network takes {}", name,
                    shape_of(given.at(name)), input.dimensions());
        }
        for (const auto &[name, operand] : given) {
            Input &input = signature.emplace_back(Input{name, shape_of(operand), type_of(operand)});
            if (!has_input(name)) input.constant = copy_to_host(operand);
        }
    }

    bool has_input(const std::string &name) const {
        return std::ranges::count(network.inputs(), name, &TensorDescriptor::name) > 0;
    }
    bool has_output(const std::string &name) const {
        return std::ranges::count(network.outputs(), name, &TensorDescriptor::name) > 0;
    }

    bool serves(const Operands &given) const {
        const auto same_kind = [](const Input &input, const auto &other) {
            return input.name == other.first && input.shape == shape_of(other.second) &&
                   input.type == type_of(other.second);
        };
        const auto same_values = [](const Input &input, const auto &other) {
            const size_t bytes = input.constant ? input.constant->size() * data_size_from_type(input.type) : 0;
            return bytes == 0 ||
                   std::memcmp(input.constant->data.get(), copy_to_host(other.second).data.get(), bytes) == 0;
        };
        return std::ranges::equal(signature, given, same_kind) && std::ranges::equal(signature, given, same_values);
    }

    void bind(const TensorDescriptor &port, const DeviceArray &array) {
        if (port.packed_element_count() == 0) return;
        require(array.buffer != nullptr, "{} has no memory", port.name());
        const std::pair place((*array.buffer)(), array.offset_in_bytes);
        auto &present = bound[port.id()];
        if (place == present) return;
        present = {};
        network.bind(port.id(), *array.buffer, array.offset_in_bytes);
        present = place;
    }

    Network network;
    std::vector<Input> signature;
    /// By the ports' ids. The network holds each buffer, so no other can take its address.
    std::map<int64_t, std::pair<cl_mem, size_t>> bound;
    bool is_prepared = false;
};

CLScheduler &shared_scheduler(const std::string &index_or_name) {
    static std::mutex mutex;
    // Never destroyed: by then the driver may be unloaded.
    static auto &schedulers = *new std::map<cl_device_id, CLScheduler>;
    const cl::Device device = find_device(index_or_name);
    const std::scoped_lock lock(mutex);
    CLScheduler &scheduler = schedulers[device()];
    if (!scheduler.is_initialised()) scheduler.init(device);
    return scheduler;
}

struct Runner::State {
    State(CLScheduler given, RunnerOptions chosen)
        : options(std::move(chosen)), tuner(options.tune), scheduler(std::move(given)) {
        require(options.max_networks > 0, "max_networks is zero");
        const bool has_file = !options.tuning_file.empty();
        require(options.ranges.empty() || !(has_file || options.tune), "tuning is for fixed shapes, not for ranges");
        if (has_file && (!options.tune || exists(options.tuning_file)))
            tuner.load_from_file(options.tuning_file.string());
        if (has_file || options.tune) scheduler.set_tuner(&tuner);
    }
    State(const State &) = delete;
    State &operator=(const State &) = delete;
    ~State() { queue.finish(); }

    Network sample(RangedLayer::Purpose purpose, const NamedSizes &sizes) try {
        Operands inputs;
        for (const auto &[name, pattern] : patterns)
            inputs[name] = DeviceArray{shape_from(pattern, sizes), pattern.type};
        layers.purpose = purpose;
        Network network = build(inputs);
        for (const auto *ports : {&network.inputs(), &network.outputs()})
            for (const TensorDescriptor &port : *ports) arrays[port.name()].reserve(port);
        return network;
    } catch (const Error &error) {
        throw Error(fmt::format("the range holds {}, but: {}", sizes, error.what()));
    }

    /// Builds the programs and packs the weights for all the ranges. Nothing waits until every build has started.
    void cover_ranges() {
        using enum RangedLayer::Purpose;
        require_ranges_for(patterns, options.ranges);
        const CLScheduler::Scope scope(scheduler);
        const SizeSamples samples(options.ranges);
        for (const NamedSizes &sizes : samples.lessons) sample(LEARN, sizes);
        std::vector<Network> unpacked;
        for (const auto *list : {&samples.anchors, &samples.covers})
            for (const NamedSizes &sizes : *list)
                if (Network network = sample(list == &samples.anchors ? ANCHOR : COVER, sizes); network.extends_range())
                    unpacked.push_back(std::move(network));
        for (Network &network : unpacked) network.prepare_for_range();
        layers.purpose = RUN;
    }

    /// The caller's inputs, and the state that it leaves out.
    Operands with_state(Operands inputs) {
        for (const auto &[name, array] : state) inputs.try_emplace(name, array);
        for (const auto &[name, output] : options.state) {
            if (inputs.contains(name)) continue;
            NamedSizes sizes = named_sizes(patterns, inputs, options.ranges);
            for (const auto &[size, range] : options.ranges) sizes.try_emplace(size, range.least);
            Shape shape;
            const Status status = Status::of([&, &pattern = patterns.at(name)] { shape = shape_from(pattern, sizes); });
            require(bool(status), "the first run must be given the state {}: {}", name, status.error_description());
            const DeviceArray zeros = DeviceArray::allocate(shape, on_device(patterns.at(name).type), scheduler);
            if (zeros.buffer) fill_buffer(queue, *zeros.buffer, 0);
            inputs[name] = zeros;
        }
        return inputs;
    }

    Specialisation &network_for(const Operands &inputs) {
        const auto found = std::ranges::find_if(networks, [&](const auto &one) { return one.serves(inputs); });
        if (found != networks.end()) {
            networks.splice(networks.begin(), networks, found);
        } else {
            if (!options.ranges.empty()) named_sizes(patterns, inputs, options.ranges);
            Specialisation fresh(build(inputs), inputs);
            for (const auto &[input, output] : options.state)
                require(fresh.has_output(output), "there is no output {} for the state {}", output, input);
            networks.push_front(std::move(fresh));
        }
        if (networks.size() > options.max_networks) networks.pop_back();
        return networks.front();
    }

    void prepare(Specialisation &current) const {
        current.network.prepare();
        if (std::exchange(current.is_prepared, true)) return;
        if (options.tune && !options.tuning_file.empty()) tuner.save_to_file(options.tuning_file.string());
    }

    /// Returns where the input now lies.
    DeviceArray bind_input(Specialisation &current, const TensorDescriptor &port, const Operand &operand) try {
        DeviceArray array;
        if (const auto *host = std::get_if<Array>(&operand)) {
            const auto rounding = host->type == DataType::F64 ? Array::Rounding::ALLOWED : Array::Rounding::REFUSED;
            // One that is an output too may be read by work that the runner does not see.
            array = arrays[port.name()].upload(port, host->converted(port.data_type(), rounding), scheduler,
                                               current.has_output(port.name()) ? nullptr : &courier);
        } else {
            array = std::get<DeviceArray>(operand);
            require(array.type == port.data_type(), "it is {} on the device, but must be {}",
                    string_from_data_type(array.type), string_from_data_type(port.data_type()));
            require(array.queue == queue, "it belongs to another device or queue");
        }
        current.bind(port, array);
        return array;
    } catch (const Error &error) {
        throw Error(fmt::format("input {}: {}", port.name(), error.what()));
    }

    Results run(const Operands &inputs, const Destinations &destinations) {
        Specialisation &current = network_for(inputs);
        for (const auto &[name, destination] : destinations)
            require(current.has_output(name) && !current.has_input(name), "the network computes no output {}", name);
        for (const auto &[input, output] : options.state)
            require(!destinations.contains(output), "the output {} is a state, so the runner gives it its memory",
                    output);

        std::map<std::string, DeviceArray> placed;
        for (const TensorDescriptor &port : current.network.inputs())
            placed[port.name()] = bind_input(current, port, inputs.at(port.name()));
        Results results;
        for (const TensorDescriptor &port : current.network.outputs()) {
            const auto [place, is_computed] = placed.try_emplace(port.name());
            if (is_computed) {
                const auto given = destinations.find(port.name());
                place->second = given == destinations.end()
                                    ? arrays[port.name()].unused(port, scheduler)
                                    : DeviceArray{port.dimensions(), port.data_type(), given->second.buffer,
                                                  given->second.offset_in_bytes, queue};
                current.bind(port, place->second);
            }
            results.emplace_back(*place);
        }
        prepare(current);
        current.network.run();
        for (const auto &[input, output] : options.state) state[input] = placed.at(output);
        return results;
    }

    RunnerOptions options;
    CLTuner tuner;
    CLScheduler scheduler, courier;
    cl::CommandQueue queue = scheduler.queue();
    Build build;
    InputPatterns patterns;
    std::mutex mutex;
    RangedLayers layers;
    std::map<std::string, PortArrays> arrays;
    std::map<std::string, DeviceArray> state;
    std::list<Specialisation> networks;  ///< The one that was used last comes first
};

Runner::Runner(Build build, const CLScheduler &scheduler, const RunnerOptions &options)
    : _state(std::make_unique<State>(scheduler, options)) {
    require(options.ranges.empty() && options.state.empty() && !options.memory,
            "ranges, state and shared memory need a function that makes a Graph, and the patterns of its inputs");
    _state->build = std::move(build);
}

Runner::Runner(MakeGraph make_graph, InputPatterns patterns, const CLScheduler &scheduler, const RunnerOptions &options)
    : _state(std::make_unique<State>(scheduler, options)) {
    for (const auto &[input, output] : options.state)
        require(patterns.contains(input), "the state {} is no input with a known number of axes", input);
    _state->patterns = std::move(patterns);
    const BuildOptions shared{.memory = options.memory ? options.memory : std::make_shared<IMemoryManager>(),
                              .ranged_layers = options.ranges.empty() ? nullptr : &_state->layers};
    _state->build = [make_graph = std::move(make_graph), shared](const Operands &inputs) {
        std::optional<FoldingMemo::Scope> memo;
        if (shared.ranged_layers) memo.emplace(shared.ranged_layers->memo);
        return make_graph(inputs).build(shared);
    };
    if (shared.ranged_layers) _state->cover_ranges();
}

Runner::Runner(Runner &&) noexcept = default;
Runner &Runner::operator=(Runner &&) noexcept = default;
Runner::~Runner() = default;

Runner::Results Runner::prepare(const Operands &inputs) {
    State &s = *_state;
    const std::scoped_lock lock(s.mutex);
    const CLScheduler::Scope scope(s.scheduler);
    Specialisation &current = s.network_for(s.with_state(inputs));
    if (!current.is_prepared) {
        for (const auto *ports : {&current.network.inputs(), &current.network.outputs()})
            for (const TensorDescriptor &port : *ports)
                current.bind(port, s.arrays[port.name()].unused(port, s.scheduler));
        s.prepare(current);
    }
    Results results;
    for (const TensorDescriptor &port : current.network.outputs())
        results.emplace_back(port.name(), DeviceArray{port.dimensions(), port.data_type()});
    return results;
}

Runner::Results Runner::run(const Operands &inputs, const Destinations &destinations) {
    State &s = *_state;
    const std::scoped_lock lock(s.mutex);
    const CLScheduler::Scope scope(s.scheduler);
    const auto mark_uploads = [&] {
        for (auto &[name, arrays] : s.arrays) arrays.mark_read(s.scheduler);
    };
    try {
        Results results =
            s.options.state.empty() ? s.run(inputs, destinations) : s.run(s.with_state(inputs), destinations);
        mark_uploads();
        return results;
    } catch (...) {
        mark_uploads();
        throw;
    }
}

void Runner::reset_state() {
    const std::scoped_lock lock(_state->mutex);
    _state->state.clear();
}

std::string Runner::describe() const {
    const std::scoped_lock lock(_state->mutex);
    return _state->networks.empty() ? "" : _state->networks.front().network.describe();
}

}  // namespace arm_like::graph
