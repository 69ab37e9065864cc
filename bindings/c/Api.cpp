// arm_like/c_api.h, on Runner.
#include "arm_like/core/CL/CLDevice.h"
#include "arm_like/core/CL/CLProgramCache.h"
#include "arm_like/graph/OnnxModel.h"
#include "bindings/c/Calls.h"

using namespace arm_like;
using namespace arm_like::c;
using namespace arm_like::graph;

namespace {

std::filesystem::path from_utf8(const char *text) { return reinterpret_cast<const char8_t *>(text ? text : ""); }

void describe(arm_like_tensor &tensor, DataType type, const Shape &shape) {
    if (shape.size() > ARM_LIKE_MAX_RANK) throw Error(fmt::format("{} has {} axes", tensor.name, shape.size()));
    tensor.type = arm_like_type(type_to_onnx(type));
    tensor.rank = int(shape.size());
    std::ranges::copy(shape, tensor.shape);
}

RunnerOptions runner_options(const arm_like_options &options, const arm_like_device &device) {
    RunnerOptions chosen{
        .tuning_file = from_utf8(options.tuning_file), .tune = options.tune != 0, .memory = device.memory};
    for (const arm_like_range &range : given_list(options.ranges, options.range_count, "ranges"))
        chosen.ranges[given(range.name, "a range's name")] = {range.least, range.most, range.step ? range.step : 1};
    for (const arm_like_state &state : given_list(options.states, options.state_count, "states"))
        chosen.state[given(state.input, "a state's input")] = given(state.output, "a state's output");
    return chosen;
}

}  // namespace

/// What a model declares, and the list that C sees.
struct Declared {
    explicit Declared(std::vector<OnnxPort> declared) : ports(std::move(declared)) {
        for (const OnnxPort &port : ports) {
            describe(list.emplace_back(arm_like_tensor{port.name.c_str()}), port.type, port.shape.value_or(Shape{}));
            if (!port.shape) list.back().rank = -1;
        }
    }

    void report(const arm_like_tensor **first, size_t *count) const {
        *given(first, "the place for the list") = list.data();
        *given(count, "count") = list.size();
    }

    std::vector<OnnxPort> ports;
    std::vector<arm_like_tensor> list;
};

struct arm_like_model {
    arm_like_model(const OnnxModel &model, arm_like_device &device, const arm_like_options &options)
        : queue(device.scheduler.queue()),
          inputs(model.inputs()),
          outputs(model.outputs()),
          runner(model.runner(device.scheduler, OnnxOptions::computing_in(options.type ? options.type : ""),
                              runner_options(options, device))) {}

    DeviceArray in_buffer(const arm_like_tensor &tensor, Shape shape = {}, DataType type = DataType::UNKNOWN) const {
        if (tensor.data) throw Error("it has both data and a buffer");
        return {std::move(shape), type, tensor.buffer ? std::make_shared<cl::Buffer>(tensor.buffer, true) : nullptr,
                tensor.offset, queue};
    }

    Operand operand(const arm_like_tensor &tensor) const try {
        const DeviceArray like{shape_of_tensor(tensor), type_from_onnx(tensor.type)};
        const size_t bytes = like.bytes();
        if (tensor.buffer || !tensor.data) return in_buffer(tensor, like.shape, like.type);
        if (tensor.bytes < bytes) throw Error(fmt::format("it has {} bytes, but needs {}", tensor.bytes, bytes));
        return Array::over(like.shape, like.type, {std::shared_ptr<void>(), tensor.data}, bytes);
    } catch (const Error &error) {
        throw Error(fmt::format("input {}: {}", tensor.name, error.what()));
    }

    Operands operands(const arm_like_tensor *first, size_t count) const {
        Operands all;
        for (const arm_like_tensor &tensor : given_list(first, count, "inputs")) {
            const char *name = given(tensor.name, "an input's name");
            if (!all.emplace(name, operand(tensor)).second) throw Error(fmt::format("input {} is given twice", name));
        }
        return all;
    }

    cl::CommandQueue queue;
    Declared inputs, outputs;
    Runner runner;
};

namespace {

/// Finds the result that `output` names, and describes it there.
const DeviceArray &result_for(arm_like_tensor &output, const Runner::Results &results) {
    const auto found =
        std::ranges::find(results, given(output.name, "an output's name"), &Runner::Results::value_type::first);
    if (found == results.end()) throw Error(fmt::format("there is no output {}", output.name));
    describe(output, found->second.type, found->second.shape);
    return found->second;
}

template <typename Read>
arm_like_status load(const Read &read, arm_like_device *device, const arm_like_options *options,
                     arm_like_model **model) {
    return guarded([&] {
        *given(model, "model") = nullptr;
        given(device, "device");
        *model = new arm_like_model(read(), *device, options ? *options : arm_like_options{});
    });
}

template <typename Initialise>
arm_like_status open(arm_like_device **device, const Initialise &initialise) {
    return guarded([&] {
        *given(device, "device") = nullptr;
        auto opened = std::make_unique<arm_like_device>();
        initialise(opened->scheduler);
        *device = opened.release();
    });
}

}  // namespace

const char *arm_like_version() { return ARM_LIKE_VERSION; }

const char *arm_like_error_message() { return last_failure.c_str(); }

arm_like_status arm_like_set_cache_folder(const char *folder) {
    return guarded([&] { set_program_cache({.folder = from_utf8(given(folder, "folder"))}); });
}

arm_like_status arm_like_device_count(size_t *count) {
    return guarded([&] { *given(count, "count") = list_devices().size(); });
}

arm_like_status arm_like_device_name(size_t index, const char **name) {
    return guarded([&] {
        thread_local std::string text;
        const std::vector<cl::Device> devices = list_devices();
        if (index >= devices.size()) throw Error(fmt::format("there is no device {} among {}", index, devices.size()));
        text = devices[index].getInfo<CL_DEVICE_NAME>();
        *given(name, "name") = text.c_str();
    });
}

arm_like_status arm_like_device_open(const char *index_or_name, arm_like_device **device) {
    return open(device, [&](CLScheduler &scheduler) {
        scheduler.init(shared_scheduler(index_or_name ? index_or_name : "").compile_context());
    });
}

arm_like_status arm_like_device_from_queue(cl_command_queue queue, arm_like_device **device) {
    return open(device, [&](CLScheduler &scheduler) {
        const cl::CommandQueue shared(given(queue, "queue"), true);
        scheduler.init(shared.getInfo<CL_QUEUE_CONTEXT>(), shared, shared.getInfo<CL_QUEUE_DEVICE>());
    });
}

arm_like_status arm_like_device_queue(arm_like_device *device, cl_command_queue *queue) {
    return guarded([&] { *given(queue, "queue") = given(device, "device")->scheduler.queue()(); });
}

arm_like_status arm_like_device_wait(arm_like_device *device) {
    return guarded([&] { given(device, "device")->scheduler.sync(); });
}

void arm_like_device_release(arm_like_device *device) { delete device; }

arm_like_status arm_like_model_from_file(arm_like_device *device, const char *path, const arm_like_options *options,
                                         arm_like_model **model) {
    return load([&] { return OnnxModel(from_utf8(given(path, "path"))); }, device, options, model);
}

arm_like_status arm_like_model_from_memory(arm_like_device *device, const void *contents, size_t bytes,
                                           const arm_like_options *options, arm_like_model **model) {
    const auto *first = static_cast<const std::byte *>(contents);
    return load([&] { return OnnxModel::from_copy(given_list(first, bytes, "contents")); }, device, options, model);
}

arm_like_status arm_like_model_inputs(const arm_like_model *model, const arm_like_tensor **inputs, size_t *count) {
    return guarded([&] { given(model, "model")->inputs.report(inputs, count); });
}

arm_like_status arm_like_model_outputs(const arm_like_model *model, const arm_like_tensor **outputs, size_t *count) {
    return guarded([&] { given(model, "model")->outputs.report(outputs, count); });
}

arm_like_status arm_like_model_prepare(arm_like_model *model, const arm_like_tensor *inputs, size_t input_count,
                                       arm_like_tensor *outputs, size_t output_count) {
    return guarded([&] {
        const Operands operands = given(model, "model")->operands(inputs, input_count);
        const Runner::Results results = model->runner.prepare(operands);
        for (arm_like_tensor &output : given_list(outputs, output_count, "outputs"))
            output.bytes = result_for(output, results).bytes();
    });
}

arm_like_status arm_like_model_run(arm_like_model *model, const arm_like_tensor *inputs, size_t input_count,
                                   arm_like_tensor *outputs, size_t output_count) {
    return guarded([&] {
        const Operands operands = given(model, "model")->operands(inputs, input_count);
        const std::span wanted = given_list(outputs, output_count, "outputs");
        Runner::Destinations destinations;
        for (const arm_like_tensor &output : wanted)
            if (output.buffer) destinations[given(output.name, "an output's name")] = model->in_buffer(output);

        const Runner::Results results = model->runner.run(operands, destinations);
        for (arm_like_tensor &output : wanted) {
            const DeviceArray &result = result_for(output, results);
            if (output.buffer) continue;
            if (const size_t room = output.data ? output.bytes : 0; room < result.bytes())
                throw Error(fmt::format("output {} needs {} bytes, but has {}", output.name, result.bytes(), room));
            result.read(output.data);
        }
    });
}

arm_like_status arm_like_model_reset_state(arm_like_model *model) {
    return guarded([&] { given(model, "model")->runner.reset_state(); });
}

void arm_like_model_release(arm_like_model *model) { delete model; }
