#include "utils/tool/Tensors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

namespace arm_like::tool {
namespace {

/// All ones is a NaN in every type of float.
template <typename Bits>
bool has_poison(const std::vector<uint8_t> &bytes) {
    const auto *first = reinterpret_cast<const Bits *>(bytes.data());
    return std::count(first, first + bytes.size() / sizeof(Bits), Bits(~Bits{})) > 0;
}

}  // namespace

TensorInfo tensor_info(const std::vector<size_t> &shape, DataType type, DataLayout layout) {
    TensorShape sizes(1);
    for (size_t d = 0; d < shape.size(); ++d) sizes.set(d, shape[shape.size() - 1 - d]);
    return {sizes, 1, type, layout};
}

VolumeShape VolumeShape::of(const NpyArray &array, bool channels_last, const std::string &flag) {
    const std::vector<size_t> &shape = array.shape;
    if (shape.size() < 3 || shape.size() > 5)
        throw Error(fmt::format("{} has shape ({}), but needs two axes besides one to three spatial ones", flag,
                                fmt::join(shape, ", ")));
    const size_t rank = shape.size() - 2, last = channels_last ? rank : rank + 1;
    const auto along = [&](size_t axis) { return axis < rank ? shape[last - axis] : 1; };
    return {rank, channels_last, shape[0], channels_last ? shape.back() : shape[1], {along(0), along(1), along(2)}};
}

VolumeShape VolumeShape::resized_to(const TensorInfo &info) const {
    using enum DataLayoutDimension;
    return {rank,
            channels_last,
            info.dimension(BATCHES),
            info.dimension(CHANNEL),
            {info.dimension(WIDTH), info.dimension(HEIGHT), rank == 3 ? info.dimension(DEPTH) : 1}};
}

TensorInfo VolumeShape::info(DataType type) const {
    if (rank == 3)
        return channels_last ? TensorInfo::ndhwc(batch, size.depth, size.height, size.width, channels, type)
                             : TensorInfo::ncdhw(batch, channels, size.depth, size.height, size.width, type);
    return channels_last ? TensorInfo::nhwc(batch, size.height, size.width, channels, type)
                         : TensorInfo::nchw(batch, channels, size.height, size.width, type);
}

std::vector<size_t> VolumeShape::array_shape() const {
    const std::array space{size.depth, size.height, size.width};
    std::vector<size_t> shape(space.end() - rank, space.end());
    shape.insert(channels_last ? shape.end() : shape.begin(), channels);
    shape.insert(shape.begin(), batch);
    return shape;
}

void VolumeFlags::add_flags(CLI::App &app) {
    add_count(app, "--batch", _batch, "Default: 1");
    add_count(app, "--channels", _channels, "The input's channels")->required();
    _size.add_flag(app, "--size", "The input's spatial size")->required();
    add_layout(app, _channels_last);
}

VolumeShape VolumeFlags::shape() const {
    const size_t rank = _size.values.size();
    return {rank, _channels_last, _batch, _channels, _size.for_rank(rank, 1)};
}

double relative_difference(const std::vector<float> &actual, const std::vector<float> &reference) {
    double differences = 0, squares = 0;
    for (size_t i = 0; i < actual.size(); ++i) {
        const double a = actual[i], b = reference[i];
        if (std::isfinite(a) && std::isfinite(b))
            differences += (a - b) * (a - b), squares += b * b;
        else if (a != b && !(std::isnan(a) && std::isnan(b)))
            return INFINITY;
    }
    return differences == 0 ? 0 : std::sqrt(differences / squares);
}

void poison(const ICLTensor &tensor) { fill_buffer(CLScheduler::get().queue(), tensor.cl_buffer(), 0xff); }

double SampledCheck::error(IFunction &function, ICLTensor &dst, size_t terms,
                           const std::function<double(size_t)> &expected) {
    const size_t count = dst.info()->tensor_shape().total_size();
    if (_samples.empty()) {
        const size_t samples = std::clamp<size_t>(20'000'000 / terms, 1024, 65536), ends = samples / 8;
        std::mt19937_64 random(count);
        for (size_t i = 0; i < std::min(count, samples); ++i) {
            const size_t index = count <= samples || i < ends ? i
                                 : i < 2 * ends               ? count - 1 - (i - ends)
                                                              : random() % count;
            _samples.emplace_back(index, expected(index));
        }
    }

    cl::CommandQueue &queue = CLScheduler::get().queue();
    const TensorInfo &info = *dst.info();
    const auto run_over = [&](uint8_t filling) {
        std::vector<uint8_t> output(info.total_size());
        fill_buffer(queue, dst.cl_buffer(), filling);
        function.run();
        check_cl(queue.enqueueReadBuffer(dst.cl_buffer(), CL_TRUE, 0, output.size(), output.data()),
                 "reading the output");
        return output;
    };
    const std::vector<uint8_t> bytes = run_over(0xff);
    // No byte is poison, but one that is not written follows what was there before.
    const bool quantized = is_data_type_quantized(info.data_type());
    if (quantized                  ? bytes != run_over(0)
        : info.element_size() == 2 ? has_poison<uint16_t>(bytes)
                                   : has_poison<uint32_t>(bytes))
        return INFINITY;
    reference::ErrorMeter meter;
    for (const auto &[index, value] : _samples) {
        const std::shared_ptr<const void> element(std::shared_ptr<void>(), &bytes[index * info.element_size()]);
        meter.add(HostArray::over({}, info.data_type(), element, info.element_size()).values<float>()[0], value);
    }
    return quantized ? meter.absolute() : meter.relative();
}

}  // namespace arm_like::tool
