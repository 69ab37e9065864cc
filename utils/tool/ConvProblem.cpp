#include "utils/tool/ConvProblem.h"

#include <fmt/format.h>

#include "reference/QuantizedConvolution.h"
#include "utils/tool/Flags.h"
#include "utils/tool/Outputs.h"
#include "utils/tool/Tensors.h"

namespace arm_like::tool {
namespace {

enum class ConvMethodFlag { AUTO, DIRECT, INDIRECT, IM2COL, WINOGRAD };

template <typename Layer>
std::unique_ptr<CLFunction> configured(ICLTensor &src, ICLTensor &weights, ICLTensor *bias, ICLTensor &dst,
                                       const Conv3dInfo &info) {
    auto layer = std::make_unique<Layer>();
    layer->configure(&src, &weights, bias, &dst, info);
    return layer;
}

/// The library takes channels-last 3D weights in another order than the tool's files have. This is a view in that one.
TensorInfo weights_view(const TensorInfo &filters) {
    if (filters.data_layout() != DataLayout::NDHWC) return filters;
    const TensorShape &size = filters.tensor_shape();
    const Strides &stride = filters.strides_in_bytes();
    TensorInfo view = filters;
    view.init({size[4], size[0], size[1], size[2], size[3]}, 1, filters.data_type(),
              {stride[4], stride[0], stride[1], stride[2], stride[3]}, 0, filters.total_size());
    return view;
}

struct ConvOperands {
    ConvOperands(const VolumeShape &input, const VolumeShape &filters, DataType type)
        : src(input.info(type)), weights(filters.info(type)), bias(TensorInfo::vector(filters.batch, type)) {}

    /// With the types and scales of these data.
    ConvOperands(const VolumeShape &input, const VolumeShape &filters, const reference::QuantizedConvolution &data)
        : ConvOperands(input, filters, DataType::QSYMM8_PER_CHANNEL) {
        src = as_int8(src, data.input);
        weights.set_quantization_info(data.filter_scales());
        bias.set_data_type(DataType::S32);
        dst.set_quantization_info({data.output.scale, data.output.zero});
    }

    TensorInfo src, weights, bias, dst;
};

/// A configured convolution with its tensors.
struct ConvLayer {
    ConvLayer(const ConvOperands &operands, bool has_bias, const Conv3dInfo &info, ConvMethodFlag method)
        : view(described(weights, operands.weights), weights_view(operands.weights)) {
        described(src, operands.src);
        described(dst, operands.dst);
        ICLTensor *given_bias = has_bias ? described(bias, operands.bias) : nullptr;
        const bool volumetric =
            operands.src.data_layout() == DataLayout::NDHWC || operands.src.data_layout() == DataLayout::NCDHW;
        const auto make = method == ConvMethodFlag::DIRECT     ? configured<CLDirectConvolutionLayer>
                          : method == ConvMethodFlag::INDIRECT ? configured<CLIndirectConvolutionLayer>
                          : method == ConvMethodFlag::IM2COL   ? configured<CLGEMMConvolutionLayer>
                          : method == ConvMethodFlag::WINOGRAD ? configured<CLWinogradConvolutionLayer>
                          : volumetric                         ? configured<CLConv3D>
                                                               : configured<CLConvolutionLayer>;
        function = make(src, view, given_bias, dst, info);
        for (CLTensor *tensor : {&src, &weights, &bias, &dst})
            if (tensor->info()->total_size() > 0) tensor->allocator()->allocate();
    }

    void write(const std::vector<float> &input, const std::vector<float> &filters, const std::vector<float> &biases) {
        write_tensor(src, input);
        write_tensor(weights, filters);
        if (!biases.empty()) write_tensor(bias, biases);
    }

    static CLTensor *described(CLTensor &tensor, const TensorInfo &info) {
        tensor.allocator()->init(info);
        return &tensor;
    }

    CLTensor src, weights, bias, dst;
    CLSubTensor view;
    std::unique_ptr<CLFunction> function;
};

class ConvWorkload : public Workload {
public:
    ConvWorkload(const VolumeShape &input, const VolumeShape &filters, bool has_bias, int zero_point,
                 const Conv3dInfo &info, ConvMethodFlag method, const Settings &settings) {
        const Padding3D &pad = info.padding;
        const ActivationLayerInfo &act = info.act_info;
        _expected = {.input = input.for_reference(),
                     .filters = int64_t(filters.batch),
                     .groups = info.num_groups,
                     .kernel = dhw(filters.size),
                     .stride = dhw(info.stride),
                     .dilation = dhw(info.dilation),
                     .pad = dhw({pad.left, pad.top, pad.front}),
                     .pad_end = dhw({pad.right, pad.bottom, pad.back}),
                     .activation = {string_from_activation_func(act.activation()), act.a(), act.b()}};
        if (settings.is_int8()) {
            reference::Random random(1);
            reference::QuantizedConvolution &data = _quantized.emplace(_expected, zero_point);
            _layer.emplace(ConvOperands(input, filters, data), has_bias, info, method);
            data.randomise(random, has_bias);
            _layer->write(data.stored_src(), data.stored_weights(), data.sums.bias);
            return;
        }
        const DataType type = settings.data_type();
        _layer.emplace(ConvOperands(input, filters, type), has_bias, info, method);
        _tolerance = tolerance_for(type, settings.fast_math());
        reference::Random random = random_for(type, 1);
        _expected.randomise(random, type != DataType::F32, has_bias);
        // The square root of a sum near zero magnifies any error in it, and that of a negative one is NaN.
        if (act.activation() == ActivationFunction::SQRT)
            for (std::vector<float> *values : {&_expected.src, &_expected.weights, &_expected.bias})
                for (float &value : *values) value = std::abs(value);
        _layer->write(_expected.src, _expected.weights, _expected.bias);
    }

    CLFunction &function() override { return *_layer->function; }
    Accuracy check() override {
        const auto expected = [&](size_t i) {
            return _quantized ? _quantized->at(int64_t(i)) : _expected.at(int64_t(i));
        };
        return {_check.error(function(), _layer->dst, _expected.terms(), expected), _tolerance};
    }
    double flops() const override { return 2.0 * _expected.output().count() * _expected.terms(); }
    double bytes() const override {
        return _layer->src.info()->total_size() + _layer->weights.info()->total_size() +
               _layer->dst.info()->total_size();
    }

private:
    std::optional<ConvLayer> _layer;
    double _tolerance = reference::step_tolerance;
    reference::Convolution _expected;
    std::optional<reference::QuantizedConvolution> _quantized;
    SampledCheck _check;
};

class ConvFlags : public Problem {
public:
    void add_options(CLI::App &app) override {
        _window.add_flags(app);
        add_count(app, "--groups", _groups, "Default: 1");
        std::vector<std::pair<std::string, ActivationLayerInfo>> activations{
            {"none", {}},
            {"relu6", ActivationFunction::BOUNDED_RELU},
            {"sigmoid", ActivationFunction::LOGISTIC},
            {"silu", ActivationFunction::SWISH},
            {"softplus", ActivationFunction::SOFT_RELU}};
        for (int i = 0; i <= int(ActivationFunction::HARD_SIGMOID); ++i)
            activations.emplace_back(string_from_activation_func(ActivationFunction(i)), ActivationFunction(i));
        add_choice(app, "--activation", _activation, activations, "Applied after the bias");
        using enum ConvMethodFlag;
        add_choice(
            app, "--method", _method,
            {{"auto", AUTO}, {"direct", DIRECT}, {"indirect", INDIRECT}, {"im2col", IM2COL}, {"winograd", WINOGRAD}},
            "Default: auto");
        app.add_flag("--weights-image", _weights_image, "Read the weights through an image");
    }

    void add_shapes(CLI::App &app) override {
        add_count(app, "--batch", _batch, "Default: 1");
        add_count(app, "--channels", _channels, "Of the input. Default: 1");
        _size.add_flag(app, "--size", "Of the input")->required();
        add_count(app, "--filters", _filters, "Default: 1");
        _kernel.add_flag(app, "--kernel", "Default: 1");
        add_layout(app, _channels_last)->description("Default: channels-last");
        app.add_flag("--bias", _random_bias, "Add a bias");
        app.add_option("--zero-point", _zero_point, "Of the input and the output, with --type int8. Default: 0")
            ->check(CLI::Range(-128, 127));
    }

    void add_files(CLI::App &app) override {
        app.add_option("--src", _src, "The input, [batch, channels, size...] or [batch, size..., channels]")
            ->required();
        app.add_option("--weights", _weights,
                       "[filters, channels/groups, kernel...] or [filters, kernel..., channels/groups]")
            ->required();
        app.add_option("--bias", _bias, "[filters]");
        app.add_option("--dst", _dst, "Where to write the output")->required();
        add_layout(app, _channels_last)->required();
    }

    std::unique_ptr<Workload> random_workload(const Settings &settings) const override {
        const size_t rank = _size.values.size();
        if (_channels % _groups != 0)
            throw Error(fmt::format("--channels {} does not divide into --groups {}", _channels, _groups));
        if (std::ranges::count(_kernel.values, 0U) > 0) throw Error("--kernel has a size of zero");
        return std::make_unique<ConvWorkload>(
            VolumeShape{rank, _channels_last, _batch, _channels, _size.for_rank(rank, 1)},
            VolumeShape{rank, _channels_last, _filters, _channels / _groups, _kernel.for_rank(rank, 1)}, _random_bias,
            _zero_point, info(rank, settings), _method, settings);
    }

    void run_on_files(const Settings &settings) const override {
        require_safe_outputs({_dst}, {_src, _weights, _bias}, settings);
        const NpyArray src = read_npy(_src), weights = read_npy(_weights),
                       bias = _bias.empty() ? NpyArray{} : read_npy(_bias);
        const VolumeShape input = VolumeShape::of(src, _channels_last, "--src");
        const VolumeShape filters = VolumeShape::of(weights, _channels_last, "--weights");
        if (filters.rank != input.rank)
            throw Error(fmt::format("--src has {} spatial axes, but --weights has {}", input.rank, filters.rank));
        if (!_bias.empty() && bias.values.size() != filters.batch)
            throw Error(
                fmt::format("--bias has {} values, but there are {} filters", bias.values.size(), filters.batch));
        if (!settings.given_precision && (weights.type != src.type || (!_bias.empty() && bias.type != src.type)))
            throw Error("the files mix float16 with wider types: say which to compute in with --type");

        const DataType type = settings.data_type(src.type);
        ConvLayer layer({input, filters, type}, !_bias.empty(), info(input.rank, settings), _method);
        if (settings.verbose) fmt::print(stderr, "{}", layer.function->describe());
        layer.write(src.values, weights.values, bias.values);
        layer.function->run();
        write_npy(_dst, {input.resized_to(*layer.dst.info()).array_shape(), type, read_tensor(layer.dst)});
    }

private:
    Conv3dInfo info(size_t rank, const Settings &settings) const {
        if (_groups > UINT_MAX) throw Error(fmt::format("--groups {} is too large", _groups));
        return {.stride = _window.stride.for_rank(rank, 1),
                .padding = _window.padding(rank),
                .act_info = _activation,
                .dilation = _window.dilation.for_rank(rank, 1),
                .enable_fast_math = settings.fast_math(),
                .num_groups = unsigned(_groups),
                .export_weights_to_cl_image = _weights_image};
    }

    WindowFlags _window;
    Sizes _size, _kernel;
    size_t _batch = 1, _channels = 1, _filters = 1, _groups = 1;
    int _zero_point = 0;
    ActivationLayerInfo _activation;
    ConvMethodFlag _method = ConvMethodFlag::AUTO;
    bool _channels_last = true, _random_bias = false, _weights_image = false;
    std::string _src, _weights, _bias, _dst;
};

}  // namespace

std::shared_ptr<Problem> make_conv_problem() { return std::make_shared<ConvFlags>(); }

}  // namespace arm_like::tool
