#include "tests/validation/support/Specimens.h"

#include <set>
#include <sstream>

namespace arm_like::test {
namespace {

/// Makes a `Layer`, and calls `configure(layer, operands)`.
template <typename Layer, typename Configure>
auto made_by(const Configure &configure) {
    return [=](const SpecimenTensors &operands) -> std::unique_ptr<CLFunction> {
        auto layer = std::make_unique<Layer>(operands.manager);
        configure(*layer, operands);
        return layer;
    };
}

template <typename Layer, typename... Options>
auto unweighted(const Options &...options) {
    return made_by<Layer>([=](Layer &layer, const SpecimenTensors &o) { layer.configure(o.src, o.dst, options...); });
}

template <typename Layer, typename... Options>
auto weighted(const Options &...options) {
    return made_by<Layer>([=](Layer &layer, const SpecimenTensors &o) {
        layer.configure(o.src, o.weights[0], o.weights[1], o.dst, options...);
    });
}

void configure_sequences(CLLSTMSequenceLayer &layer, const SpecimenTensors &o) {
    std::vector<LSTMWeights<ICLTensor>> layers;
    for (size_t i = 0; i < o.weights.size(); i += 3)
        layers.push_back({o.weights[i], o.weights[i + 1], o.weights[i + 2]});
    layer.configure(o.src, layers, o.dst, {.layout = SequenceLayout::BATCH_MAJOR});
}

/// A cell whose input is also its first state, with the outputs that the tests do not look at.
struct LoneCell : CLLSTMLayer {
    using CLLSTMLayer::CLLSTMLayer;

    static void set_up(LoneCell &cell, const SpecimenTensors &o) {
        const ICLTensor *matrix = o.weights[0], *bias = o.weights[1];
        cell.configure(o.src, matrix, matrix, matrix, matrix, matrix, matrix, bias, bias, bias, o.src, o.src, nullptr,
                       &cell.hidden, &cell.state, o.dst, LSTMParams<ICLTensor>(), ActivationFunction::TANH);
        for (CLTensor *tensor : {&cell.hidden, &cell.state}) tensor->allocator()->allocate();
    }

    CLTensor hidden, state;
};

}  // namespace

std::string kind_of(const std::string &candidate) {
    std::istringstream words(candidate);
    std::string kind, word;
    for (int i = 0; words >> word; ++i)
        if (word.starts_with("splits=") && word != "splits=1")
            kind += " split";
        else if ((i < 2 && std::ranges::none_of(word, ::isdigit)) || word == "image" || word == "stacked")
            kind += " " + word;
    return kind;
}

Specimen Specimen::with_items(size_t count) const {
    Specimen resized = *this;
    for (TensorInfo *info : {&resized.src, &resized.dst}) {
        const size_t along = axis_of(*info);
        info->set_tensor_shape(TensorShape(info->tensor_shape()).set(along, info->dimension(along) - items + count));
    }
    return resized;
}

std::vector<Specimen> specimens(const ImageSize &image) {
    using enum DataLayout;
    using enum PoolingType;
    constexpr size_t n = Specimen::items;
    const size_t h = image.height, w = image.width, c = image.channels;
    const DataType type = image.type;
    const auto pixels = [&](size_t height, size_t width, size_t channels) {
        return TensorInfo::nhwc(n, height, width, channels, type);
    };
    const TensorInfo last = pixels(h, w, c), first = TensorInfo::nchw(n, c, h, w, type),
                     volumes = TensorInfo::ndhwc(n, h, 1, w, c, type), rows = TensorInfo::matrix(n, c, type),
                     steps({c, h, n}, 1, type), bias = TensorInfo::vector(c, type),
                     filters = TensorInfo::nhwc(c, 3, 3, c, type), gates = TensorInfo::matrix(4 * c, c, type),
                     gate_bias = TensorInfo::vector(4 * c, type);
    const PadStrideInfo same(1, 1, 1, 1);
    return {
        {"conv", last, last, {filters, bias}, weighted<CLConvolutionLayer>(same)},
        {"planar-conv", first, first, {TensorInfo::nchw(c, c, 3, 3, type), bias}, weighted<CLConvolutionLayer>(same)},
        {"grouped",
         last,
         last,
         {TensorInfo::nhwc(c, 3, 3, c / 2, type), bias},
         weighted<CLConv3D>(Conv3dInfo{.padding = {2, 1, 0}, .dilation = {2, 1, 1}, .num_groups = 2})},
        {"winograd", last, last, {filters, bias}, weighted<CLWinogradConvolutionLayer>(same)},
        {"depthwise",
         last,
         last,
         {TensorInfo::nhwc(1, 3, 3, c, type), bias},
         weighted<CLDepthwiseConvolutionLayer>(same)},
        {"deconv",
         last,
         pixels(h + 2, 2 * w + 1, c),
         {filters, bias},
         weighted<CLDeconvolutionLayer>(PadStrideInfo(2, 1))},
        {"dense", rows, rows, {TensorInfo::matrix(c, c, type), bias}, weighted<CLFullyConnectedLayer>()},
        {"lstm",
         steps,
         steps,
         {gates, gates, gate_bias, gates, gates, gate_bias},
         made_by<CLLSTMSequenceLayer>(&configure_sequences)},
        {"cell", rows, rows, {TensorInfo::matrix(c, c, type), bias}, made_by<LoneCell>(&LoneCell::set_up)},
        {"max-pool", last, last, {}, unweighted<CLPoolingLayer>(PoolingLayerInfo(MAX, 3, NHWC, same))},
        {"planar-pool", first, first, {}, unweighted<CLPoolingLayer>(PoolingLayerInfo(AVG, 3, NCHW, same))},
        {"global-pool",
         volumes,
         TensorInfo::ndhwc(n, 1, 1, 1, c, type),
         {},
         unweighted<CLPooling3dLayer>(Pooling3dLayerInfo(AVG))},
        {"activation", last, last, {}, unweighted<CLActivationLayer>(ActivationLayerInfo(ActivationFunction::RELU))},
        {"add",
         last,
         last,
         {bias},
         made_by<CLArithmeticAddition>(
             [](auto &layer, const SpecimenTensors &o) { layer.configure(o.src, o.weights[0], o.dst); }),
         false},
        {"softmax", last, last, {}, unweighted<CLSoftmaxLayer>()},
        {"permute", first, last, {}, unweighted<CLPermute>(PermutationVector(2, 0, 1))},
        {"concatenate",
         last,
         pixels(h, w, 2 * c),
         {},
         made_by<CLConcatenateLayer>(
             [](auto &layer, const SpecimenTensors &o) { layer.configure({o.src, o.src}, o.dst, 0); })},
        {"pad", last, pixels(h + 1, w + 2, c), {}, unweighted<CLPadLayer>(PaddingList{{0, 0}, {1, 1}, {0, 1}})},
        {"scale",
         last,
         pixels(3 * h, w + 1, c),
         {},
         unweighted<CLScale>(ScaleKernelInfo(InterpolationPolicy::BILINEAR, BorderMode::REPLICATE))}};
}

std::vector<Specimen> small_specimens() {
    return specimens(CLScheduler::get().facts().is_cpu() ? ImageSize{5, 7, 8, DataType::F32}
                                                         : ImageSize{13, 11, 24, DataType::F16});
}

Specimen small_specimen(const std::string &name) {
    const std::vector<Specimen> all = small_specimens();
    return all.at(std::ranges::find(all, name, &Specimen::name) - all.begin());
}

std::vector<Specimen> tall_specimens(size_t width, size_t channels, DataType type) {
    const PadStrideInfo down(1, 1, 1, 0);
    std::vector<Specimen> list;
    for (const bool last : {true, false}) {
        const auto images = [&](int64_t count, int64_t rows, int64_t columns) {
            return info_for({count, int64_t(channels), {1, rows, columns}, last}, type);
        };
        const TensorInfo src = images(1, Specimen::items + 2, width), dst = images(1, Specimen::items, width);
        const std::vector weights{images(channels, 3, 3), TensorInfo::vector(channels, type)};
        const std::string name = last ? "tall-" : "tall-planar-";
        const size_t axis = last ? 2 : 1;
        const PoolingLayerInfo mean(PoolingType::AVG, 3, src.data_layout(), down);
        list.push_back({name + "conv", src, dst, weights, weighted<CLConvolutionLayer>(down), true, axis});
        list.push_back({name + "pool", src, dst, {}, unweighted<CLPoolingLayer>(mean), true, axis});
    }
    return list;
}

void for_each_specimen(const std::vector<Specimen> &list, const std::function<void(const Specimen &)> &test) {
    for (const Specimen &specimen : list) SUBCASE(specimen.name.c_str()) test(specimen);
}

void for_each_method(CLFunction &function, const std::function<void()> &test) {
    std::set<std::string> kinds;
    std::vector<std::string> names;
    for (const CandidateInfo &candidate : function.candidates())
        if (kinds.insert(kind_of(candidate.name)).second) names.push_back(candidate.name);
    for (const std::string &name : names) function.use_candidate(name);  // So that they build in parallel
    for (const std::string &name : names) {
        INFO(name);
        function.use_candidate(name);
        test();
    }
}

Trial::Trial(const Specimen &specimen, const std::shared_ptr<IMemoryManager> &manager)
    : src(specimen.src), dst(specimen.dst), operands{&src, &dst, {}, manager} {
    reference::Random random(specimen.src.total_size());
    src_values = random.values(specimen.src.tensor_shape().total_size(), true);
    write_tensor(src, src_values);
    for (const TensorInfo &info : specimen.weights) {
        operands.weights.push_back(&weights.emplace_back(info));
        write_tensor(weights.back(),
                     weight_values.emplace_back(random.values(info.tensor_shape().total_size(), true, 0.125F)));
    }
    function = specimen.configure(operands);
}

std::vector<float> Trial::run() {
    poison_buffer(dst.cl_buffer());
    function->run();
    return read_tensor(dst);
}

bool Trial::gives(const std::vector<float> &expected) { return agree(run(), expected, dst.info()->data_type()); }

void Trial::change_source() {
    std::ranges::reverse(src_values);
    write_tensor(src, src_values);
}

bool agree(const std::vector<float> &actual, const std::vector<float> &expected, DataType type) {
    return relative_error(actual, [&](size_t i) { return expected.at(i); }) <= 2 * tolerance_for(type);
}

void poison_buffer(const cl::Buffer &buffer) { fill_buffer(CLScheduler::get().queue(), buffer, 0xff); }

}  // namespace arm_like::test
