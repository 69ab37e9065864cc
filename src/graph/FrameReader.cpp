#include "arm_like/graph/FrameReader.h"

#include <cmath>
#include <mutex>

#include "arm_like/runtime/CL/CLSubTensor.h"
#include "src/core/Arithmetic.h"
#include "src/core/Checks.h"
#include "src/core/HostArrays.h"
#include "src/core/Text.h"
#include "src/graph/PortArrays.h"
#include "src/kernels/FrameKernel.h"

namespace arm_like::graph {
namespace {

struct PixelLayout {
    const char *name;
    int bytes;
    bool swapped;
};

/// In the order of PixelFormat.
constexpr std::array<PixelLayout, 6> pixel_layouts{{{"rgb", 3, false},
                                                    {"bgr", 3, true},
                                                    {"rgba", 4, false},
                                                    {"bgra", 4, true},
                                                    {"nv12", 1, false},
                                                    {"nv21", 1, true}}};
/// F32 then still tells places apart to a 256th of a pixel.
constexpr int64_t longest_side = 1 << 16;

/// Some rows of a plane.
struct PlaneRows {
    int64_t start, pitch, row_bytes, rows;

    int64_t bytes() const { return (rows - 1) * pitch + row_bytes; }
    PlaneRows from(int64_t first, int64_t end) const { return {start + first * pitch, pitch, row_bytes, end - first}; }
};

PlaneRows rows_of(const Frame::Plane &plane, PlaneRows all, const char *name) {
    require(all.pitch >= all.row_bytes, "the pitch of the {} is {}, but a row has {} bytes", name, all.pitch,
            all.row_bytes);
    require(all.pitch <= INT32_MAX && all.bytes() <= INT32_MAX, "the {} would span 2 GiB or more", name);
    const auto *host = std::get_if<0>(&plane.bytes);
    const int64_t given = host ? host->size() : std::get<DeviceArray>(plane.bytes).bytes();
    require(all.start + all.bytes() <= given, "the frame's {} need {} bytes, but there are {}", name,
            all.start + all.bytes(), given);
    return all;
}

/// The shares of red, green and blue in luma.
std::array<float, 3> luma_shares(bool bt709) {
    return bt709 ? std::array{.2126F, .7152F, .0722F} : std::array{.299F, .587F, .114F};
}

void set_colours(FrameKernel::Arguments &arguments, const Frame &frame, const FrameOptions &options, int64_t channels) {
    const auto [red, green, blue] = luma_shares(frame.bt709);
    const float span = frame.full_range ? 2 : 2 * 255.F / 224, to_red = span * (1 - red), to_blue = span * (1 - blue);
    arguments.yuv = {{to_red, to_blue * blue / green, to_red * red / green, to_blue}};
    arguments.luma = frame.full_range ? cl_float2{{0, 1}} : cl_float2{{16, 255.F / 219}};
    for (int c = 0; c < 3; ++c) {
        std::array<float, 3> shares{};
        shares[options.bgr ? 2 - c : c] = 1;
        if (channels == 1) shares = {red, green, blue};
        for (int i = 0; i < 3; ++i) arguments.mix.s[4 * c + i] = shares[i] / 255 / options.deviation[c];
        arguments.mix.s[4 * c + 3] = -options.mean[c] / options.deviation[c];
        arguments.mix.s[12 + c] = options.fill;
    }
}

PixelBox letterbox_of(const PixelBox &crop, int64_t width, int64_t height) {
    const double scale = std::min(double(width) / crop.width, double(height) / crop.height);
    const auto scaled = [&](int64_t side) { return std::max<int64_t>(1, std::llround(side * scale)); };
    return {(width - scaled(crop.width)) / 2, (height - scaled(crop.height)) / 2, scaled(crop.width),
            scaled(crop.height)};
}

cl_int4 four_ints(int64_t a, int64_t b, int64_t c, int64_t d) { return {{cl_int(a), cl_int(b), cl_int(c), cl_int(d)}}; }

TensorDescriptor packed_port(const Shape &shape, DataType type) {
    return TensorDescriptor::Builder().id(0).dimensions(shape).data_type(type).build();
}

}  // namespace

PixelFormat pixel_format_named(const std::string &name) {
    const auto *found = std::ranges::find(pixel_layouts, lower_case(name), &PixelLayout::name);
    require(found != pixel_layouts.end(), "the pixel format is \"{}\", but must be rgb, bgr, rgba, bgra, nv12 or nv21",
            name);
    return PixelFormat(found - pixel_layouts.begin());
}

struct FrameReader::State {
    State(CLScheduler given, const FrameOptions &chosen) : scheduler(std::move(given)), options(chosen) {}
    State(const State &) = delete;
    State &operator=(const State &) = delete;
    ~State() { queue.finish(); }

    /// Only these rows are uploaded.
    DeviceArray on_device(const Frame::Plane &plane, const PlaneRows &rows, PortArrays &arrays) {
        const Shape shape{rows.bytes()};
        if (const auto *array = std::get_if<DeviceArray>(&plane.bytes)) {
            require(array->queue == queue, "the frame belongs to another device or queue");
            return {shape, DataType::U8, array->buffer, array->offset_in_bytes + rows.start, queue};
        }
        const Array bytes =
            Array::over(shape, DataType::U8, unowned(std::get<0>(plane.bytes).data() + rows.start), rows.bytes());
        return arrays.upload(packed_port(shape, DataType::U8), bytes, scheduler, &courier);
    }

    /// Returns where the crop goes.
    PixelBox aim(FrameKernel::Arguments &arguments, const TensorInfo &input, const PixelBox &crop) const {
        const bool is_last = options.channels_last || input.data_layout() == DataLayout::NHWC;
        const size_t x = is_last, y = x + 1, c = is_last ? 0 : 2;
        const int64_t width = input.dimension(x), height = input.dimension(y), channels = input.dimension(c);
        require(input.num_dimensions() <= 4 && (channels == 1 || channels == 3),
                "the input {} must be images of 1 or 3 channels", input.describe());
        require(input.total_size() <= INT32_MAX, "the input {} spans 2 GiB or more", input.describe());
        const auto step = [&](size_t axis) { return int64_t(input.strides_in_bytes()[axis] / input.element_size()); };
        const PixelBox place = options.letterbox ? letterbox_of(crop, width, height) : PixelBox{0, 0, width, height};
        arguments.place = four_ints(place.x, place.y, place.width, place.height);
        arguments.sizes = four_ints(width, height, channels, options.antialias);
        arguments.steps = four_ints(step(x), step(y), step(c), 0);
        return place;
    }

    PixelBox read(const Frame &frame, ICLTensor &input, const std::optional<PixelBox> &given_crop, int64_t image) {
        require(size_t(frame.format) < pixel_layouts.size(), "there is no pixel format {}", int(frame.format));
        const PixelLayout &layout = pixel_layouts[size_t(frame.format)];
        require(frame.width > 0 && frame.height > 0 && std::max(frame.width, frame.height) <= longest_side,
                "the frame is {}x{}, but its sides must be from 1 to {}", frame.width, frame.height, longest_side);
        const PixelBox crop = given_crop.value_or(PixelBox{0, 0, frame.width, frame.height});
        require(crop.x >= 0 && crop.y >= 0 && crop.width > 0 && crop.height > 0 && crop.width <= frame.width - crop.x &&
                    crop.height <= frame.height - crop.y,
                "the crop of {}x{} at ({}, {}) is not within the frame of {}x{}", crop.width, crop.height, crop.x,
                crop.y, frame.width, frame.height);
        const TensorInfo &info = require_float_tensor(input.info(), "the input");
        require(input.cl_buffer()() != nullptr, "the input has no memory: allocate it first");
        require(size_t(image) < info.dimension(3), "the input {} has no image {}", info.describe(), image);
        TensorShape one_image = info.tensor_shape();
        one_image.set(3, 1);
        CLSubTensor dst(&input, one_image, Coordinates(0, 0, 0, image));

        FrameKernel::Arguments arguments{};
        const PixelBox place = aim(arguments, *dst.info(), crop);
        set_colours(arguments, frame, options, arguments.sizes.s[2]);
        // Pairs of rows share their chroma.
        const int64_t top = crop.y / 2 * 2, bottom = crop.y + crop.height, row_bytes = frame.width * layout.bytes;
        arguments.crop = four_ints(crop.x, crop.y - top, crop.width, crop.height);
        const auto pitch_of = [](const Frame::Plane &plane, int64_t packed) {
            return plane.pitch > 0 ? int64_t(plane.pitch) : packed;
        };
        const PlaneRows rows =
            rows_of(frame.pixels, {0, pitch_of(frame.pixels, row_bytes), row_bytes, frame.height}, "pixels");
        const Frame::Plane &second = frame.chroma ? *frame.chroma : frame.pixels;
        const int64_t pair_bytes = round_up(frame.width, 2);
        PlaneRows pairs{frame.chroma ? 0 : frame.height * rows.pitch, pitch_of(second, pair_bytes), pair_bytes,
                        ceil_div(frame.height, 2)};
        if (layout.bytes == 1) rows_of(second, pairs, "chroma pairs");
        arguments.pitches = {{cl_int(rows.pitch), cl_int(pairs.pitch)}};

        FrameKernel &kernel = kernels[{frame.format, info.data_type()}];
        if (!kernel.program().valid())
            kernel.configure(scheduler.compile_context(), layout.bytes, layout.swapped, info.data_type());
        kernel.arguments = arguments;
        CLTensor pixels = on_device(frame.pixels, rows.from(top, bottom), staging[0]).tensor(), chroma;
        if (layout.bytes == 1)
            chroma = on_device(second, pairs.from(top / 2, ceil_div(bottom, 2)), staging[1]).tensor();
        ITensorPack pack{{ACL_SRC_0, &pixels}, {ACL_SRC_1, layout.bytes == 1 ? &chroma : &pixels}, {ACL_DST, &dst}};
        kernel.run_op(pack, kernel.window(), queue);
        for (PortArrays &plane : staging) plane.mark_read(scheduler);
        return place;
    }

    CLScheduler scheduler, courier;
    cl::CommandQueue queue = scheduler.queue();
    FrameOptions options;
    std::mutex mutex;
    std::map<std::pair<PixelFormat, DataType>, FrameKernel> kernels;
    std::array<PortArrays, 2> staging;
    PortArrays results;
};

FrameReader::FrameReader(const CLScheduler &scheduler, const FrameOptions &options)
    : _state(std::make_unique<State>(scheduler, options)) {
    for (size_t c = 0; c < 3; ++c)
        require(std::isfinite(options.mean[c]) && std::isnormal(options.deviation[c]),
                "the mean is {} and the deviation {}", options.mean[c], options.deviation[c]);
}
FrameReader::FrameReader(FrameReader &&) noexcept = default;
FrameReader &FrameReader::operator=(FrameReader &&) noexcept = default;
FrameReader::~FrameReader() = default;

PixelBox FrameReader::read(const Frame &frame, ICLTensor &input, const std::optional<PixelBox> &crop, int64_t image) {
    const std::scoped_lock lock(_state->mutex);
    const CLScheduler::Scope scope(_state->scheduler);
    return _state->read(frame, input, crop, image);
}

DeviceArray FrameReader::read(const Frame &frame, const Shape &shape, DataType type,
                              const std::optional<PixelBox> &crop) {
    require(shape.size() == 3 || (shape.size() == 4 && shape[0] == 1), "the shape {} is not that of one image", shape);
    const std::scoped_lock lock(_state->mutex);
    const CLScheduler::Scope scope(_state->scheduler);
    DeviceArray array = _state->results.unused(packed_port(shape, type), _state->scheduler);
    CLTensor input = array.tensor();
    _state->read(frame, input, crop, 0);
    return array;
}

}  // namespace arm_like::graph
