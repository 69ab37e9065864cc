#include "utils/tool/FormulaWorkload.h"

namespace arm_like::tool {
namespace {

reference::Place sizes_of(const TensorInfo &info) {
    reference::Place sizes{};
    std::ranges::copy(info.tensor_shape(), sizes.begin());
    return sizes;
}

}  // namespace

FormulaWorkload::Input &FormulaWorkload::add(const TensorInfo &info,
                                             const std::function<std::vector<float>(size_t)> &values) {
    // The device refuses sizes that are too large before the host tries to fill them.
    Input &in = _inputs.emplace_back(Input{{sizes_of(info)}, CLTensor(info)});
    write_tensor(in.tensor, in.values = values(info.tensor_shape().total_size()));
    return in;
}

FormulaWorkload::Input &FormulaWorkload::input(const std::vector<size_t> &shape, DataLayout layout) {
    if (is_data_type_quantized(_type)) {
        Input &in = add(as_int8(tensor_info(shape, _type, layout), input_bytes),
                        [&](size_t count) { return input_bytes.bytes(reference::Random(_inputs.size()), count); });
        for (float &value : in.values) value = (value - input_bytes.zero) * input_bytes.scale;
        return in;
    }
    return add(tensor_info(shape, _type, layout),
               [&](size_t count) { return random_for(_type, _inputs.size()).values(count, _type != DataType::F32); });
}

FormulaWorkload::Input &FormulaWorkload::integers(const std::vector<size_t> &shape, DataType type, int low, int high) {
    return add(tensor_info(shape, type), [&](size_t count) {
        reference::Random random(_inputs.size());
        std::vector<float> values(count);
        for (float &value : values) value = float(random.between(low, high));
        return values;
    });
}

Accuracy FormulaWorkload::check() {
    const reference::Place sizes = sizes_of(*dst.info());
    if (is_data_type_quantized(dst.info()->data_type())) {
        const UniformQuantizationInfo given = dst.info()->quantization_info().uniform();
        const auto steps = [&](size_t index) {
            return reference::Quantization{given.scale, given.offset}.steps(
                expected(reference::place_in(sizes, int64_t(index))));
        };
        return {_check.error(*_function, dst, terms, steps), reference::step_tolerance};
    }
    return {_check.error(*_function, dst, terms,
                         [&](size_t index) { return expected(reference::place_in(sizes, int64_t(index))); }),
            is_exact ? 0 : tolerance_for(_type, _fast_math && multiplies)};
}

double FormulaWorkload::bytes() const {
    double read = 0;
    for (const Input &in : _inputs) read += double(in.tensor.info()->total_size());
    return bytes_read.value_or(read) + double(dst.info()->total_size() + second_dst.info()->total_size());
}

}  // namespace arm_like::tool
