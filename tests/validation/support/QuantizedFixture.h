#pragma once

#include "reference/QuantizedConvolution.h"
#include "src/kernels/conv/ConvProblem.h"
#include "tests/validation/support/ConvFixture.h"
#include "tests/validation/support/Selected.h"

namespace arm_like::test {

DataType type_of(const reference::Quantization &quantization);

/// A reference convolution of bytes in guarded tensors.
struct QuantizedFixture {
    struct Options {
        reference::Quantization input{0.02F, -7}, output{0.03F, 5};
        /// Their scales are chosen to fit. With `spread_zeros`, each filter's zero point is a little above the last.
        reference::Quantization weights{};
        bool spread_zeros = false;
        DataType unquantized_dst = DataType::UNKNOWN;  ///< S32 or a float, in place of `output`
        std::optional<reference::Quantization> residual;
        bool bias = true;
        ActivationLayerInfo activation{};
        GuardedTensor::Fit fit = GuardedTensor::Fit::DENSE;
        /// The byte that all inputs are and that which all weights are, in place of random ones.
        std::optional<std::pair<int, int>> constant;
    };

    QuantizedFixture(const reference::Convolution &shape, const Options &chosen);

    /// With every candidate that the current device has, and the residual.
    Selected layer();
    /// Checks the best-predicted configuration of the tile core with all these words in its name, however it ranks.
    void check_tiles(std::initializer_list<std::string> words);
    /// Runs the function, and checks that sums are exact and that bytes are the nearest.
    void check(CLFunction &function);
    /// The same for a result that is already there, against any reference.
    void check_result(GuardedTensor &result, const reference::QuantizedConvolution &reference) const;

    Options options;
    reference::QuantizedConvolution expected;
    Conv3dInfo info;
    std::vector<float> addends;  ///< The residual's bytes
    GuardedTensor src, weights, bias, residual, dst;

private:
    ConvProblem problem();
    ITensorPack pack();
};

/// Any signs, zero points, output, activation and alignment.
QuantizedFixture::Options random_quantization(reference::Random &random);

}  // namespace arm_like::test
