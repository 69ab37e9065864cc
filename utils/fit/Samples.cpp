#include "utils/fit/Samples.h"

#include <fstream>
#include <sstream>

#include "src/core/Require.h"

namespace arm_like::fit {
namespace {

TensorInfo layer_tensor(const Layer &layer, size_t count, size_t channels, size_t depth, size_t side) {
    const DataType type = layer.is_int8()       ? DataType::QASYMM8_SIGNED
                          : layer.type == "f16" ? DataType::F16
                                                : DataType::F32;
    if (layer.depth == 1)
        return layer.channels_last ? TensorInfo::nhwc(count, side, side, channels, type)
                                   : TensorInfo::nchw(count, channels, side, side, type);
    return layer.channels_last ? TensorInfo::ndhwc(count, depth, side, side, channels, type)
                               : TensorInfo::ncdhw(count, channels, depth, side, side, type);
}

}  // namespace

ConvProblem Layer::problem() const {
    Layer planar = *this;
    planar.channels_last = channels_last && depth == 1;
    TensorInfo src = layer_tensor(*this, batch, channels, depth, side), dst;
    TensorInfo weights = layer_tensor(planar, filters, channels / groups, kernel_depth, kernel_side);
    if (is_int8()) src.set_quantization_info(1.F), weights.set_quantization_info(1e-3F);
    ConvProblem conv = ConvProblem::of(&src, &weights, nullptr, &dst,
                                       {.stride = {stride, stride, 1},
                                        .padding = {kernel_side / 2, kernel_side / 2, kernel_depth / 2},
                                        .enable_fast_math = type == "tf32",
                                        .num_groups = unsigned(groups)});
    if (type.ends_with("+residual")) conv.residual = {conv.dst, conv.dst.info, ACL_SRC_3};
    return conv;
}

DeviceOptions Layer::device_options() const {
    return {instructions == "portable", instructions == "mma" ? TensorCores::MMA : TensorCores::WGMMA};
}

std::string to_text(const Samples &samples) {
    const Layer &l = samples.layer;
    std::string text =
        fmt::format("{} {} {:d} {} {} {} {} {} {} {} {} {}\n", l.type, l.instructions, l.channels_last, l.batch,
                    l.channels, l.depth, l.side, l.filters, l.groups, l.kernel_depth, l.kernel_side, l.stride);
    for (const auto &[name, us] : samples.times) text += fmt::format(" {:.2f} {}\n", us, name);
    return text;
}

std::vector<Samples> read_samples(const std::string &path) {
    std::ifstream file(path);
    require(file.is_open(), "cannot read {}", path);
    std::vector<Samples> all;
    for (std::string line; std::getline(file, line);) {
        std::erase(line, '\r');
        if (line.empty() || line.starts_with('#')) continue;
        std::istringstream words(line);
        if (line.starts_with(' ') && !all.empty()) {
            auto &[name, us] = all.back().times.emplace_back();
            std::getline(words >> us >> std::ws, name);
        } else {
            Layer &l = all.emplace_back().layer;
            words >> l.type >> l.instructions >> l.channels_last >> l.batch >> l.channels >> l.depth >> l.side >>
                l.filters >> l.groups >> l.kernel_depth >> l.kernel_side >> l.stride;
        }
        require(!words.fail(), "{} has a line that is neither a layer nor a time: {}", path, line);
    }
    return all;
}

}  // namespace arm_like::fit
