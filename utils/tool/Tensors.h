#pragma once

#include <functional>

#include "arm_like/core/Npy.h"
#include "reference/Quantization.h"
#include "utils/tool/Flags.h"
#include "utils/tool/Problem.h"

/// Between the tool's arrays and the library's tensors.
namespace arm_like::tool {

/// A source of values for tensors of this type.
inline reference::Random random_for(DataType type, uint64_t seed) {
    return reference::Random(seed, type == DataType::BFLOAT16 ? 8 : 11);
}

/// The error that a result of this type may have, from that for F32 and that for F16 or fast math.
inline double tolerance_for(DataType type, bool fast_math = false, double strict = reference::f32_tolerance,
                            double reduced = reference::reduced_tolerance) {
    if (type == DataType::BFLOAT16) return reference::bf16_coarseness * reduced;
    return type == DataType::F16 || fast_math ? reduced : strict;
}

/// The inputs of --type int8, where no flag says more. F32 holds each of their real numbers exactly.
inline constexpr reference::Quantization input_bytes{1.F / 64, -3};

/// How the tool describes a tensor for --type int8.
inline TensorInfo as_int8(TensorInfo info, const reference::Quantization &quantization) {
    return info.set_data_type(DataType::QASYMM8_SIGNED).set_quantization_info({quantization.scale, quantization.zero});
}

/// A dense tensor with an array's sizes, outermost first.
TensorInfo tensor_info(const std::vector<size_t> &shape, DataType type, DataLayout layout = DataLayout::NCHW);

inline reference::Dhw dhw(const Size3D &s) { return {int64_t(s.depth), int64_t(s.height), int64_t(s.width)}; }

/// A batch of signals, images or volumes, as the tool's users write their shapes.
struct VolumeShape {
    size_t rank;  ///< The number of spatial axes
    bool channels_last;
    size_t batch, channels;
    Size3D size;

    /// Throws unless the array has three to five axes. `flag` names it.
    static VolumeShape of(const NpyArray &array, bool channels_last, const std::string &flag);
    /// The sizes of `info`, with this rank and order.
    VolumeShape resized_to(const TensorInfo &info) const;

    TensorInfo info(DataType type) const;
    std::vector<size_t> array_shape() const;
    reference::Shape for_reference() const { return {int64_t(batch), int64_t(channels), dhw(size), channels_last}; }
};

/// --batch, --channels, --size and --layout.
class VolumeFlags {
public:
    void add_flags(CLI::App &app);
    VolumeShape shape() const;

private:
    size_t _batch = 1, _channels = 1;
    Sizes _size;
    bool _channels_last = true;
};

/// The root mean square of the differences, as a share of that of the reference. An infinity or a NaN must be in both.
double relative_difference(const std::vector<float> &actual, const std::vector<float> &reference);

/// Makes every element of a dense tensor of floats a NaN.
void poison(const ICLTensor &tensor);

/// Compares a function's dense output with a reference. A large one is compared at its ends and at seeded random
/// places, and searched for poison everywhere.
class SampledCheck {
public:
    /// Poisons `dst`, runs the function, and returns the error, in steps if `dst` is quantised. `expected` is given an
    /// index in reading order, and costs about `terms` operations; its values are kept for the next call.
    double error(IFunction &function, ICLTensor &dst, size_t terms, const std::function<double(size_t)> &expected);

private:
    std::vector<std::pair<size_t, double>> _samples;
};

}  // namespace arm_like::tool
