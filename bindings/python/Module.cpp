// The module arm_like._native, and its two ways to a Runner: an ONNX model, and a function that fills a graph.
#include <fmt/format.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>

#include "arm_like/graph/OnnxModel.h"
#include "bindings/python/Graph.h"

namespace arm_like::python {
namespace {

using graph::Operands;
using graph::Runner;
using TuningFile = std::optional<std::filesystem::path>;
using Ranges = std::map<std::string, std::vector<int64_t>>;
using States = std::map<std::string, std::string>;

graph::RunnerOptions model_options(const TuningFile &tuning_file, bool tune, const Ranges &ranges,
                                   const States &state) {
    // The models of a device run in one queue, so they can share their intermediate memory.
    static const auto memory = std::make_shared<IMemoryManager>();
    graph::RunnerOptions options{
        .tuning_file = tuning_file.value_or(""), .tune = tune, .state = state, .memory = memory};
    for (const auto &[name, numbers] : ranges) {
        if (numbers.size() != 2 && numbers.size() != 3)
            throw Error(fmt::format("the range of {} must be (least, most) or (least, most, step)", name));
        options.ranges[name] = {numbers[0], numbers[1], numbers.size() > 2 ? numbers[2] : 1};
    }
    return options;
}

/// Whatever may wait does so without the interpreter's lock.
class UnlockedRunner {
public:
    UnlockedRunner(const DeviceName &name, const std::function<Runner(const CLScheduler &)> &make) : _device(name) {
        const nb::gil_scoped_release unlocked;
        _runner.emplace(make(*_device.scheduler));
    }
    UnlockedRunner(const UnlockedRunner &) = delete;
    UnlockedRunner &operator=(const UnlockedRunner &) = delete;
    ~UnlockedRunner() {
        const nb::gil_scoped_release unlocked;
        _runner.reset();
    }

    /// Calls `take` with the name of each output, and its array or Tensor.
    template <typename Take>
    void run(const Operands &inputs, bool on_device, const Take &take) {
        Runner::Results results;
        std::vector<graph::Array> copies;
        {
            const nb::gil_scoped_release unlocked;
            results = _runner->run(inputs);
            if (!on_device)
                for (const auto &result : results) copies.push_back(result.second.read());
        }
        for (size_t i = 0; i < results.size(); ++i)
            take(results[i].first, on_device ? nb::cast(Tensor{std::move(results[i].second), _device.index})
                                             : as_numpy(copies[i]).cast());
    }

    void reset_state() {
        const nb::gil_scoped_release unlocked;
        _runner->reset_state();
    }

    std::string describe() const {
        const nb::gil_scoped_release unlocked;
        return _runner->describe();
    }

private:
    Device _device;
    std::optional<Runner> _runner;
};

struct Model {
    using Source = std::variant<nb::bytes, std::filesystem::path>;

    Model(const Source &source, const DeviceName &device, const std::optional<std::string> &type,
          const TuningFile &tuning_file, bool tune, const Ranges &ranges, const States &state,
          const std::vector<std::string> &extra_outputs)
        : model(read(source).with_outputs(extra_outputs)), runner(device, [&](const CLScheduler &scheduler) {
              return model.runner(scheduler, graph::OnnxOptions::computing_in(type.value_or("")),
                                  model_options(tuning_file, tune, ranges, state));
          }) {}

    static graph::OnnxModel read(const Source &source) {
        const auto *bytes = std::get_if<nb::bytes>(&source);
        if (!bytes) return graph::OnnxModel(std::get<std::filesystem::path>(source));
        return graph::OnnxModel::from_copy({static_cast<const std::byte *>(bytes->data()), bytes->size()});
    }

    nb::typed<nb::dict, nb::str, nb::any> run(const nb::typed<nb::dict, nb::str, nb::any> &inputs, bool on_device) {
        Operands operands;
        for (const auto [key, array] : inputs) {
            const std::string name = nb::str(key).c_str();
            operands.emplace(name, as_operand(array, "input " + name));
        }
        nb::dict outputs;
        runner.run(operands, on_device, [&](const std::string &name, nb::handle y) { outputs[name.c_str()] = y; });
        return outputs;
    }

    graph::OnnxModel model;
    UnlockedRunner runner;
};

struct Function {
    Function(nb::handle object, const DeviceName &device, const TuningFile &tuning_file, bool tune)
        : self(object), runner(device, [&](const CLScheduler &scheduler) {
              return Runner([this](const Operands &inputs) { return build(inputs); }, scheduler,
                            {tuning_file.value_or(""), tune});
          }) {}

    /// The names are the positions of the arguments and the results. A single result has none.
    graph::Network build(const Operands &inputs) const {
        const GraphHandle handle;
        {
            const nb::gil_scoped_acquire locked;
            nb::list arguments;
            for (size_t i = 0; i < inputs.size(); ++i) {
                const std::string name = std::to_string(i);
                const graph::Operand &input = inputs.at(name);
                const DataType type = type_of(input) == DataType::F64 ? DataType::F32 : type_of(input);
                arguments.append(handle.give(handle.graph->input(name, shape_of(input), type)));
            }
            const nb::object results = self.attr("__wrapped__")(nb::cast(handle, nb::rv_policy::copy), *arguments);
            const auto output = [&](nb::handle result, const std::string &name) {
                if (!nb::isinstance<GraphValue>(result))
                    throw nb::type_error("the function must return a Value, or a tuple of Values");
                handle.graph->output(handle.take(result), name);
            };
            if (!nb::isinstance<nb::tuple>(results)) output(results, "result");
            for (size_t i = 0; nb::isinstance<nb::tuple>(results) && i < nb::len(results); ++i)
                output(results[i], fmt::format("result {}", i));
        }
        return handle.graph->build();
    }

    nb::any call(const nb::args &arguments, std::optional<bool> on_device) {
        Operands operands;
        bool has_tensor = false;
        for (const nb::handle argument : arguments) {
            const std::string name = std::to_string(operands.size());
            has_tensor |= nb::isinstance<Tensor>(argument);
            operands.emplace(name, as_operand(argument, "input " + name));
        }
        nb::list several;
        nb::object single;
        runner.run(operands, on_device.value_or(has_tensor), [&](const std::string &name, nb::object result) {
            if (name == "result")
                single = std::move(result);
            else
                several.append(result);
        });
        return nb::borrow<nb::any>(single.is_valid() ? single : nb::tuple(several));
    }

    /// Its attributes hold the Python function, where the garbage collector can see it.
    nb::handle self;
    UnlockedRunner runner;
};

void bind_model(nb::module_ &module) {
    using graph::OnnxPort;
    using Axes = std::vector<std::optional<std::variant<int64_t, std::string>>>;
    nb::class_<OnnxPort>(module, "Port", "An input or an output, as a model declares it.")
        .def_ro("name", &OnnxPort::name)
        .def_prop_ro("dtype", [](const OnnxPort &port) { return name_of(port.type); })
        .def_prop_ro(
            "shape",
            [](const OnnxPort &port) -> std::optional<Axes> {
                if (!port.shape) return {};
                Axes axes(port.shape->begin(), port.shape->end());
                for (size_t i = 0; i < axes.size(); ++i) {
                    if ((*port.shape)[i] < 0) axes[i].reset();
                    if (!port.symbols[i].empty()) axes[i] = port.symbols[i];
                }
                return axes;
            },
            "An open size is its name, or None.")
        .def("__repr__", [](const OnnxPort &port) { return fmt::format("<Port {}: {}>", port.name, port.describe()); });

    nb::class_<Model>(
        module, "Model",
        "An ONNX model on a device. It is compiled for each new set of input shapes, or at once for `ranges` of them.")
        .def(nb::init<const Model::Source &, const DeviceName &, const std::optional<std::string> &, const TuningFile &,
                      bool, const Ranges &, const States &, const std::vector<std::string> &>(),
             "model"_a, nb::kw_only(), "device"_a = nb::none(), "type"_a = nb::none(), "tuning_file"_a = nb::none(),
             "tune"_a = false, "ranges"_a = Ranges(), "state"_a = States(),
             "extra_outputs"_a = std::vector<std::string>(),
             "`model` is a path or a file's contents. `type` is f32, tf32, f16 or bf16. `ranges` has (least, most[, "
             "step]) for each symbolic dimension. `state` names, for an input, the output that feeds it in the next "
             "run. `extra_outputs` are tensors within the model.")
        .def_prop_ro("inputs", [](const Model &self) { return self.model.inputs(); })
        .def_prop_ro("outputs", [](const Model &self) { return self.model.outputs(); })
        .def("run", &Model::run, "inputs"_a, nb::kw_only(), "on_device"_a = false,
             "The outputs by name, as NumPy arrays. With `on_device` they are Tensors, and it does not wait.")
        .def(
            "reset_state", [](Model &self) { self.runner.reset_state(); }, "Makes the inputs of `state` zeros again.")
        .def("describe", [](const Model &self) { return self.runner.describe(); }, "The layers of the last run.");
}

void bind_function(nb::module_ &module) {
    nb::class_<Function>(module, "Function", nb::dynamic_attr(),
                         "Compiles build(graph, *values), which returns a Value or a tuple of them. It is called once "
                         "for each new set of shapes and types.")
        .def(
            "__init__",
            [](nb::pointer_and_handle<Function> self, const nb::callable &build, const DeviceName &device,
               const TuningFile &tuning_file, bool tune) {
                self.h.attr("__wrapped__") = build;
                new (self.p) Function(self.h, device, tuning_file, tune);
            },
            "build"_a, nb::kw_only(), "device"_a = nb::none(), "tuning_file"_a = nb::none(), "tune"_a = false)
        .def("__call__", &Function::call, "arrays"_a, "on_device"_a = nb::none(),
             "Unless `on_device` says otherwise, the results are Tensors if an argument is one.")
        .def("describe", [](const Function &self) { return self.runner.describe(); }, "The layers of the last call.");
}

/// A message may quote a damaged file, which need not be UTF-8.
void raise_error(const std::exception_ptr &thrown, void *type) try {
    std::rethrow_exception(thrown);
} catch (const Error &error) {
    const nb::object text = nb::bytes(error.what()).attr("decode")("utf-8", "backslashreplace");
    PyErr_SetObject(static_cast<PyObject *>(type), text.ptr());
}

}  // namespace
}  // namespace arm_like::python

NB_MODULE(_native, module) {
    using namespace arm_like::python;
    module.attr("version") = ARM_LIKE_VERSION;
    const nb::exception<arm_like::Error> error(module, "Error", PyExc_RuntimeError);
    nb::register_exception_translator(raise_error, error.ptr());
    bind_tensor(module);
    bind_frames(module);
    bind_graph(module);
    bind_model(module);
    bind_function(module);
}
