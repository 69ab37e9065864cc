// A channel whose weights have all but vanished gets a tiny scale, and so a bias that fills S32 or exceeds it. Its sums
// could then wrap. Such a filter gets coarser steps: what its weights lose is about a millionth of that bias.
#include "src/graph/ByteBias.h"

#include <cmath>

#include "src/graph/Folding.h"
#include "src/graph/FoldingMemo.h"

namespace arm_like::graph {
namespace {

/// It leaves the other half of S32 to the products.
constexpr double largest_bias = 1 << 30;

/// Divides the distance of each filter's weights from their zero point by its factor.
Array coarsened(const Array &weights, const QuantizationInfo &info, const std::vector<float> &factors) {
    using enum Operation;
    Shape along_filters(weights.shape.size(), 1);
    along_filters[0] = weights.shape[0];
    std::vector<float> zeros(factors.size());
    for (size_t filter = 0; filter < zeros.size(); ++filter) zeros[filter] = float(info.at(filter).offset);
    const Array zero = Array::of(along_filters, zeros);
    const Array divisors = Array::of(along_filters, factors);
    return FoldingMemo::recall("coarsened", {weights, zero, divisors}, [&] {
        const Array centred = combined(SUBTRACT, {weights, zero}, DataType::F32);
        const Array divided = combined(DIVIDE, {centred, divisors}, DataType::F32);
        return combined(ADD, {combined(ROUND, {divided}, DataType::F32), zero}, DataType::F32).cast(weights.type);
    });
}

}  // namespace

bool quantize_bias(Program &program, Node &convolution) {
    Value &bias = convolution.inputs[op::Convolution::BIAS], &weights = convolution.inputs[op::Convolution::WEIGHTS];
    if (!program[bias].constant) return false;
    QuantizationInfo &info = convolution.quantization->weights;
    std::vector<double> steps = program[bias].constant->values<double>();
    std::vector<float> factors(steps.size()), scales(steps.size());
    for (size_t filter = 0; filter < steps.size(); ++filter) {
        const double exact = steps[filter] / (convolution.quantization->src.uniform().scale * info.at(filter).scale);
        factors[filter] = float(std::exp2(std::max(0., std::ceil(std::log2(std::abs(exact) / largest_bias)))));
        scales[filter] = factors[filter] * info.at(filter).scale;
        steps[filter] = std::rint(exact / factors[filter]);
        if (!std::isfinite(steps[filter]) || !std::isfinite(scales[filter])) return false;
    }
    if (std::ranges::max(factors) > 1) {
        const auto fine = program[weights].constant;
        if (!fine) return false;
        weights = program.add_folded(fine->shape, [&] { return coarsened(*fine, info, factors); });
        info = {scales, info.offset()};
    }
    bias = program.add_given(Array::of({std::ssize(steps)}, steps).cast(DataType::S32));
    return true;
}

}  // namespace arm_like::graph
