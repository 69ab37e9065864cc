#pragma once

#include <string>
#include <vector>

#include "arm_like/arm_like.h"
#include "src/kernels/conv/ConvProblem.h"

/// Measuring the tile core, and fitting its rates. docs/performance.md says how to use it.
namespace arm_like::fit {

/// A convolution with the padding that keeps its size, and the instructions that it may use.
struct Layer {
    /// "f16", "tf32", "f32", "int8" or "int8+residual"; then "wgmma", "mma" or "portable".
    std::string type, instructions;
    bool channels_last;
    size_t batch, channels, depth, side, filters, groups, kernel_depth, kernel_side, stride;

    bool is_int8() const { return type.starts_with("int8"); }
    /// A residual has the role ACL_SRC_3.
    ConvProblem problem() const;
    DeviceOptions device_options() const;
};

/// One layer's candidates, by name, with their times in microseconds.
struct Samples {
    Layer layer;
    std::vector<std::pair<std::string, double>> times;
};

/// The file has a line for each layer, with its fields in order, followed by an indented one for each time.
std::string to_text(const Samples &samples);
std::vector<Samples> read_samples(const std::string &path);

/// Times random layers on the default device for about so long, and prints the samples.
void collect(uint64_t seed, double seconds, bool bytes);
/// Fits the rates to the samples, prints how well they do, and rewrites the file of rates unless its path is empty.
/// Samples of bytes change only the rates named int8_.
void fit_rates(const std::vector<Samples> &samples, const std::string &rates_path);

}  // namespace arm_like::fit
