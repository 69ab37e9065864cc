#pragma once

#include "reference/Activation.h"
#include "reference/Data.h"

namespace reference {

/// A convolution with its data. The weights are a batch of filters, in the layout of the input.
struct Convolution {
    Shape input;
    int64_t filters = 1, groups = 1;
    Dhw kernel{1, 1, 1}, stride{1, 1, 1}, dilation{1, 1, 1}, pad{}, pad_end{};
    Activation activation;
    std::vector<float> src, weights, bias;

    Shape weight_shape() const { return {filters, input.channels / groups, kernel, input.channels_last}; }

    Shape output() const {
        Shape shape{input.batch, filters, {}, input.channels_last};
        for (int i = 0; i < 3; ++i)
            shape.size[i] = (input.size[i] + pad[i] + pad_end[i] - dilation[i] * (kernel[i] - 1) - 1) / stride[i] + 1;
        return shape;
    }

    /// The number of products in one output.
    int64_t terms() const { return weight_shape().count() / filters; }

    /// Random data whose outputs are about as large as its inputs.
    void randomise(Random &random, bool narrow, bool with_bias) {
        src = random.values(input.count(), narrow);
        weights = random.values(weight_shape().count(), narrow, 1 / std::sqrt(static_cast<float>(terms())));
        bias = random.values(with_bias ? filters : 0, narrow);
    }

    double at(int64_t index) const {
        const Shape filter = weight_shape();
        const auto [n, f, out] = output().place(index);
        const int64_t first_channel = f / (filters / groups) * filter.channels;
        double sum = bias.empty() ? 0 : bias[f];
        for (Dhw k{}; k[0] < kernel[0]; ++k[0])
            for (k[1] = 0; k[1] < kernel[1]; ++k[1])
                for (k[2] = 0; k[2] < kernel[2]; ++k[2]) {
                    Dhw in{};
                    for (int i = 0; i < 3; ++i) in[i] = out[i] * stride[i] - pad[i] + k[i] * dilation[i];
                    if (!input.holds(in)) continue;
                    for (int64_t c = 0; c < filter.channels; ++c)
                        sum += double{src[input.index({n, first_channel + c, in})]} * weights[filter.index({f, c, k})];
                }
        return activation(sum);
    }
};

}  // namespace reference
