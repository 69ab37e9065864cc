#include "utils/tool/PoolProblem.h"

#include "reference/Pooling.h"
#include "utils/tool/Flags.h"
#include "utils/tool/Outputs.h"
#include "utils/tool/Tensors.h"

namespace arm_like::tool {
namespace {

reference::Pooling pooling_reference(const VolumeShape &shape, const Pooling3dLayerInfo &info) {
    const Padding3D &pad = info.padding;
    return {.input = shape.for_reference(),
            .mode = static_cast<reference::Pooling::Mode>(info.pool_type),
            .kernel = dhw(info.pool_size),
            .stride = dhw(info.stride),
            .dilation = dhw(info.dilation),
            .pad = dhw({pad.left, pad.top, pad.front}),
            .pad_end = dhw({pad.right, pad.bottom, pad.back}),
            .ceil = info.round_type == DimensionRoundingType::CEIL,
            .exclude_padding = info.exclude_padding,
            .adaptive = info.adaptive_size ? std::optional(dhw(*info.adaptive_size)) : std::nullopt};
}

/// A configured pooling with its tensors.
struct PoolLayer {
    PoolLayer(const TensorInfo &input, const Pooling3dLayerInfo &info) {
        src.allocator()->init(input);
        function.configure(&src, &dst, info);
        src.allocator()->allocate();
        dst.allocator()->allocate();
    }

    CLTensor src, dst;
    CLPooling3dLayer function;
};

class PoolWorkload : public Workload {
public:
    PoolWorkload(const VolumeShape &shape, const Pooling3dLayerInfo &info, const Settings &settings)
        : _layer(settings.is_int8() ? as_int8(shape.info(DataType::S8), input_bytes) : shape.info(settings.data_type()),
                 info),
          _expected(pooling_reference(shape, info)),
          _is_int8(settings.is_int8()) {
        if (_is_int8) {
            _expected.src = input_bytes.bytes(reference::Random(1), _expected.input.count());
            write_tensor(_layer.src, _expected.src);
            for (float &value : _expected.src) value = (value - input_bytes.zero) * input_bytes.scale;
            return;
        }
        const DataType type = settings.data_type();
        _tolerance = tolerance_for(type);
        _expected.src = random_for(type, 1).values(_expected.input.count(), type != DataType::F32);
        write_tensor(_layer.src, _expected.src);
    }

    CLFunction &function() override { return _layer.function; }
    Accuracy check() override {
        const auto expected = [&](size_t index) {
            const double real = _expected.at(index).value;
            return _is_int8 ? input_bytes.steps(real) : real;
        };
        return {_check.error(_layer.function, _layer.dst, _expected.terms(), expected), _tolerance};
    }
    double flops() const override { return double(_expected.output().count()) * _expected.terms(); }
    double bytes() const override { return _layer.src.info()->total_size() + _layer.dst.info()->total_size(); }

private:
    PoolLayer _layer;
    reference::Pooling _expected;
    bool _is_int8;
    double _tolerance = reference::step_tolerance;
    SampledCheck _check;
};

class PoolFlags : public Problem {
public:
    void add_options(CLI::App &app) override {
        using enum PoolingType;
        add_choice(app, "--mode", _mode, {{"max", MAX}, {"avg", AVG}, {"l2", L2_NORM}, {"rms", L2}},
                   "l2 is the root of the sum of squares, rms that of their mean. Default: max");
        CLI::Option *kernel = _kernel.add_flag(app, "--kernel", "The window's size");
        _window.add_flags(app);
        CLI::Option *ceil = app.add_flag("--ceil", _ceil, "Keep a last window that overhangs the padded input");
        app.add_flag("--exclude-padding", _exclude_padding, "Leave the padding out of a mean's divisor");
        _output.add_flag(app, "--output-size", "Adaptive pooling to this size, instead of --kernel; 1 is global")
            ->excludes(kernel, ceil, "--stride");
    }

    void add_shapes(CLI::App &app) override { _volume.add_flags(app); }

    void add_files(CLI::App &app) override {
        app.add_option("--src", _src, "The input, as .npy")->required();
        app.add_option("--dst", _dst, "Where to write the output")->required();
        add_layout(app, _channels_last)->required();
    }

    std::unique_ptr<Workload> random_workload(const Settings &settings) const override {
        const VolumeShape shape = _volume.shape();
        return std::make_unique<PoolWorkload>(shape, info(shape.rank), settings);
    }

    void run_on_files(const Settings &settings) const override {
        require_safe_outputs({_dst}, {_src}, settings);
        const NpyArray input = read_npy(_src);
        const VolumeShape shape = VolumeShape::of(input, _channels_last, "--src");
        const DataType type = settings.data_type(input.type);
        PoolLayer layer(shape.info(type), info(shape.rank));
        if (settings.verbose) std::fputs(layer.function.describe().c_str(), stderr);
        write_tensor(layer.src, input.values);
        layer.function.run();
        write_npy(_dst, {shape.resized_to(*layer.dst.info()).array_shape(), type, read_tensor(layer.dst)});
    }

private:
    Pooling3dLayerInfo info(size_t rank) const {
        if (_kernel.values.empty() && _output.values.empty()) throw Error("pool needs --kernel or --output-size");
        Pooling3dLayerInfo result(_mode, _kernel.for_rank(rank, 1), _window.stride.for_rank(rank, 1),
                                  _window.padding(rank), _exclude_padding);
        result.dilation = _window.dilation.for_rank(rank, 1);
        if (_ceil) result.round_type = DimensionRoundingType::CEIL;
        if (!_output.values.empty()) result.adaptive_size = _output.for_rank(rank, 1);
        return result;
    }

    PoolingType _mode = PoolingType::MAX;
    VolumeFlags _volume;
    Sizes _kernel, _output;
    WindowFlags _window;
    bool _channels_last = true, _ceil = false, _exclude_padding = false;
    std::string _src, _dst;
};

}  // namespace

std::shared_ptr<Problem> make_pool_problem() { return std::make_shared<PoolFlags>(); }

}  // namespace arm_like::tool
