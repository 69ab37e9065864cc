// Times the ways into a network, for a small frame and a large one.
//
//     arm_like_frames
#include <fmt/format.h>

#include <chrono>
#include <cmath>

#include "arm_like/arm_like.h"
#include "arm_like/graph/Runner.h"

using namespace arm_like;
using namespace arm_like::graph;

namespace {

/// Prints the least of five batches, each of which ends with a wait for the device.
void report(const std::string &name, const std::function<void()> &work) {
    constexpr int repeats = 10;
    std::chrono::duration<double, std::micro> least{INFINITY};
    for (int batch = 0; batch < 5; ++batch) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < repeats; ++i) work();
        CLScheduler::get().sync();
        least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
    }
    fmt::print("  {:<52} {:>9.1f} us\n", name, least.count() / repeats);
}

void time_transfers(const Array &bytes) {
    CLTensor tensor(TensorInfo::vector(bytes.size(), DataType::U8));
    std::vector<uint8_t> copy(bytes.size());
    const std::vector<float> floats(bytes.size());
    report("memcpy", [&] { std::memcpy(copy.data(), bytes.data.get(), copy.size()); });
    report("write_tensor, from floats", [&] { write_tensor(tensor, floats); });
    report("write_array", [&] { write_array(tensor, bytes); });
    report("read_array", [&] { read_array(tensor); });
}

void time_frames(const Array &bytes, int64_t width, int64_t height) {
    CLTensor input(TensorInfo::nchw(1, 3, 224, 224, DataType::F32));
    const Frame::Plane on_host{std::span(bytes.data.get(), bytes.size())},
        on_device{DeviceArray::upload(bytes, CLScheduler::get())};
    for (const bool antialias : {true, false}) {
        FrameReader reader(CLScheduler::get(), {.antialias = antialias});
        for (const char *format : {"RGB", "NV12"})
            for (const Frame::Plane *plane : {&on_host, &on_device})
                report(fmt::format("{} on the {} to 224x224{}", format, plane == &on_host ? "host" : "device",
                                   antialias ? ", antialiased" : ""),
                       [&] { reader.read({pixel_format_named(format), width, height, *plane}, input); });
    }
}

/// Three convolutions of the frame, whose results are added to a state.
Graph accumulating(const Operands &inputs) {
    Graph graph;
    Value x = graph.transpose(
        graph.cast(graph.input("frame", shape_of(inputs.at("frame")), DataType::U8), DataType::F32), {0, 3, 1, 2});
    for (const int64_t filters : {16, 16, 1}) {
        const Shape shape{filters, graph.shape(x)[1], 3, 3};
        x = graph.convolution(x, graph.constant(Array::of(shape, std::vector<float>(filters * shape[1] * 9))), {},
                              {.padding = {1, 1, 0}});
    }
    graph.output(graph.add(x, graph.input("before", graph.shape(x), DataType::F32)), "after");
    return graph;
}

void time_runs(const Array &bytes, int64_t width, int64_t height) {
    Runner runner(accumulating, {{"before", {DataType::F32, {1, 1, height, width}}}}, CLScheduler::get(),
                  {.state = {{"before", "after"}}});
    const DeviceArray uploaded = DeviceArray::upload(bytes, CLScheduler::get());
    report("a run, of a frame on the device", [&] { runner.run({{"frame", uploaded}}); });
    report("an upload that overlaps the run before, and a run", [&] { runner.run({{"frame", bytes}}); });
    report("an upload that waits for it, and a run",
           [&] { uploaded.write(bytes, CLScheduler::get()), runner.run({{"frame", uploaded}}); });
    Array state = runner.run({{"frame", uploaded}})[0].second.read();
    report("a run whose state goes through the host",
           [&] { state = runner.run({{"frame", uploaded}, {"before", state}})[0].second.read(); });
}

}  // namespace

int main() try {
    CLScheduler::get().default_init();
    for (const auto &[width, height] : {std::pair<int64_t, int64_t>{320, 240}, {1920, 1080}}) {
        fmt::print("{}x{}\n", width, height);
        const Array bytes = Array::of({1, height, width, 3}, std::vector<uint8_t>(3 * width * height, 7));
        time_transfers(bytes);
        time_frames(bytes, width, height);
        time_runs(bytes, width, height);
    }
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
