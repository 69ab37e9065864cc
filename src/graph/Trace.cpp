#include "src/graph/Trace.h"

#include "src/core/CL/LaunchLog.h"

namespace arm_like::graph {
namespace {

std::vector<Network::Span> spans_of_second_run(Network &network, CLScheduler &scheduler) {
    network.run();
    const std::vector<Network::Layer> layers = network.layers();
    std::vector<Network::Span> spans;
    const LaunchLog log;
    for (size_t layer = 0; layer < layers.size(); ++layer) {
        layers[layer].function->run();
        spans.resize(log.entries.size(), {layer});
    }
    scheduler.sync();
    for (size_t i = 0; const auto &[kernel, event] : log.entries) {
        Network::Span &span = spans[i++];
        span.kernel = kernel;
        check_cl(event.getProfilingInfo(CL_PROFILING_COMMAND_START, &span.start_ns), "reading a time");
        check_cl(event.getProfilingInfo(CL_PROFILING_COMMAND_END, &span.end_ns), "reading a time");
    }
    return spans;
}

}  // namespace

std::vector<Network::Span> trace_layers(Network &network, CLScheduler &scheduler) {
    cl_int code = CL_SUCCESS;
    const cl::CommandQueue timed(scheduler.context(), scheduler.compile_context().get_device(),
                                 CL_QUEUE_PROFILING_ENABLE, &code);
    check_cl(code, "creating a queue that takes times");
    const cl::CommandQueue usual = scheduler.queue();
    scheduler.set_queue(timed);
    std::vector<Network::Span> spans;
    const Status status = Status::of([&] { spans = spans_of_second_run(network, scheduler); });
    scheduler.set_queue(usual);
    status.throw_if_error();
    return spans;
}

}  // namespace arm_like::graph
