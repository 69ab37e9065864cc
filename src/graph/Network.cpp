#include "arm_like/graph/Network.h"

#include "src/core/CL/Replay.h"
#include "src/core/Overlap.h"
#include "src/core/Require.h"
#include "src/graph/Arenas.h"
#include "src/graph/MemoryPlan.h"
#include "src/graph/RangedLayers.h"
#include "src/graph/Trace.h"

namespace arm_like::graph {
namespace {

/// The storages that a node reads or writes.
std::vector<int> storages_of(const Node &node, const Placement &placement) {
    std::vector<int> found;
    for (const auto *values : {&node.inputs, &node.outputs})
        for (const Value value : *values)
            if (value && placement.places[value.index].storage >= 0)
                found.push_back(placement.places[value.index].storage);
    return found;
}

/// When each storage is in use. Those of inputs and outputs take no bytes.
std::vector<Tenancy> tenancies_of(const Program &program, const Placement &placement) {
    std::vector<Tenancy> tenancies(placement.storages.size());
    for (size_t step = 0; step < program.nodes.size(); ++step)
        for (const int i : storages_of(program.nodes[step], placement))
            if (const Storage &storage = placement.storages[i]; !storage.port)
                tenancies[i] = {storage.bytes, tenancies[i].bytes > 0 ? tenancies[i].first : step, step};
    return tenancies;
}

TensorInfo bytes_info(size_t bytes) { return TensorInfo::vector(bytes, DataType::U8); }

}  // namespace

struct Network::State {
    /// An input or an output.
    struct Port {
        TensorDescriptor descriptor;
        int storage;  ///< Negative for a tensor without elements
        bool is_input;
        CLTensor buffer;
        std::optional<CLSubTensor> tensor;
    };

    State(Program given, const BuildOptions &options)
        : keeps_weights(options.keep_weights),
          workspace(options.memory ? options.memory : std::make_shared<IMemoryManager>()),
          program(std::move(given)),
          placement(place_tensors(program)),
          plan(plan_memory(tenancies_of(program, placement), scheduler.facts().max_allocation)),
          homes(placement.storages.size()),
          arenas(workspace->pool(scheduler.queue()), plan.buffers) {
        for (int i = 0; i < std::ssize(homes); ++i) {
            if (const Value value = placement.storages[i].port) {
                const TensorDescriptor &descriptor = *program[value].port;
                const bool is_input = std::ranges::count(program.inputs, descriptor.id(), &TensorDescriptor::id) > 0;
                move_port(ports.emplace_back(Port{descriptor, i, is_input}), 0);
            } else if (!plan.buffers.empty()) {
                homes[i] = {&arenas[plan.addresses[i].buffer], plan.addresses[i].offset};
            }
        }
        for (const auto *descriptors : {&program.inputs, &program.outputs})
            for (const TensorDescriptor &descriptor : *descriptors)
                if (descriptor.packed_element_count() == 0)
                    ports.emplace_back(Port{descriptor, -1, descriptors == &program.inputs})
                        .buffer.allocator()
                        ->init(descriptor.info());
        if (const auto turn = arenas.borrow(scheduler); options.ranged_layers)
            ranged = options.ranged_layers->lower(program.nodes, [&](const Node &node) { return lower_one(node); });
        else
            std::ranges::move(lower(program.nodes, program, placement, homes, workspace), std::back_inserter(steps));
        for (const RangedLayer::Lowered &lowered : ranged) steps.push_back(lowered.step);
        // A megakernel is built for one size, and a range promises that a new size builds nothing.
        if (ranged.empty()) replay.allow_linking(scheduler.compile_context());
        release_host_constants();
    }

    std::unique_ptr<Step> lower_one(const Node &node) const {
        return std::move(lower({&node, 1}, program, placement, homes, workspace).front());
    }

    void prepare_step(size_t i) {
        if (!ranged.empty()) ranged[i].layer->prepare(ranged[i]);
        steps[i]->function().prepare();
        if (!keeps_weights) steps[i]->free_packed();
    }

    /// The steps have them now. bind() lowers a node again only if it touches a port that can change its alignment.
    void release_host_constants() {
        const auto may_realign = [&](int storage) {
            const Value port = placement.storages[storage].port;
            return port && program[port].port->alignment() < 16;
        };
        std::vector<bool> needed(program.tensors.size());
        for (const Node &node : program.nodes)
            if (std::ranges::any_of(storages_of(node, placement), may_realign))
                for (const Value input : node.inputs)
                    if (input) needed[input.index] = true;
        for (size_t i = 0; i < needed.size(); ++i)
            if (!needed[i]) program.tensors[i].constant = nullptr;
    }

    Port &find(const Key &key) {
        const auto *name = std::get_if<std::string>(&key);
        std::vector<std::string> names;
        for (Port &port : ports) {
            if (name ? port.descriptor.name() == *name : port.descriptor.id() == std::get<int64_t>(key)) return port;
            names.push_back(port.descriptor.name());
        }
        throw Error(fmt::format("there is no input or output {}; there are {}",
                                name ? *name : fmt::format("with id {}", std::get<int64_t>(key)),
                                fmt::join(names, ", ")));
    }

    /// Describes a port at this offset of a buffer that it has yet to get.
    void move_port(Port &port, size_t offset) {
        TensorInfo info = port.descriptor.info();
        info.init(info.tensor_shape(), 1, info.data_type(), info.strides_in_bytes(), offset,
                  offset + info.total_size());
        port.buffer.allocator()->free();
        port.buffer.allocator()->init(bytes_info(info.total_size()));
        port.tensor.emplace(&port.buffer, info);
        homes[port.storage] = {&port.buffer, offset};
    }

    struct Located : MemoryRange {
        const Port &port;
    };

    /// Ranges may interleave, as two halves of an image's channels do, unless one of them is packed.
    static void require_apart(const Located &a, const Located &b) {
        if (!a.intersects(b)) return;
        const TensorInfo &a_info = a.port.descriptor.info(), &b_info = b.port.descriptor.info();
        require(a_info.has_padding() && b_info.has_padding() && !overlap(a_info, b_info, b.begin - a.begin),
                "output {} shares memory with {}", a.port.descriptor.name(), b.port.descriptor.name());
    }

    void check_ports() {
        std::vector<Located> all;
        for (Port &port : ports) {
            if (port.storage < 0) continue;
            require(port.buffer.cl_buffer()() || !port.is_input, "input {} has no data: call {}",
                    port.descriptor.name(),
                    port.descriptor.is_by_value() ? "set_value()" : "bind(), or write to tensor()");
            port.buffer.allocator()->allocate();
            all.push_back({MemoryRange(port.buffer.cl_buffer(), *port.tensor->info()), port});
        }
        for (const Located &output : all)
            for (const Located &other : all)
                if (!output.port.is_input && &other != &output) require_apart(output, other);
    }

    CLScheduler &scheduler = CLScheduler::get();
    bool keeps_weights;
    std::shared_ptr<IMemoryManager> workspace;
    Program program;
    Placement placement;
    MemoryPlan plan;
    std::vector<Home> homes;
    Arenas arenas;
    std::deque<Port> ports;
    std::vector<std::shared_ptr<Step>> steps;
    std::vector<RangedLayer::Lowered> ranged;  ///< For each step, or empty
    Replay replay{scheduler.queue()};
    bool prepared = false;
};

Network::Network(Program program, const BuildOptions &options)
    : _state(std::make_unique<State>(std::move(program), options)) {}
Network::Network(Network &&) noexcept = default;
Network &Network::operator=(Network &&) noexcept = default;
Network::~Network() = default;

const std::vector<TensorDescriptor> &Network::inputs() const { return _state->program.inputs; }
const std::vector<TensorDescriptor> &Network::outputs() const { return _state->program.outputs; }

void Network::bind(const Key &key, const cl::Buffer &buffer, size_t offset_in_bytes) {
    State &s = *_state;
    State::Port &port = s.find(key);
    const TensorDescriptor &descriptor = port.descriptor;
    require(!descriptor.is_by_value(), "{} is passed by value: call set_value()", descriptor.name());
    if (port.storage < 0) return;
    require(buffer() != nullptr, "the buffer for {} is null", descriptor.name());
    require(offset_in_bytes % descriptor.alignment() == 0, "the offset of {} is {}, but its alignment is {}",
            descriptor.name(), offset_in_bytes, descriptor.alignment());
    const size_t bytes = buffer.getInfo<CL_MEM_SIZE>(), needed = descriptor.info().total_size();
    require(offset_in_bytes <= bytes && needed <= bytes - offset_in_bytes,
            "{} needs {} bytes from offset {} on, but the buffer has {}", descriptor.name(), needed, offset_in_bytes,
            bytes);

    const CLScheduler::Scope scope(s.scheduler);
    const cl::Buffer kept = buffer;  // NOLINT(performance-unnecessary-copy-initialization): it may be the port's own
    s.prepared = false;
    if (const auto shift = int64_t(offset_in_bytes - s.homes[port.storage].offset_in_bytes); shift != 0) {
        s.move_port(port, offset_in_bytes);
        for (size_t i = 0; i < s.steps.size(); ++i) {
            const Node &node = s.program.nodes[i];
            if (shift % 16 == 0)
                s.steps[i]->shift_views(port.buffer, shift);
            else if (std::ranges::count(storages_of(node, s.placement), port.storage) > 0)
                s.steps[i] = s.lower_one(node);
        }
    }
    port.buffer.allocator()->import_memory(kept).throw_if_error();
}

ICLTensor &Network::tensor(const Key &key) {
    State::Port &port = _state->find(key);
    require(!port.descriptor.is_by_value(), "{} is passed by value: call set_value()", port.descriptor.name());
    if (port.storage < 0) return port.buffer;
    const CLScheduler::Scope scope(_state->scheduler);
    port.buffer.allocator()->allocate();
    return *port.tensor;
}

void Network::set_value(const Key &key, float value) {
    State::Port &port = _state->find(key);
    require(port.descriptor.is_by_value(), "{} is not passed by value", port.descriptor.name());
    const CLScheduler::Scope scope(_state->scheduler);
    port.buffer.allocator()->allocate();
    check_cl(_state->scheduler.queue().enqueueFillBuffer(port.buffer.cl_buffer(), value, 0, sizeof value),
             "setting a value");
    _state->homes[port.storage].value = value;
}

void Network::prepare() {
    if (_state->prepared) return;
    const CLScheduler::Scope scope(_state->scheduler);
    _state->check_ports();
    const auto turn = _state->arenas.borrow(_state->scheduler);
    for (size_t i = 0; i < _state->steps.size(); ++i) _state->prepare_step(i);
    _state->prepared = true;
}

bool Network::extends_range() const {
    return std::ranges::any_of(_state->ranged, [](const auto &step) { return step.outcome.extends_range(); });
}

void Network::prepare_for_range() {
    const auto turn = _state->arenas.borrow(_state->scheduler);
    for (size_t i = 0; i < _state->ranged.size(); ++i)
        if (_state->ranged[i].outcome.extends_range()) _state->prepare_step(i);
}

void Network::run() {
    prepare();
    const auto turn = _state->arenas.borrow(_state->scheduler);
    _state->replay.run(_state->scheduler.queue(), [&] {
        for (const auto &step : _state->steps) {
            step->update_scales();
            step->function().run();
        }
    });
}

std::vector<Network::Span> Network::trace() { return trace_layers(*this, _state->scheduler); }

std::string Network::results_of(size_t layer) const {
    std::vector<std::string> results;
    for (const Value value : _state->program.nodes.at(layer).outputs) {
        const Tensor &tensor = _state->program[value];
        results.push_back(fmt::format("{} {}", string_from_data_type(tensor.type), fmt::join(tensor.shape, "x")));
    }
    return fmt::to_string(fmt::join(results, ", "));
}

std::vector<Network::Layer> Network::layers() const {
    std::vector<Layer> list(_state->steps.size());
    for (size_t i = 0; i < list.size(); ++i) {
        const std::string &name = _state->program.nodes[i].name;
        list[i] = {name.empty() ? fmt::format("layer {}", i) : name, &_state->steps[i]->function()};
    }
    return list;
}

Network::Memory Network::memory() const {
    Memory memory{_state->plan.bytes(), _state->plan.peak_live, 0, 0};
    for (const auto &step : _state->steps) {
        for (const ConstantTensor &constant : step->constants) memory.constants += constant.bytes();
        memory.workspace += step->function().workspace_bytes();
    }
    return memory;
}

std::string Network::describe() const {
    std::string text;
    for (const State::Port &port : _state->ports)
        text += fmt::format("{} {}\n", port.is_input ? "input" : "output", port.descriptor.describe());
    for (size_t i = 0; const Layer &layer : layers()) {
        text += fmt::format("{}: {}", layer.name, layer.function->describe());
        if (_state->ranged.empty()) continue;
        const auto [is_new, is_fixed] = _state->ranged[i++].outcome;
        text += is_fixed ? "  sizes: built for this size alone\n"
                : is_new ? "  sizes: read at run time, but built at this size\n"
                         : "  sizes: read at run time\n";
    }
    const Memory bytes = memory();
    return text +
           fmt::format("{} layers; bytes: {} for virtual tensors ({} live at most), {} of constants, {} of workspace\n",
                       _state->steps.size(), bytes.planned, bytes.peak_live, bytes.constants, bytes.workspace);
}

}  // namespace arm_like::graph
