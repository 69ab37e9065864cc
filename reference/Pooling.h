#pragma once

#include <optional>

#include "reference/Data.h"

namespace reference {

/// A pooling with its data, by PyTorch's rules.
struct Pooling {
    /// In the order of the library's PoolingType.
    enum class Mode { MAX, MEAN, ROOT_MEAN_SQUARE, NORM };

    struct Result {
        double value;
        /// Where a maximum lies: among the elements of its batch item, and among the taps of its window.
        int64_t element = -1, tap = -1;
    };

    Shape input;
    Mode mode = Mode::MAX;
    Dhw kernel{1, 1, 1}, stride{1, 1, 1}, dilation{1, 1, 1}, pad{}, pad_end{};
    bool ceil = false, exclude_padding = false;
    /// Whether rounding up may add a window that starts in the padding, as in Arm Compute Library.
    bool keeps_last_window = false;
    /// The output size of an adaptive pooling, which has no other geometry.
    std::optional<Dhw> adaptive;
    std::vector<float> src;

    Shape output() const {
        Shape shape{input.batch, input.channels, adaptive.value_or(Dhw{}), input.channels_last};
        for (int i = 0; i < 3 && !adaptive; ++i) {
            const double steps =
                double(input.size[i] + pad[i] + pad_end[i] - dilation[i] * (kernel[i] - 1) - 1) / double(stride[i]);
            const auto down = int64_t(std::floor(steps)), up = int64_t(std::ceil(steps));
            shape.size[i] =
                1 + (ceil && (down < 0 || keeps_last_window || up * stride[i] < input.size[i] + pad[i]) ? up : down);
        }
        return shape;
    }

    /// About the number of taps in one window.
    int64_t terms() const {
        return adaptive ? input.pixels() / output().pixels() + 1 : kernel[0] * kernel[1] * kernel[2];
    }

    Result at(int64_t index) const {
        const auto [n, c, out] = output().place(index);
        Shape window{.size = kernel};
        Dhw start{};
        for (int i = 0; i < 3; ++i) {
            start[i] = adaptive ? out[i] * input.size[i] / (*adaptive)[i] : out[i] * stride[i] - pad[i];
            if (adaptive) window.size[i] = ((out[i] + 1) * input.size[i] - 1) / (*adaptive)[i] + 1 - start[i];
        }

        Result largest{-INFINITY};
        double sum = 0, squares = 0, count = 0;
        for (int64_t tap = 0; tap < window.pixels(); ++tap) {
            Dhw in = window.place(tap).at;
            bool overhangs = false;
            for (int i = 0; i < 3; ++i) {
                in[i] = start[i] + in[i] * dilation[i];
                overhangs |= in[i] >= input.size[i] + pad_end[i];
            }
            count += exclude_padding ? input.holds(in) : !overhangs;
            if (!input.holds(in)) continue;
            const double value = src[input.index({n, c, in})];
            sum += value;
            squares += value * value;
            if (largest.tap < 0 || value > largest.value || std::isnan(value))
                largest = {value, input.index({0, c, in}), tap};
        }
        if (mode == Mode::MAX) return largest;
        if (count == 0) return {0};
        if (mode == Mode::MEAN) return {sum / count};
        return {std::sqrt(squares / count * (mode == Mode::NORM ? double(window.pixels()) : 1))};
    }
};

}  // namespace reference
