// arm_like.FrameReader
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/array.h>

#include "arm_like/graph/FrameReader.h"
#include "bindings/python/Arrays.h"

namespace arm_like::python {
namespace {

using Channels = std::array<float, 3>;

/// [height, width, bytes], or for NV12 and NV21 [height * 3 / 2, width]. Rows on the host may have gaps.
graph::Frame frame_over(graph::Operand &pixels, graph::PixelFormat format) {
    using enum graph::PixelFormat;
    const graph::Shape shape = shape_of(pixels);
    const int64_t bytes = format >= NV12 ? 1 : format >= RGBA ? 4 : 3;
    const bool fits = bytes == 1 ? shape.size() == 2 && shape[0] % 3 == 0 : shape.size() == 3 && shape[2] == bytes;
    if (type_of(pixels) != DataType::U8 || !fits || shape[0] * shape[1] == 0)
        throw Error(fmt::format("the frame is {} {}, but must be uint8 [{}]", name_of(type_of(pixels)), shape,
                                bytes == 1 ? "height * 3 / 2, width" : fmt::format("height, width, {}", bytes)));
    graph::Frame frame{format, shape[1], bytes == 1 ? shape[0] / 3 * 2 : shape[0]};
    auto *host = std::get_if<graph::Array>(&pixels);
    if (!host) {
        frame.pixels.bytes = std::get<graph::DeviceArray>(pixels);
        return frame;
    }

    const int64_t row = shape[1] * bytes;
    if (host->strides.back() != 1 || host->strides[1] != bytes || host->strides[0] < row) *host = host->packed();
    const int64_t pitch = shape[0] > 1 ? host->strides[0] : row;
    frame.pixels = {std::span(host->data.get(), (shape[0] - 1) * pitch + row), size_t(pitch)};
    return frame;
}

struct FrameReader {
    FrameReader(const DeviceName &name, const Channels &mean, const Channels &deviation, bool bgr, bool last,
                bool antialias, std::optional<uint8_t> letterbox)
        : device(name),
          channels_last(last),
          reader(*device.scheduler,
                 {mean, deviation, bgr, last, antialias, letterbox.has_value(), letterbox.value_or(0)}) {}

    Tensor read(nb::handle picture, const std::array<int64_t, 2> &size, const std::string &format,
                const std::optional<std::array<int64_t, 4>> &crop, int64_t channels, nb::handle type, bool bt709,
                bool full_range) {
        graph::Operand pixels = as_operand(picture, "the frame");
        graph::Frame frame = frame_over(pixels, graph::pixel_format_named(format));
        frame.bt709 = bt709, frame.full_range = full_range;
        std::optional<graph::PixelBox> box;
        if (crop) box = {(*crop)[0], (*crop)[1], (*crop)[2], (*crop)[3]};
        const graph::Shape shape =
            channels_last ? graph::Shape{1, size[0], size[1], channels} : graph::Shape{1, channels, size[0], size[1]};
        const DataType element = as_type(type);
        const nb::gil_scoped_release unlocked;
        return {reader.read(frame, shape, element, box), device.index};
    }

    Device device;
    bool channels_last;
    graph::FrameReader reader;
};

}  // namespace

void bind_frames(nb::module_ &module) {
    nb::class_<FrameReader>(module, "FrameReader",
                            "Crops, resizes, converts and normalises 8-bit frames, each in one launch.")
        .def(nb::init<const DeviceName &, const Channels &, const Channels &, bool, bool, bool,
                      std::optional<uint8_t>>(),
             nb::kw_only(), "device"_a = nb::none(), "mean"_a = Channels{0, 0, 0}, "std"_a = Channels{1, 1, 1},
             "bgr"_a = false, "channels_last"_a = false, "antialias"_a = true, "letterbox"_a = nb::none(),
             "Each channel becomes (byte / 255 - mean) / std. With `letterbox`, a picture keeps its proportions "
             "between bars of that byte.")
        .def("read", &FrameReader::read, "frame"_a, "size"_a, nb::kw_only(), "format"_a = "rgb", "crop"_a = nb::none(),
             "channels"_a = 3, "dtype"_a = "float32", "bt709"_a = false, "full_range"_a = false,
             "A Tensor of one image. `size` is (height, width), and `crop` is (x, y, width, height). `format` is rgb, "
             "bgr, rgba, bgra, nv12 or nv21.");
}

}  // namespace arm_like::python
