#pragma once

#include <cmath>
#include <stdexcept>
#include <string>

namespace reference {

/// An activation function by its lower-case name, with its parameters.
struct Activation {
    std::string name = "identity";
    double a = 0, b = 0;

    double operator()(double x) const {
        if (name == "identity" || std::isnan(x)) return x;
        if (name == "logistic") return 1 / (1 + std::exp(-x));
        if (name == "tanh") return a * std::tanh(b * x);
        if (name == "relu") return std::fmax(0, x);
        if (name == "bounded_relu") return std::fmin(a, std::fmax(0, x));
        if (name == "lu_bounded_relu") return std::fmin(a, std::fmax(b, x));
        if (name == "leaky_relu") return x > 0 ? x : a * x;
        if (name == "soft_relu") return x > 40 ? x : std::log1p(std::exp(x));
        if (name == "elu") return x >= 0 ? x : a * (std::exp(x) - 1);
        if (name == "abs") return std::abs(x);
        if (name == "square") return x * x;
        if (name == "sqrt") return std::sqrt(x);
        if (name == "linear") return a * x + b;
        if (name == "hard_swish") return x * std::fmin(6, std::fmax(0, x + 3)) / 6;
        if (name == "swish") return x / (1 + std::exp(-a * x));
        if (name == "gelu") return x * (1 + std::erf(x / std::sqrt(2.0))) / 2;
        if (name == "hard_sigmoid") return std::fmin(1, std::fmax(0, a * x + b));
        throw std::invalid_argument("no reference for activation " + name);
    }
};

}  // namespace reference
