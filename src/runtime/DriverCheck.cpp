// Some drivers compile the kernels without complaint, to code that gives wrong numbers. So each is examined once.
#include "src/runtime/DriverCheck.h"

#include <cmath>
#include <cstdlib>
#include <deque>
#include <mutex>

#include "arm_like/core/CL/CLDevice.h"
#include "arm_like/runtime/CL/CLFunctions.h"
#include "arm_like/runtime/CL/CLTensor.h"
#include "arm_like/runtime/CL/CLTransfer.h"
#include "src/core/CL/CacheEntry.h"
#include "src/core/CL/ProgramSource.h"
#include "src/core/Require.h"
#include "src/core/Text.h"
#include "src/device/MatrixAtom.h"

namespace arm_like {
namespace {

/// Layers on one small image. Every value is a small integer, so every result is exact, in F16 too.
class KnownAnswers {
public:
    /// The layers are all configured before any runs, so that their programs build in parallel.
    KnownAnswers() {
        const auto convolved = [](int y, int x, int filter) {
            return reduce_window(y, x, 0, [&](float sum, int pixel, int tap) {
                for (int c = 0; c < channels; ++c)
                    sum += input(pixel * channels + c) * weight((filter * taps + tap) * channels + c);
                return sum;
            });
        };
        for (const DataType type : {DataType::F32, DataType::F16, DataType::QASYMM8})
            add<CLDirectConvolutionLayer>("convolution", type, channels, convolved);
        // So small a layer might not choose the matrix unit by itself.
        if (const DeviceFacts &facts = CLScheduler::get().facts(); facts.matrix_unit != MatrixUnit::NONE)
            for (const DataType type :
                 {DataType::F16, DataType::BFLOAT16, DataType::QASYMM8, DataType::QASYMM8_SIGNED}) {
                add<CLDirectConvolutionLayer>("convolution on the matrix unit", type, channels, convolved);
                use_atom(*_layers.back().function, best_atom(facts, type, false));
            }
        for (const DataType type : {DataType::F32, DataType::QASYMM8_SIGNED})
            add<CLDepthwiseConvolutionLayer>("depthwise convolution", type, 1, [&](int y, int x, int c) {
                return reduce_window(y, x, 0, [&](float sum, int pixel, int tap) {
                    return sum + input(pixel * channels + c) * weight(tap * channels + c);
                });
            });
        add<CLPoolingLayer>("pooling", DataType::F32, 0, [&](int y, int x, int c) {
            return reduce_window(y, x, -INFINITY, [&](float most, int pixel, int) {
                return std::max(most, input(pixel * channels + c));
            });
        });
        add<CLArithmeticAddition>("addition", DataType::F16, 0,
                                  [&](int y, int x, int c) { return 2 * input((y * width + x) * channels + c); });
        if (CLScheduler::get().facts().sub_groups) add_sum();
    }

    /// The name of a layer that is wrong, or nothing.
    std::string run() {
        for (Layer &layer : _layers) {
            layer.function->run();
            if (read_tensor(layer.dst) != layer.expected) return layer.name;
        }
        return {};
    }

private:
    static constexpr int height = 5, width = 7, channels = 16, taps = 9;

    struct Layer {
        std::string name;
        CLTensor src, weights, dst;
        std::unique_ptr<CLFunction> function;
        std::vector<float> expected;
    };

    static float input(int i) { return float(i * i % 101 % 7 - 3); }
    static float weight(int i) { return float(i * i % 103 % 5 - 2); }

    /// Folds the pixels of a 3x3 window that lie within the image.
    template <typename Fold>
    static float reduce_window(int y, int x, float total, const Fold &fold) {
        for (int tap = 0; tap < taps; ++tap) {
            const int row = y + tap / 3 - 1, column = x + tap % 3 - 1;
            if (row >= 0 && row < height && column >= 0 && column < width)
                total = fold(total, row * width + column, tap);
        }
        return total;
    }

    static void use_atom(CLFunction &function, const MatrixAtom &atom) {
        for (const CandidateInfo &candidate : function.candidates())
            if (contains(candidate.name, fmt::format(" {} ", atom.name))) return function.use_candidate(candidate.name);
    }

    /// The element that stands for an integer. Bytes have a scale of one, and the middle of their range as zero.
    static float stored(float value, DataType type) {
        if (!is_data_type_quantized(type)) return value;
        return std::clamp(value, -128.F, 127.F) + (type == DataType::QASYMM8 ? 128 : 0);
    }

    static CLTensor filled(TensorInfo info, float (*value_at)(int)) {
        const DataType type = info.data_type();
        if (is_data_type_quantized(type)) info.set_quantization_info({1, int(stored(0, type))});
        CLTensor tensor(info);
        std::vector<float> values(info.tensor_shape().total_size());
        for (size_t i = 0; i < values.size(); ++i) values[i] = stored(value_at(int(i)), type);
        write_tensor(tensor, values);
        return tensor;
    }

    template <typename Function, typename Answer>
    void add(const char *name, DataType type, size_t filters, const Answer &answer) {
        Layer &layer = _layers.emplace_back();
        layer.name = fmt::format("{} in {}", name, string_from_data_type(type));
        layer.src = filled(TensorInfo::nhwc(1, height, width, channels, type), input);
        layer.dst = filled(*layer.src.info(), weight);
        if (filters > 0) layer.weights = filled(TensorInfo::nhwc(filters, 3, 3, channels, type), weight);
        for (int i = 0; i < height * width * channels; ++i)
            layer.expected.push_back(stored(answer(i / channels / width, i / channels % width, i % channels), type));

        const PadStrideInfo same_size(1, 1, 1, 1);
        auto function = std::make_unique<Function>();
        if constexpr (std::is_same_v<Function, CLPoolingLayer>)
            function->configure(&layer.src, &layer.dst,
                                PoolingLayerInfo(PoolingType::MAX, 3, DataLayout::NHWC, same_size));
        else if constexpr (std::is_same_v<Function, CLArithmeticAddition>)
            function->configure(&layer.src, &layer.src, &layer.dst, ConvertPolicy::SATURATE);
        else
            function->configure(&layer.src, &layer.weights, nullptr, &layer.dst, same_size);
        layer.function = std::move(function);
    }

    /// Of a line so long that several sub-groups share it.
    void add_sum() {
        constexpr int length = 4096;
        Layer &layer = _layers.emplace_back();
        layer.name = "sum in F32";
        layer.src = filled(TensorInfo::vector(length, DataType::F32), input);
        layer.dst = filled(TensorInfo::vector(1, DataType::F32), weight);
        layer.expected = {0};
        for (int i = 0; i < length; ++i) layer.expected[0] += input(i);
        auto function = std::make_unique<CLReductionOperation>();
        function->configure(&layer.src, &layer.dst, 0, ReductionOperation::SUM);
        layer.function = std::move(function);
    }

    std::deque<Layer> _layers;
};

/// All of the facts that change which code the driver is given.
std::string describe_build(const DeviceFacts &facts) {
    static const uint64_t sources = hash_of_kernel_sources();
    return fmt::format(
        "known answers for kernels {:x}, {}, profile {}, ptx {}, tensor cores {}, maps {}, unit {}, inlining {}, half "
        "{}, dot products {}, sub-groups {}",
        sources, string_from_target(facts.target), facts.profile, facts.ptx, int(facts.tensor_cores), facts.tensor_maps,
        int(facts.matrix_unit), facts.forced_inlining, facts.native_half, facts.dot_products, facts.sub_groups);
}

/// What goes wrong with this context's facts, or nothing. An error is not remembered, since its cause may pass.
std::string fault_of(const CLCompileContext &context) {
    const CacheEntry verdict(context.get_device(), describe_build(context.facts()), CacheEntry::Kind::VERDICT);
    std::optional<std::string> wrong = verdict.load();
    if (!wrong) {
        const Status status = Status::of([&] {
            CLScheduler scheduler;
            scheduler.init(context);
            const CLScheduler::Scope scope(scheduler);
            wrong = KnownAnswers().run();
        });
        if (!status) return status.error_description();
        verdict.store(*wrong);
    }
    return wrong->empty() ? "" : fmt::format("a small {} gives wrong numbers", *wrong);
}

}  // namespace

DeviceFacts checked_facts(const cl::Context &context, const cl::Device &device, const DeviceFacts &usual) {
    // Without shuffles, the layers that a phone joins would be right but very slow.
    if (usual.is_mobile() && usual.sub_groups &&
        !Status::of([&] { CLCompileContext(context, device, usual).program("shuffles.cl", {}).get(); })) {
        DeviceFacts without = usual;
        without.sub_groups = false;
        return checked_facts(context, device, without);
    }

    const std::string fault = fault_of({context, device, usual});
    if (fault.empty()) return usual;

    const auto blamed = [&](DeviceFacts fewer, const char *remedy) {
        fewer.fault = fmt::format("{}{}{}, so {}", usual.fault, usual.fault.empty() ? "" : "; ", fault, remedy);
        return fewer;
    };
    if (usual.matrix_unit != MatrixUnit::NONE)
        return checked_facts(context, device,
                             blamed(with_tensor_cores(usual, TensorCores::NONE), "the matrix unit is not used"));
    if (usual.dot_products || usual.sub_groups) {
        DeviceFacts fewer = blamed(usual, "dot products and sub-groups are not used");
        fewer.dot_products = fewer.sub_groups = false;
        return checked_facts(context, device, fewer);
    }

    DeviceFacts plain =
        blamed(query_facts(device, {.portable = true, .profile = usual.profile}), "only the plainest kernels run");
    plain.forced_inlining = plain.native_half = false;
    require(
        fault_of({context, device, plain}).empty(),
        "{} with driver {} cannot be used, even with the plainest kernels: {}. Update the driver, or choose another "
        "device with ARM_LIKE_DEVICE",
        usual.name, usual.driver, fault);
    return plain;
}

CLCompileContext::CLCompileContext(const cl::Context &context, const cl::Device &device, const DeviceOptions &options)
    : CLCompileContext(context, device, query_facts(device, options)) {
    if (const char *wanted = std::getenv("ARM_LIKE_CHECK_DRIVER"); wanted && std::string_view(wanted) == "0") return;
    // Where there is no program cache, this spares all but the first context of a process.
    static std::mutex mutex;
    static auto &checked = *new std::map<std::pair<cl_device_id, std::string>, std::shared_ptr<const DeviceFacts>>;
    const std::scoped_lock lock(mutex);
    auto &known = checked[{device(), describe_build(facts())}];
    if (!known) known = std::make_shared<DeviceFacts>(checked_facts(context, device, facts()));
    _facts = known;
}

}  // namespace arm_like
