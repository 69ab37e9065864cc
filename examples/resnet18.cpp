// Classifies a picture with a ResNet-18 made of function objects.
//
//     python3 examples/export_resnet18.py weights
//     build/bin/resnet18 weights picture.jpg
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#include <stb_image.h>

#include <cstdio>
#include <deque>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "arm_like/arm_like.h"

using namespace arm_like;

namespace {

constexpr size_t side = 224, classes = 1000;
constexpr DataType F32 = DataType::F32;
const ActivationLayerInfo relu(ActivationFunction::RELU);

/// Each step configures a function and returns its output, whose shape `configure` has worked out.
class ResNet18 {
public:
    ResNet18(std::filesystem::path folder, CLTensor &picture) : _folder(std::move(folder)) {
        CLTensor *x = convolve(preprocess(picture), "conv1", "bn1", 64, 7, 2, relu);
        x = apply<CLPoolingLayer>(x,
                                  PoolingLayerInfo(PoolingType::MAX, 3, DataLayout::NHWC, PadStrideInfo(2, 2, 1, 1)));
        for (size_t stage = 1; stage <= 4; ++stage) {
            const std::string name = "layer" + std::to_string(stage);
            x = block(x, name + ".0.", 32 << stage, stage == 1 ? 1 : 2);
            x = block(x, name + ".1.", 32 << stage, 1);
        }
        x = apply<CLPoolingLayer>(x, PoolingLayerInfo(PoolingType::AVG, DataLayout::NHWC));

        CLTensor *logits = tensor();
        add<CLFullyConnectedLayer>(x, load("fc.weight", TensorInfo::matrix(classes, 512, F32)),
                                   load("fc.bias", TensorInfo::vector(classes, F32)), logits);
        _scores = apply<CLSoftmaxLayer>(logits);

        for (CLTensor &made : _tensors)
            if (!made.cl_buffer()()) made.allocator()->allocate();
        for (const auto &fold : _folds) fold->run();
    }

    /// The probability of each class.
    std::vector<float> run() {
        for (const auto &function : _functions) function->run();
        return read_tensor(*_scores);
    }

private:
    /// The middle square of the picture, averaged down to the network's size and normalised as in training.
    CLTensor *preprocess(CLTensor &picture) {
        const size_t width = picture.info()->dimension(1), height = picture.info()->dimension(2),
                     square = std::min(width, height);
        _crop = std::make_unique<CLSubTensor>(&picture, TensorShape(3, square, square),
                                              Coordinates(0, (width - square) / 2, (height - square) / 2));
        CLTensor *small =
            apply<CLPoolingLayer>(_crop.get(), PoolingLayerInfo::adaptive(PoolingType::AVG, {side, side}));
        return apply<CLBatchNormalizationLayer>(small, constant({0.485F, 0.456F, 0.406F}),
                                                constant({0.229F * 0.229F, 0.224F * 0.224F, 0.225F * 0.225F}), nullptr,
                                                nullptr, 0.F);
    }

    CLTensor *block(CLTensor *x, const std::string &name, size_t filters, unsigned stride) {
        CLTensor *y = convolve(x, name + "conv1", name + "bn1", filters, 3, stride, relu);
        y = convolve(y, name + "conv2", name + "bn2", filters, 3, 1);
        if (stride > 1) x = convolve(x, name + "downsample.0", name + "downsample.1", filters, 1, stride);
        add<CLArithmeticAddition>(x, y, y, ConvertPolicy::SATURATE, relu);
        return y;
    }

    /// A convolution with the batch normalisation after it folded into its weights.
    CLTensor *convolve(CLTensor *x, const std::string &conv, const std::string &norm, size_t filters, unsigned kernel,
                       unsigned stride, const ActivationLayerInfo &activation = {}) {
        CLTensor *weights =
            load(conv + ".weight", TensorInfo::nhwc(filters, kernel, kernel, x->info()->dimension(0), F32));
        CLTensor *bias = tensor(), *y = tensor();
        const auto parameter = [&](const char *name) { return load(norm + name, TensorInfo::vector(filters, F32)); };
        _folds.push_back(configured<CLFuseBatchNormalization>(weights, parameter(".running_mean"),
                                                              parameter(".running_var"), weights, bias, nullptr,
                                                              parameter(".bias"), parameter(".weight"), 1e-5F));
        add<CLConvolutionLayer>(x, weights, bias, y, PadStrideInfo(stride, stride, kernel / 2, kernel / 2),
                                WeightsInfo(), Size2D(1, 1), activation);
        return y;
    }

    template <typename Function, typename... Arguments>
    static std::unique_ptr<IFunction> configured(const Arguments &...arguments) {
        auto function = std::make_unique<Function>();
        function->configure(arguments...);
        return function;
    }

    template <typename Function, typename... Arguments>
    void add(const Arguments &...arguments) {
        _functions.push_back(configured<Function>(arguments...));
    }

    /// Adds a function whose first arguments are a source and a destination.
    template <typename Function, typename... Options>
    CLTensor *apply(ICLTensor *x, const Options &...options) {
        CLTensor *y = tensor();
        add<Function>(x, y, options...);
        return y;
    }

    CLTensor *tensor() { return &_tensors.emplace_back(); }

    CLTensor *constant(const std::vector<float> &values, const TensorInfo &info = TensorInfo::vector(3, F32)) {
        write_tensor(_tensors.emplace_back(info), values);
        return &_tensors.back();
    }

    CLTensor *load(const std::string &name, const TensorInfo &info) {
        const std::filesystem::path path = _folder / (name + ".f32");
        if (std::filesystem::file_size(path) != info.total_size())
            throw Error(path.string() + " has the wrong size for " + info.describe());
        std::vector<float> values(info.tensor_shape().total_size());
        if (!std::ifstream(path, std::ios::binary).read(reinterpret_cast<char *>(values.data()), info.total_size()))
            throw Error("cannot read " + path.string());
        return constant(values, info);
    }

    std::filesystem::path _folder;
    std::deque<CLTensor> _tensors;
    std::unique_ptr<CLSubTensor> _crop;
    std::vector<std::unique_ptr<IFunction>> _folds, _functions;
    CLTensor *_scores = nullptr;
};

/// Red, green and blue from 0 to 1.
CLTensor read_picture(const std::string &path) {
    int width = 0, height = 0;
    const std::unique_ptr<stbi_uc, void (*)(void *)> bytes(stbi_load(path.c_str(), &width, &height, nullptr, 3),
                                                           stbi_image_free);
    if (!bytes) throw Error("cannot read " + path + " as a JPEG or PNG: " + stbi_failure_reason());
    std::vector<float> values(bytes.get(), bytes.get() + size_t{3} * width * height);
    for (float &value : values) value /= 255;
    CLTensor picture(TensorInfo::nhwc(1, height, width, 3, F32));
    write_tensor(picture, values);
    return picture;
}

std::vector<std::string> read_labels(const std::filesystem::path &path) {
    std::ifstream file(path);
    std::vector<std::string> labels(classes);
    for (std::string &label : labels)
        if (!std::getline(file, label)) throw Error("cannot read 1000 labels from " + path.string());
    return labels;
}

}  // namespace

int main(int argc, char **argv) try {
    if (argc != 3) throw Error("usage: resnet18 WEIGHTS-FOLDER PICTURE");
    const std::filesystem::path folder = argv[1];
    const std::vector<std::string> labels = read_labels(folder / "labels.txt");

    CLScheduler::get().default_init();
    CLTensor picture = read_picture(argv[2]);
    const std::vector<float> scores = ResNet18(folder, picture).run();

    std::vector<size_t> ranking(classes);
    std::iota(ranking.begin(), ranking.end(), 0);
    std::ranges::partial_sort(ranking, ranking.begin() + 5, std::greater{}, [&](size_t i) { return scores[i]; });
    for (const size_t i : std::span(ranking).first(5)) std::printf("%.6f %4zu %s\n", scores[i], i, labels[i].c_str());
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "resnet18: %s\n", error.what());
    return 1;
}
