// FrameReader, and what else an app needs of a Runner.
#include <cmath>
#include <future>
#include <random>

#include "arm_like/graph/Runner.h"
#include "tests/validation/support/DriverSpy.h"
#include "tests/validation/support/Harness.h"

namespace arm_like::test {
namespace {

using graph::Frame;
using graph::FrameOptions;
using graph::FrameReader;
using graph::PixelBox;
using graph::PixelFormat;
using Colour = std::array<double, 3>;

/// A frame of noise with gaps between its rows, and its colours as the standards define them.
struct NoisyFrame {
    NoisyFrame(PixelFormat format, int64_t width, int64_t height, int bytes)
        : pixel_bytes(bytes),
          pitch(width * bytes + 5),
          noise(pitch * height * 2),
          frame{format, width, height, {std::as_bytes(std::span(noise)), size_t(pitch)}} {
        std::ranges::generate(noise, std::minstd_rand(width));
    }

    Colour at(int64_t x, int64_t y) const {
        const uint8_t *p = &noise[y * pitch + x * pixel_bytes],
                      *pair = &noise[(frame.height + y / 2) * pitch + x / 2 * 2];
        if (frame.format == PixelFormat::RGB) return {1. * p[0], 1. * p[1], 1. * p[2]};
        if (frame.format == PixelFormat::BGRA) return {1. * p[2], 1. * p[1], 1. * p[0]};
        const double u = pair[frame.format == PixelFormat::NV21] - 128,
                     v = pair[frame.format == PixelFormat::NV12] - 128, l = 1.164384 * (*p - 16);
        Colour colour = frame.bt709 ? Colour{*p + 1.5748 * v, *p - 0.187324 * u - 0.468124 * v, *p + 1.8556 * u}
                                    : Colour{l + 1.596027 * v, l - 0.391762 * u - 0.812968 * v, l + 2.017232 * u};
        for (double &channel : colour) channel = std::clamp(channel, 0., 255.);
        return colour;
    }

    /// Every pixel of the crop, weighted by its distance.
    double resized(const PixelBox &crop, const PixelBox &place, bool antialias, int64_t x, int64_t y,
                   int channel) const {
        const auto weight = [&](int64_t from, int64_t inputs, int64_t to, int64_t outputs) {
            const double scale = double(inputs) / outputs;
            return std::max(0., 1 - std::abs(from + .5 - (to + .5) * scale) / (antialias ? std::max(scale, 1.) : 1));
        };
        double sum = 0, total = 0;
        for (int64_t j = 0; j < crop.height; ++j)
            for (int64_t i = 0; i < crop.width; ++i) {
                const double w =
                    weight(i, crop.width, x - place.x, place.width) * weight(j, crop.height, y - place.y, place.height);
                sum += w * at(crop.x + i, crop.y + j)[channel], total += w;
            }
        return sum / total;
    }

    int64_t pixel_bytes, pitch;
    std::vector<uint8_t> noise;
    Frame frame;
};

/// Reads into the second of two images of 12x9, which has gaps.
void check_frame(const NoisyFrame &noisy, const FrameOptions &options, const PixelBox &crop, const PixelBox &place,
                 DataType type = DataType::F32) {
    constexpr int64_t width = 12, height = 9, image = 3 * width * height;
    const bool last = options.channels_last;
    GuardedTensor input(TensorInfo(last ? TensorShape(3, width, height, 2) : TensorShape(width, height, 3, 2), 1, type),
                        std::vector<float>(2 * image), GuardedTensor::Fit::RAGGED);
    CHECK(FrameReader(CLScheduler::get(), options).read(noisy.frame, input, crop, 1) == place);
    const auto expected = [&](int64_t i) {
        if (i < image) return 0.;
        i -= image;
        const int64_t c = last ? i % 3 : i / (width * height), pixel = last ? i / 3 : i % (width * height),
                      x = pixel % width, y = pixel / width;
        const bool inside = x >= place.x && x < place.x + place.width && y >= place.y && y < place.y + place.height;
        const double byte =
            inside ? noisy.resized(crop, place, options.antialias, x, y, options.bgr ? 2 - c : c) : options.fill;
        return (byte / 255 - options.mean[c]) / options.deviation[c];
    };
    CHECK(relative_error(input.read(), expected) <= tolerance_for(type));
}

graph::Graph running_total(const graph::Operands &inputs) {
    graph::Graph graph;
    const auto input = [&](const char *name) { return graph.input(name, shape_of(inputs.at(name)), DataType::F32); };
    graph.output(graph.add(input("x"), input("before")), "total");
    return graph;
}

}  // namespace

TEST_SUITE_BEGIN("Frames");

TEST_CASE("a frame is cropped, resized, converted and normalised") {
    const FrameOptions usual{.mean = {.4F, .5F, .6F}, .deviation = {.2F, .3F, .25F}};
    const PixelBox whole{0, 0, 12, 9};
    const NoisyFrame rgb(PixelFormat::RGB, 41, 33, 3);
    check_frame(rgb, usual, {0, 0, 41, 33}, whole);
    check_frame(rgb, {.antialias = false}, {2, 3, 39, 30}, whole);
    check_frame(rgb, {.bgr = true, .channels_last = true}, {36, 30, 5, 3}, whole);
    check_frame(rgb, {.letterbox = true, .fill = 114}, {1, 1, 40, 10}, {0, 3, 12, 3});
    check_frame(NoisyFrame(PixelFormat::BGRA, 12, 9, 4), usual, whole, whole, DataType::F16);
    check_frame(NoisyFrame(PixelFormat::NV12, 31, 23, 1), usual, {3, 5, 28, 18}, whole);

    NoisyFrame apart(PixelFormat::NV21, 30, 20, 1);
    apart.frame.bt709 = apart.frame.full_range = true;
    const auto pairs = std::span(apart.noise).subspan(20 * apart.pitch);
    const auto on_device = graph::Array::of({std::ssize(pairs)}, std::vector(pairs.begin(), pairs.end()));
    apart.frame.chroma = {graph::DeviceArray::upload(on_device, CLScheduler::get()), size_t(apart.pitch)};
    check_frame(apart, usual, {1, 3, 20, 17}, whole);
}

TEST_CASE("a frame takes one launch whatever its size, and one that cannot be right is refused") {
    FrameReader reader(CLScheduler::get());
    NoisyFrame noisy(PixelFormat::RGB, 400, 300, 3);
    const auto read = [&](const graph::Shape &shape, std::optional<PixelBox> crop = {}) {
        return reader.read(noisy.frame, shape, DataType::F32, crop);
    };
    read({1, 3, 20, 20});
    const DriverSpy spy;
    const Colour colour = noisy.at(7, 9);
    CHECK(read({1, 1, 16, 16}, {{7, 9, 1, 1}}).read().values<float>()[5] ==
          doctest::Approx((.299 * colour[0] + .587 * colour[1] + .114 * colour[2]) / 255));
    CHECK(spy.launches == 1);
    CHECK(spy.builds == 0);

    CHECK_FAILS(read({1, 3, 8, 8}, {{399, 0, 2, 2}}), "not within the frame of 400x300");
    CHECK_FAILS(read({1, 2, 8, 8}), "1 or 3 channels");
    CHECK_FAILS(read({2, 3, 8, 8}), "one image");
    noisy.frame.pixels.pitch = 1199;
    CHECK_FAILS(read({1, 3, 8, 8}), "a row has 1200 bytes");
    noisy.frame.pixels.pitch = 4000;
    CHECK_FAILS(read({1, 3, 8, 8}), "need 1197200 bytes");
    CHECK_FAILS(FrameReader(CLScheduler::get(), {.deviation = {1, 0, 1}}), "the deviation 0");
}

TEST_CASE("state stays on the device, and a large input is uploaded while the run before waits") {
    constexpr int64_t count = 1 << 16;
    const graph::InputPattern vector{DataType::F32, {"length"}};
    graph::Runner runner(running_total, {{"x", vector}, {"before", vector}}, CLScheduler::get(),
                         {.state = {{"before", "total"}}});
    const auto all = [&](float value) { return graph::Array::of({count}, std::vector(count, value)); };
    const auto add = [&](float value) { return runner.run({{"x", all(value)}})[0].second; };
    CHECK(add(1).read().values<float>() == all(1).values<float>());

    // Nothing in the queue can start, yet both uploads end.
    cl::UserEvent gate(CLScheduler::get().context());
    const std::vector<cl::Event> gates{gate};
    CLScheduler::get().queue().enqueueBarrierWithWaitList(&gates);
    std::future<void> uploads = std::async(std::launch::async, [&] { add(2), add(4); });
    CHECK(uploads.wait_for(std::chrono::seconds(20)) == std::future_status::ready);
    gate.setStatus(CL_COMPLETE);
    uploads.get();
    add(8);
    CHECK(add(16).read().values<float>() == all(31).values<float>());

    CHECK(runner.run({{"x", all(1)}, {"before", all(5)}})[0].second.read().values<float>()[9] == 6);
    CHECK(add(1).read().values<float>()[9] == 7);
    runner.reset_state();
    CHECK(add(3).read().values<float>()[9] == 3);
    CHECK_FAILS(runner.run({{"x", all(1)}}, {{"total", add(0)}}), "is a state");
    CHECK_FAILS(graph::Runner(running_total, {}, CLScheduler::get(), {.state = {{"h", "total"}}}),
                "the state h is no input");
}

TEST_CASE("networks that share a manager take the memory of the largest") {
    const auto memory = std::make_shared<IMemoryManager>();
    const auto sums_of = [&](int64_t length) {
        graph::Graph graph;
        const graph::Value x = graph.input("x", {length}, DataType::F32);
        graph.output(graph.add(graph.add(x, x), graph.constant({{}, DataType::F32, {1}})), "y");
        graph::Network network = graph.build({.fuse = false, .memory = memory});
        write_tensor(network.tensor("x"), std::vector<float>(length, length));
        return network;
    };
    graph::Network small = sums_of(256);
    small.run();
    graph::Network large = sums_of(1024);
    CHECK(large.memory().planned == 4096);
    CHECK(memory->allocated_bytes() == 4096);
    large.run();
    memory->clear();
    small.run();
    CHECK(read_tensor(small.tensor("y")) == std::vector<float>(256, 513));
    CHECK(read_tensor(large.tensor("y")) == std::vector<float>(1024, 2049));
}

TEST_SUITE_END();

}  // namespace arm_like::test
