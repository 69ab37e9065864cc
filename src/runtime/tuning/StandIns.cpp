#include "src/runtime/tuning/StandIns.h"

#include <cmath>
#include <cstring>
#include <random>

#include "arm_like/core/Half.h"
#include "arm_like/runtime/CL/CLTransfer.h"
#include "src/core/Require.h"

namespace arm_like {
namespace {

/// Twice what either of two right results may be off, as a share of the largest output.
double difference_in(DataType type) {
    return type == DataType::BFLOAT16 ? 3.2e-2 : type == DataType::F16 ? 4e-3 : 4e-5;
}

/// NaN for the bits of an integer, which must match exactly.
float value_at(const uint8_t *element, DataType type) {
    if (type == DataType::F16) return *reinterpret_cast<const half *>(element);
    if (type == DataType::BFLOAT16) return *reinterpret_cast<const bfloat16 *>(element);
    if (type == DataType::QASYMM8) return *element;
    if (type == DataType::QASYMM8_SIGNED) return int8_t(*element);
    return type == DataType::F32 ? *reinterpret_cast<const float *>(element) : NAN;
}

/// Weights shrink with the length of their rows, as trained ones do. Then sums stay within F16's range, and a
/// recurrence does not magnify rounding.
float spread_for(int role, const TensorInfo &info) {
    if (role == ACL_SRC) return 1;
    const size_t rows = info.num_dimensions() > 1 ? info.dimension(info.num_dimensions() - 1) : 1;
    return std::sqrt(float(rows) / float(info.tensor_shape().total_size()));
}

template <typename Element>
void fill_randomly(CLTensor &tensor, int role) {
    constexpr size_t period = 65521;  // A prime, so that a wrong stride meets other values.
    const size_t count = tensor.info()->total_size() / sizeof(Element);
    const float spread = sizeof(Element) == 1 ? 127 : spread_for(role, *tensor.info());
    std::mt19937 random(role);
    std::uniform_real_distribution<float> value(-spread, spread);
    std::vector<Element> values(count);
    for (size_t i = 0; i < count; ++i) values[i] = i < period ? Element(value(random)) : values[i - period];
    check_cl(CLScheduler::get().queue().enqueueWriteBuffer(tensor.cl_buffer(), CL_TRUE, 0, count * sizeof(Element),
                                                           values.data()),
             "filling a tensor to tune on");
}

double largest_magnitude(const std::vector<uint8_t> &bytes, const TensorInfo &info) {
    float largest = 0;
    for (size_t at = 0, size = info.element_size(); at + size <= bytes.size(); at += size)
        if (const float value = std::abs(value_at(&bytes[at], info.data_type())); std::isfinite(value))
            largest = std::max(largest, value);
    return largest;
}

void require_close(const std::vector<uint8_t> &actual, const std::vector<uint8_t> &expected, const TensorInfo &info,
                   double tolerance) {
    const size_t size = info.element_size();
    for (size_t at = 0; at + size <= actual.size(); at += size) {
        if (std::equal(&actual[at], &actual[at] + size, &expected[at])) continue;
        const float is = value_at(&actual[at], info.data_type()), was = value_at(&expected[at], info.data_type());
        require(std::abs(is - was) <= tolerance, "its output differs from the default's at element {} of {}", at / size,
                info.describe());
    }
}

}  // namespace

StandIns::StandIns(const ITensorPack &originals, bool fast_math) : _fast_math(fast_math) {
    for (const ITensorPack::PackElement &original : originals) {
        const TensorInfo &info = *original.ctensor->info();
        CLTensor &tensor = _tensors.emplace_back(info);
        _pack.add_tensor(original.id, &tensor);
        if (is_destination_role(original.id)) {
            _outputs.push_back({&tensor});
        } else if (info.data_type() == DataType::F16) {
            fill_randomly<half>(tensor, original.id);
        } else if (info.data_type() == DataType::BFLOAT16) {
            fill_randomly<bfloat16>(tensor, original.id);
        } else if (info.data_type() == DataType::F32) {
            fill_randomly<float>(tensor, original.id);
        } else if (is_data_type_quantized(info.data_type())) {
            fill_randomly<int8_t>(tensor, original.id);
        } else {
            const auto *source = dynamic_cast<const ICLTensor *>(original.ctensor);
            require(source && source->cl_buffer()(), "tensor {} has no memory: allocate it first", info.describe());
            check_cl(CLScheduler::get().queue().enqueueCopyBuffer(source->cl_buffer(), tensor.cl_buffer(), 0, 0,
                                                                  info.total_size()),
                     "copying a tensor to tune on");
        }
    }
}

void StandIns::check(const std::function<void()> &run) {
    const cl::CommandQueue &queue = CLScheduler::get().queue();
    for (const Output &output : _outputs)  // All ones is a NaN in every type of float.
        fill_buffer(queue, output.tensor->cl_buffer(), 0xff);
    run();

    // An F32 state that is worked out from 16-bit values is no more exact than they are.
    double allowed = difference_in(_fast_math ? DataType::F16 : DataType::F32);
    for (const CLTensor &tensor : _tensors) allowed = std::max(allowed, difference_in(tensor.info()->data_type()));
    for (Output &output : _outputs) {
        const TensorInfo &info = *output.tensor->info();
        std::vector<uint8_t> bytes(info.total_size());
        check_cl(queue.enqueueReadBuffer(output.tensor->cl_buffer(), CL_TRUE, 0, bytes.size(), bytes.data()),
                 "reading an output");
        if (output.expected.empty()) {
            output.expected = std::move(bytes);
        } else if (bytes != output.expected) {
            if (is_data_type_quantized(info.data_type())) output.tolerance = 1;  // A tie may round either way.
            if (output.tolerance == 0) output.tolerance = largest_magnitude(output.expected, info) * allowed;
            require_close(bytes, output.expected, info, output.tolerance);
        }
    }
}

}  // namespace arm_like
