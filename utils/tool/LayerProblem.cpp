#include "utils/tool/LayerProblem.h"

#include <deque>

#include "reference/Activation.h"
#include "reference/Data.h"
#include "utils/tool/Flags.h"
#include "utils/tool/Tensors.h"

namespace arm_like::tool {
namespace {

/// Each public method sets up one use: its function, and what each output must be.
class LayerWorkload : public Workload {
public:
    using Use = void (LayerWorkload::*)();

    LayerWorkload(const VolumeShape &shape, DataType type, Use use) : _shape(shape), _result(shape), _type(type) {
        (this->*use)();
        _dst.allocator()->allocate();
    }

    void copy() {
        Input &x = input();
        layer<CLCopy>(&x.tensor, &_dst);
        _expected = std::ref(x);
    }

    template <ActivationFunction Function>
    void activation() {
        Input &x = input();
        layer<CLActivationLayer>(&x.tensor, &_dst, Function);
        _expected = [&x, f = reference::Activation{string_from_activation_func(Function)}](Place p) { return f(x(p)); };
    }

    void add() {
        Input &a = input(), &b = input();
        layer<CLArithmeticAddition>(&a.tensor, &b.tensor, &_dst);
        _expected = [&](Place p) { return a(p) + b(p); };
    }

    void gate() {
        VolumeShape channels = _shape;
        channels.size = {1, 1, 1};
        Input &x = input(), &gates = input(channels, channels.info(_type));
        layer<CLPixelWiseMultiplication>(&x.tensor, &gates.tensor, &_dst);
        _expected = [&](Place p) { return x(p) * gates({p.n, p.c, {}}); };
    }

    void batch_norm() {
        const auto vector = [&]() -> Input & {
            return input({1, true, 1, _shape.channels, {1, 1, 1}}, TensorInfo::vector(_shape.channels, _type));
        };
        Input &x = input(), &mean = vector(), &var = vector(), &beta = vector(), &gamma = vector();
        constexpr float epsilon = 4;  // Above the size of any random variance.
        layer<CLBatchNormalizationLayer>(&x.tensor, &_dst, &mean.tensor, &var.tensor, &beta.tensor, &gamma.tensor,
                                         epsilon);
        _expected = [&](Place p) {
            const Place c{0, p.c, {}};
            return (x(p) - mean(c)) / std::sqrt(var(c) + epsilon) * gamma(c) + beta(c);
        };
    }

    void cast() {
        Input &x = input();
        _dst.info()->set_data_type(_type == DataType::F32 ? DataType::F16 : DataType::F32);
        layer<CLCast>(&x.tensor, &_dst, ConvertPolicy::SATURATE);
        _expected = std::ref(x);
    }

    void softmax() {
        Input &x = input();
        layer<CLSoftmaxLayer>(&x.tensor, &_dst, 1.F, dimension_of(DataLayoutDimension::CHANNEL));
        _terms = 16 * _shape.channels;
        _expected = [&x](Place p) {
            double sum = 0;
            for (int64_t c = 0; c < x.shape.channels; ++c) sum += std::exp(x({p.n, c, p.at}));
            return std::exp(x(p)) / sum;
        };
    }

    void permute() {
        Input &x = input();
        const size_t rank = _shape.rank == 3 ? 4 : 3;
        PermutationVector order;
        for (size_t d = 0; d < rank; ++d) order.set(d, (d + (_shape.channels_last ? 1 : rank - 1)) % rank);
        layer<CLPermute>(&x.tensor, &_dst, order);
        _result.channels_last = !_shape.channels_last;
        _expected = std::ref(x);
    }

    void concatenate() {
        Input &a = input(), &b = input();
        layer<CLConcatenateLayer>(std::vector<const ICLTensor *>{&a.tensor, &b.tensor}, &_dst,
                                  dimension_of(DataLayoutDimension::CHANNEL));
        _expected = [&](Place p) { return p.c < a.shape.channels ? a(p) : b({p.n, p.c - a.shape.channels, p.at}); };
    }

    void pad() {
        Input &x = input();
        PaddingList padding(_shape.channels_last ? 1 : 0);
        padding.resize(padding.size() + _shape.rank, {1, 1});
        layer<CLPadLayer>(&x.tensor, &_dst, padding);
        _expected = [&](Place p) {
            for (size_t axis = 3 - _shape.rank; axis < 3; ++axis) --p.at[axis];
            return x.shape.holds(p.at) ? x(p) : 0;
        };
    }

    /// Doubles each spatial axis. An output lies a quarter of a pixel from its nearest input.
    template <InterpolationPolicy Policy>
    void upsample() {
        Input &x = input();
        const Size3D &size = _shape.size;
        _result.size = {2 * size.width, _shape.rank > 1 ? 2 * size.height : 1, _shape.rank > 2 ? 2 * size.depth : 1};
        _dst.allocator()->init(_result.info(_type));
        layer<CLScale>(&x.tensor, &_dst, ScaleKernelInfo(Policy, BorderMode::REPLICATE));
        _expected = [&x](Place p) {
            double sum = 0;
            for (int corner = 0; corner < 8; ++corner) {
                Place from = p;
                double weight = 1;
                for (int axis = 0; axis < 3; ++axis) {
                    const bool far = corner >> axis & 1 && Policy == InterpolationPolicy::BILINEAR;
                    const int64_t away = !far ? 0 : p.at[axis] % 2 ? 1 : -1;
                    from.at[axis] = std::clamp<int64_t>(p.at[axis] / 2 + away, 0, x.shape.size[axis] - 1);
                    weight *= corner >> axis & 1 ? 0.25 : 0.75;
                }
                sum += weight * x(from);
            }
            return sum;
        };
    }

    CLFunction &function() override { return *_function; }
    Accuracy check() override {
        const reference::Shape shape = _result.resized_to(*_dst.info()).for_reference();
        return {_check.error(*_function, _dst, _terms, [&](size_t index) { return _expected(shape.place(index)); }),
                tolerance_for(_dst.info()->data_type())};
    }
    double flops() const override { return _dst.info()->tensor_shape().total_size(); }
    double bytes() const override {
        double total = _dst.info()->total_size();
        for (const Input &in : _inputs) total += in.tensor.info()->total_size();
        return total;
    }

private:
    using Place = reference::Shape::Place;

    struct Input {
        double operator()(const Place &place) const { return values[shape.index(place)]; }

        reference::Shape shape;
        CLTensor tensor;
        std::vector<float> values;
    };

    Input &input() { return input(_shape, _shape.info(_type)); }
    Input &input(const VolumeShape &shape, const TensorInfo &info) {
        Input &in = _inputs.emplace_back(Input{shape.for_reference(), CLTensor(info)});
        in.values = random_for(_type, _inputs.size()).values(in.shape.count(), _type != DataType::F32);
        write_tensor(in.tensor, in.values);
        return in;
    }

    template <typename Layer, typename... Arguments>
    void layer(const Arguments &...arguments) {
        auto configured = std::make_unique<Layer>();
        configured->configure(arguments...);
        _function = std::move(configured);
    }

    int dimension_of(DataLayoutDimension axis) const {
        return get_data_layout_dimension_index(_shape.info(_type).data_layout(), axis);
    }

    VolumeShape _shape, _result;
    DataType _type;
    std::deque<Input> _inputs;
    CLTensor _dst;
    std::unique_ptr<CLFunction> _function;
    std::function<double(Place)> _expected;
    size_t _terms = 1;
    SampledCheck _check;
};

class LayerFlags : public Problem {
public:
    void add_options(CLI::App &app) override {
        using W = LayerWorkload;
        add_choice(app, "--op", _use,
                   {{"copy", &W::copy},
                    {"relu", &W::activation<ActivationFunction::RELU>},
                    {"gelu", &W::activation<ActivationFunction::GELU>},
                    {"add", &W::add},
                    {"gate", &W::gate},
                    {"batch-norm", &W::batch_norm},
                    {"cast", &W::cast},
                    {"softmax", &W::softmax},
                    {"permute", &W::permute},
                    {"concatenate", &W::concatenate},
                    {"pad", &W::pad},
                    {"nearest", &W::upsample<InterpolationPolicy::NEAREST_NEIGHBOR>},
                    {"linear", &W::upsample<InterpolationPolicy::BILINEAR>}},
                   "gate, softmax and concatenate work on the channels; nearest and linear double the size")
            ->required();
    }
    void add_shapes(CLI::App &app) override { _volume.add_flags(app); }

    std::unique_ptr<Workload> random_workload(const Settings &settings) const override {
        return std::make_unique<LayerWorkload>(_volume.shape(), settings.data_type(), _use);
    }

private:
    LayerWorkload::Use _use = nullptr;
    VolumeFlags _volume;
};

}  // namespace

std::shared_ptr<Problem> make_layer_problem() { return std::make_shared<LayerFlags>(); }

}  // namespace arm_like::tool
