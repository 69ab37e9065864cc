// What a run asks of the driver.
#include "src/core/CL/Replay.h"
#include "tests/validation/support/DriverSpy.h"
#include "tests/validation/support/Specimens.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

/// What reaches the driver during some work.
struct DriverCalls {
    explicit DriverCalls(const std::function<void()> &work) {
        const DriverSpy spy;
        work();
        launches = spy.launches, arguments = spy.arguments, flushes = spy.flushes;
    }
    explicit DriverCalls(IFunction &function) : DriverCalls([&] { function.run(); }) {}

    int launches, arguments, flushes;
};

bool can_replay() {
    if (Replay(CLScheduler::get().queue()).is_enabled()) return true;
    report_skipped("the device has no command buffers, or they are turned off");
    return false;
}

/// A caller's own class of tensor, which says nothing of when its buffer changes.
struct ForeignTensor : CLTensor {
    using CLTensor::CLTensor;
    uint64_t memory_stamp() const override { return ITensor::memory_stamp(); }  // NOLINT(bugprone-parent-virtual-call)
};

}  // namespace

TEST_SUITE_BEGIN("Launch");

TEST_CASE("a later run sets no argument, unless a buffer may be new") {
    for_each_specimen(small_specimens(), [](const Specimen &specimen) {
        if (specimen.name == "lstm") return;  // Its launches carry the number of the step or the run.
        Trial trial(specimen);
        const std::vector<float> expected = trial.run();
        trial.function->run();  // It may be recorded.
        CHECK(DriverCalls(*trial.function).arguments == 0);

        // Most drivers now hand out the same handle again.
        trial.dst.allocator()->free();
        trial.dst.allocator()->allocate();
        CHECK(DriverCalls(*trial.function).arguments > 0);
        CHECK(read_tensor(trial.dst) == expected);

        ForeignTensor foreign(specimen.dst);
        const std::unique_ptr<CLFunction> function = specimen.configure({&trial.src, &foreign, trial.operands.weights});
        function->run();
        CHECK(DriverCalls(*function).arguments > 0);
    });
}

TEST_CASE("the queue is flushed in batches, where the driver needs it") {
    for (const GPUTarget target : {GPUTarget::VALHALL, GPUTarget::NVIDIA}) {
        const PretendDevice device([&](DeviceFacts &facts) { facts.target = target; });
        Trial trial(small_specimen("activation"));
        const DriverCalls calls([&] {
            for (int i = 0; i < 3 * CLLaunch::flush_interval; ++i) trial.function->run();
        });
        CHECK(calls.flushes == (target == GPUTarget::NVIDIA ? 0 : 3));
        CLScheduler::get().sync();
    }
}

TEST_CASE("tensors lie in host memory where the device shares it") {
    const CLTensor tensor(TensorInfo::vector(100, DataType::F32));
    CHECK(bool(tensor.cl_buffer().getInfo<CL_MEM_FLAGS>() & CL_MEM_ALLOC_HOST_PTR) ==
          bool(CLScheduler::get().compile_context().get_device().getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>()));
}

TEST_CASE("repeated runs give what the first would, by every method") {
    for_each_specimen(small_specimens(), [](const Specimen &specimen) {
        Trial trial(specimen);
        for_each_method(*trial.function, [&] {
            std::array<std::vector<float>, 2> results;
            for (int run = 0; run < 6; ++run) {
                if (run == 5) trial.dst = CLTensor(specimen.dst);
                trial.change_source();
                if (run < 2)
                    results[run] = trial.run();
                else
                    CHECK(trial.gives(results[run % 2]));
            }
        });
    });
}

TEST_CASE("a function of several launches is replayed, also while it is pending or after its end") {
    if (!can_replay()) return;
    Trial trial(small_specimen("winograd"));
    const std::vector<float> expected = trial.run();
    CHECK(DriverCalls(*trial.function).launches == 3);
    poison_buffer(trial.dst.cl_buffer());

    cl::UserEvent gate(CLScheduler::get().context());
    const std::vector<cl::Event> after_gate{gate};
    CLScheduler::get().queue().enqueueBarrierWithWaitList(&after_gate);
    for (int run = 0; run < 3; ++run) CHECK(DriverCalls(*trial.function).launches == 0);
    trial.function.reset();
    gate.setStatus(CL_COMPLETE);
    CHECK(read_tensor(trial.dst) == expected);
}

TEST_CASE("a network is replayed as a whole, and follows a scale that changes in its middle") {
    if (!can_replay()) return;
    using Builder = graph::TensorDescriptor::Builder;
    graph::Graph graph;
    const Builder image = Builder().data_type(DataType::F32).dimensions({1, 1, 1, 4}),
                  scalar = Builder().data_type(DataType::F32).by_value();
    const auto doubled = [&](graph::Value x) {
        return graph.convolution(x, graph.constant({{1, 1, 1, 1}, DataType::F32, {2}}), {}, {});
    };
    const graph::Value y = doubled(doubled(graph.input(Builder(image).id(1).build())));
    graph.output(doubled(y), Builder(image).id(2).build(), graph.input(Builder(scalar).id(3).build()),
                 graph.input(Builder(scalar).id(4).build()));
    graph.output(doubled(y), Builder(image).id(5).build());
    graph::Network network = graph.build();
    network.set_value(4, 0);

    for (const float alpha : {1, 3}) {
        network.set_value(3, alpha);
        for (const float x : {1, 2, 3, 4}) {
            write_tensor(network.tensor(1), std::vector(4, x));
            CHECK((DriverCalls(network).launches == 0) == (x > 2));
            CHECK(read_tensor(network.tensor(2)) == std::vector(4, 8 * alpha * x));
            CHECK(read_tensor(network.tensor(5)) == std::vector(4, 8 * x));
        }
    }
}

TEST_SUITE_END();
