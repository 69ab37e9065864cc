#pragma once

#include <utility>

#include "reference/Convolution.h"
#include "reference/Quantization.h"

namespace reference {

/// A convolution of bytes. F64 holds its sums exactly.
struct QuantizedConvolution {
    /// Signed bytes, with scales that make the real outputs of random data about as large as 1.
    explicit QuantizedConvolution(Convolution shape, int zero_point = 0)
        : activation(std::exchange(shape.activation, {})),
          sums(std::move(shape)),
          input{0.02F, zero_point},
          output{0.03F, zero_point},
          filters(sums.filters) {
        fit_scales();
    }

    /// Gives the filters such scales again, after a change of zero points.
    void fit_scales() {
        for (size_t f = 0; f < filters.size(); ++f)
            filters[f].scale = float((0.6 + 0.1 * double(f % 7)) / input.scale / typical_sum(filters[f]));
    }

    void randomise(Random &random, bool with_bias) {
        sums.src.resize(sums.input.count());
        for (float &value : sums.src) value = input.centred(random);
        sums.weights.resize(sums.weight_shape().count());
        for (size_t i = 0; i < sums.weights.size(); ++i) sums.weights[i] = filters[i / sums.terms()].centred(random);
        sums.bias = random.integers(with_bias ? sums.filters : 0, 20000);
    }

    std::vector<float> filter_scales() const {
        std::vector<float> scales(filters.size());
        std::ranges::transform(filters, scales.begin(), &Quantization::scale);
        return scales;
    }
    std::vector<float> stored_src() const {
        std::vector<float> bytes = sums.src;
        for (float &byte : bytes) byte += float(input.zero);
        return bytes;
    }
    std::vector<float> stored_weights() const {
        std::vector<float> bytes = sums.weights;
        for (size_t i = 0; i < bytes.size(); ++i) {
            const Quantization &filter = filters[i / sums.terms()];
            bytes[i] += float(filter.zero);
        }
        return bytes;
    }

    double real(int64_t index, double residual = 0) const {
        return activation(sums.at(index) * input.scale * filters[sums.output().place(index).c].scale + residual);
    }
    double at(int64_t index, double residual = 0) const { return output.steps(real(index, residual)); }

    Activation activation;
    Convolution sums;  ///< Of the bytes less their zero points, so that padding is zero
    Quantization input, output;
    std::vector<Quantization> filters;

private:
    /// Where both zero points are off centre, the products do not cancel.
    double typical_sum(const Quantization &filter) const {
        const double terms = double(sums.terms());
        const double mean = (input.least() + 127.5 - input.zero) * (filter.least() + 127.5 - filter.zero);
        return std::hypot(std::sqrt(terms) * input.spread() * filter.spread(), terms * mean);
    }
};

}  // namespace reference
