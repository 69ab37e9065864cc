// Times how long all of ResNet-50's layers take to become ready: configure, prepare and a first run, with the context
// already made. Usage: arm_like_startup [f16|f32] [BATCH]
#include <fmt/format.h>

#include <chrono>
#include <deque>

#include "arm_like/arm_like.h"

using namespace arm_like;

namespace {

class ResNet50 {
public:
    ResNet50(DataType type, size_t batch) : _type(type) {
        CLTensor *x = convolve(&_tensors.emplace_back(TensorInfo::nhwc(batch, 224, 224, 3, type)), 64, 7, 2, relu);
        x = pool(x, PoolingLayerInfo(PoolingType::MAX, 3, DataLayout::NHWC, PadStrideInfo(2, 2, 1, 1)));
        for (size_t width = 64; const int blocks : {3, 4, 6, 3}) {
            for (int i = 0; i < blocks; ++i) x = bottleneck(x, width, i == 0 && width > 64 ? 2 : 1);
            width *= 2;
        }
        x = pool(x, PoolingLayerInfo(PoolingType::AVG, DataLayout::NHWC));
        x = convolve(x, 1000, 1, 1, {});
        add<CLSoftmaxLayer>().configure(x, &_tensors.emplace_back());
        for (CLTensor &tensor : _tensors) tensor.allocator()->allocate();
    }

    size_t run() {
        for (const auto &layer : _layers) layer->run();
        CLScheduler::get().sync();
        return _layers.size();
    }

private:
    static inline const ActivationLayerInfo relu{ActivationFunction::RELU};

    template <typename Layer>
    Layer &add() {
        return static_cast<Layer &>(*_layers.emplace_back(std::make_unique<Layer>(_workspace)));
    }

    CLTensor *convolve(CLTensor *src, size_t filters, unsigned kernel, unsigned stride,
                       const ActivationLayerInfo &activation) {
        CLTensor &weights =
            _tensors.emplace_back(TensorInfo::nhwc(filters, kernel, kernel, src->info()->dimension(0), _type));
        CLTensor &biases = _tensors.emplace_back(TensorInfo::vector(filters, _type)), &dst = _tensors.emplace_back();
        add<CLConvolutionLayer>().configure(src, &weights, &biases, &dst,
                                            PadStrideInfo(stride, stride, kernel / 2, kernel / 2), WeightsInfo(),
                                            Size2D(1, 1), activation);
        return &dst;
    }

    CLTensor *pool(CLTensor *src, const PoolingLayerInfo &info) {
        add<CLPoolingLayer>().configure(src, &_tensors.emplace_back(), info);
        return &_tensors.back();
    }

    CLTensor *bottleneck(CLTensor *src, size_t width, unsigned stride) {
        CLTensor *main =
            convolve(convolve(convolve(src, width, 1, 1, relu), width, 3, stride, relu), 4 * width, 1, 1, {});
        CLTensor *shortcut = src->info()->dimension(0) == 4 * width ? src : convolve(src, 4 * width, 1, stride, {});
        add<CLArithmeticAddition>().configure(main, shortcut, &_tensors.emplace_back(), ConvertPolicy::WRAP, relu);
        return &_tensors.back();
    }

    DataType _type;
    std::shared_ptr<IMemoryManager> _workspace = std::make_shared<IMemoryManager>();
    std::deque<CLTensor> _tensors;
    std::vector<std::unique_ptr<IFunction>> _layers;
};

}  // namespace

int main(int argc, char **argv) try {
    const std::string type = argc > 1 ? argv[1] : "f16";
    if (type != "f16" && type != "f32") throw Error("the type must be f16 or f32");
    auto seconds = [last = std::chrono::steady_clock::now()]() mutable {
        const auto now = std::chrono::steady_clock::now();
        return std::chrono::duration<double>(now - std::exchange(last, now)).count();
    };

    CLScheduler::get().default_init();
    const double context = seconds();
    ResNet50 network(type == "f16" ? DataType::F16 : DataType::F32, argc > 2 ? std::stoul(argv[2]) : 1);
    const double configure = seconds();
    const size_t layers = network.run();
    const double ready = configure + seconds();
    fmt::print(
        "{}, {}: {} layers ready in {:.2f} s ({:.2f} s in configure), after {:.2f} s for the context and probe; {} "
        "programs, {} compiled\n",
        CLScheduler::get().facts().name, type, layers, ready, configure, context,
        CLScheduler::get().compile_context().num_programs(), num_programs_compiled());
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
