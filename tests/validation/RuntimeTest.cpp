#include <future>
#include <numeric>

#include "tests/validation/support/CopyLayer.h"
#include "tests/validation/support/DriverSpy.h"
#include "tests/validation/support/Harness.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

TensorInfo floats(size_t length) { return TensorInfo::vector(length, DataType::F32); }

std::vector<float> counting(size_t length, float first = 0) {
    std::vector<float> values(length);
    std::iota(values.begin(), values.end(), first);
    return values;
}

cl::Device scheduler_device() { return CLScheduler::get().compile_context().get_device(); }

const ActivationLayerInfo plus_one(ActivationFunction::LINEAR, 1, 1);

/// A configured copy of tensors that count from `first`.
struct CountingCopy {
    explicit CountingCopy(size_t length, const std::shared_ptr<IMemoryManager> &manager = nullptr, float first = 0,
                          int delay_us = 0)
        : values(counting(length, first)), src(floats(length)), dst(floats(length)), layer(manager) {
        write_tensor(src, values);
        layer.configure(&src, &dst, {{"copy", delay_us}});
    }
    bool runs_right() {
        write_tensor(dst, std::vector<float>(values.size(), -1));
        layer.run();
        return read_tensor(dst) == values;
    }

    std::vector<float> values;
    CLTensor src, dst;
    CopyLayer layer;
};

}  // namespace

TEST_SUITE_BEGIN("Runtime");

TEST_CASE("a layer runs in the caller's context, queue and buffer, after the caller's work") {
    const cl::Device device = scheduler_device();
    const cl::Context context(device);
    const cl::CommandQueue queue(context, device);
    CLScheduler scheduler;
    scheduler.init(context, queue, device);
    const CLScheduler::Scope scope(scheduler);

    std::vector<float> values = counting(8);
    const cl::Buffer buffer(context, CL_MEM_READ_WRITE, 32);
    CLTensor tensor;
    tensor.allocator()->init(floats(8));
    CLActivationLayer layer;
    layer.configure(&tensor, nullptr, plus_one);
    REQUIRE(tensor.allocator()->import_memory(buffer));
    layer.prepare();

    cl::UserEvent gate(context);
    const std::vector<cl::Event> after_gate{gate};
    queue.enqueueWriteBuffer(buffer, CL_FALSE, 0, 32, values.data(), &after_gate);
    layer.run();
    const cl::Event done = scheduler.enqueue_sync_event();
    CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() != CL_COMPLETE);
    gate.setStatus(CL_COMPLETE);
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, 32, values.data());
    CHECK(values == counting(8, 1));
}

TEST_CASE("a scheduler refuses what it cannot use, and stays as it was") {
    CLScheduler scheduler;
    CHECK_FAILS(scheduler.queue(), "call CLScheduler::get().default_init() first");
    const cl::Device device = scheduler_device();
    const cl::Context other(device);
    CHECK_FAILS(scheduler.init(other, CLScheduler::get().queue(), device), "queue belongs to another context");
    CHECK_FAILS(scheduler.init(other, cl::CommandQueue(), device), "queue is null");
    CHECK_FAILS(scheduler.init(cl::Device()), "device is null");
    CHECK_FAILS(scheduler.default_init_with_context(device, cl::Context()), "context is null");
    if (device.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        CHECK_FAILS(
            scheduler.init(other, cl::CommandQueue(other, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), device),
            "out of order");
    CHECK(!scheduler.is_initialised());
    CHECK_FAILS(find_device("no such thing"), "the devices are 0 (");

    scheduler.default_init_with_context(device, other);
    scheduler.default_init();
    CHECK(scheduler.context() == other);
}

TEST_CASE("functions follow a new queue, but not a new context") {
    CLScheduler scheduler;
    scheduler.init(CLScheduler::get().compile_context());
    const CLScheduler::Scope scope(scheduler);
    CountingCopy copy(10);
    CHECK(copy.runs_right());
    scheduler.set_queue(cl::CommandQueue(scheduler.context(), scheduler_device()));
    CHECK(copy.runs_right());
    scheduler.default_reinit();
    CHECK_FAILS(copy.layer.run(), "configure it again");
    CHECK_FAILS(copy.dst.map(), "another context");
}

TEST_CASE("scopes nest, and hold for one thread") {
    CLScheduler *const process = &CLScheduler::get();
    CLScheduler outer, inner;
    {
        const CLScheduler::Scope outer_scope(outer);
        {
            const CLScheduler::Scope inner_scope(inner);
            CHECK(&CLScheduler::get() == &inner);
            CHECK(std::async(std::launch::async, [] { return &CLScheduler::get(); }).get() == process);
        }
        CHECK(&CLScheduler::get() == &outer);
    }
    CHECK(&CLScheduler::get() == process);
}

TEST_CASE("threads share programs and a memory manager, with their own queues or one") {
    const auto manager = std::make_shared<IMemoryManager>();
    const auto work = [&](int thread) {
        CLScheduler own;
        own.init(CLScheduler::get().compile_context());
        const CLScheduler::Scope scope(thread < 2 ? own : CLScheduler::get());
        CountingCopy copy(8, manager, 100 * thread, 200);
        CLActivationLayer increment;
        increment.configure(&copy.src, nullptr, plus_one);
        for (int i = 0; i < 20; ++i) {
            increment.run();
            copy.values = counting(8, 100 * thread + i + 1);
            if (!copy.runs_right()) return false;
        }
        return true;
    };
    const size_t programs = CLScheduler::get().compile_context().num_programs();
    std::array<std::future<bool>, 4> threads;
    for (int i = 0; i < 4; ++i) threads[i] = std::async(std::launch::async, work, i);
    for (std::future<bool> &thread : threads) CHECK(thread.get());
    CHECK(CLScheduler::get().compile_context().num_programs() <= programs + 1);
}

TEST_CASE("import_memory takes a buffer of the exact size, and another between runs") {
    CountingCopy copy(16);
    CHECK(copy.runs_right());
    const cl::Context &context = CLScheduler::get().context();
    copy.values = counting(16, 50);
    REQUIRE(copy.src.allocator()->import_memory(
        cl::Buffer(context, cl_mem_flags{CL_MEM_COPY_HOST_PTR}, size_t{64}, copy.values.data())));
    CHECK(copy.runs_right());

    CLTensorAllocator &allocator = *copy.src.allocator();
    CHECK_REFUSED(allocator.import_memory(cl::Buffer(context, CL_MEM_READ_WRITE, 60)), "has 60 bytes");
    CHECK_REFUSED(allocator.import_memory(cl::Buffer()), "null");
    CHECK_REFUSED(allocator.import_memory(cl::Buffer(cl::Context(scheduler_device()), CL_MEM_READ_WRITE, 64)),
                  "another context");
    CHECK_REFUSED(CLTensor().allocator()->import_memory(copy.dst.cl_buffer()), "the tensor to import into");
    CHECK(copy.runs_right());
}

TEST_CASE("sub-tensors view their parent, which may be allocated later") {
    CLTensor parent;
    parent.allocator()->init(TensorInfo::matrix(3, 4, DataType::F32));
    CLSubTensor box(&parent, TensorShape(3, 2), Coordinates(1, 1)), corner(&box, TensorShape(1, 1), Coordinates(2, 1));
    CLActivationLayer layer;
    layer.configure(&box, nullptr, plus_one);
    parent.allocator()->allocate();
    write_tensor(parent, counting(12));
    layer.run();
    CHECK(read_tensor(parent) == std::vector<float>{0, 1, 2, 3, 4, 6, 7, 8, 8, 10, 11, 12});
    CHECK(read_tensor(corner) == std::vector<float>{12});

    box.map();
    corner.map();
    box.unmap();
    CHECK(*reinterpret_cast<float *>(corner.ptr_to_element({})) == 12);
    corner.unmap();
    CHECK(parent.buffer() == nullptr);
    CHECK_FAILS(CLSubTensor(&box, TensorShape(3, 2), Coordinates(1, 0)), "do not fit");
    CHECK_FAILS(CLSubTensor(nullptr, TensorShape(1), Coordinates(0)), "needs a parent");
}

TEST_CASE("a blocking map waits, also inside one that did not") {
    CountingCopy copy(8);
    copy.layer.prepare();
    cl::UserEvent gate(CLScheduler::get().context());
    const std::vector<cl::Event> after_gate{gate};
    CLScheduler::get().queue().enqueueBarrierWithWaitList(&after_gate);
    copy.layer.run();
    copy.dst.map(false);
    const std::jthread opener([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        gate.setStatus(CL_COMPLETE);
    });
    CHECK(read_tensor(copy.dst) == copy.values);
    copy.dst.unmap();
}

TEST_CASE("iterators follow a window with steps, each through its own strides") {
    CLTensor dense(TensorInfo(TensorShape(5, 4, 3), 1, DataType::F32));
    GuardedTensor ragged(*dense.info(), counting(60, 100), GuardedTensor::Fit::RAGGED);
    write_tensor(dense, counting(60));
    Window window;
    window.set(Window::DimX, {1, 5, 3});
    window.set(Window::DimY, {0, 3, 2});
    window.set(Window::DimZ, {1, 3});
    CHECK_FAILS(Iterator(&dense, window), "not mapped");

    dense.map();
    ragged.map();
    Iterator a(&dense, window), b(&ragged, window);
    std::vector<float> seen;
    const auto visit = [&](const Coordinates &at) {
        seen.push_back(*reinterpret_cast<float *>(a.ptr()));
        CHECK(seen.back() == at[0] + 5 * at[1] + 20 * at[2]);
        CHECK(*reinterpret_cast<float *>(b.ptr()) == seen.back() + 100);
    };
    execute_window_loop(window, visit, a, b);
    window.set(Window::DimY, {2, 2});
    execute_window_loop(window, visit, a, b);
    CHECK(seen == std::vector<float>{21, 24, 31, 34, 41, 44, 51, 54});
    ragged.unmap();
    dense.unmap();
}

TEST_CASE("functions with one manager share the largest workspace") {
    const auto manager = std::make_shared<MemoryManagerOnDemand>(std::make_shared<BlobLifetimeManager>(),
                                                                 std::make_shared<PoolManager>());
    CountingCopy small(10, manager), large(1000, manager, 7);
    CHECK(manager->allocated_bytes() == 0);
    CLBufferAllocator allocator;
    manager->populate(allocator, 1);
    CHECK(manager->allocated_bytes() == 4000);
    {
        const DriverSpy spy;
        CHECK(small.runs_right());
        CHECK(large.runs_right());
        CHECK(spy.buffers == 0);
    }

    CountingCopy late(2000, manager);
    CHECK(late.runs_right());
    CHECK(small.runs_right());
    CHECK(manager->allocated_bytes() == 8000);
    manager->clear();
    CHECK(manager->allocated_bytes() == 0);
    CHECK(large.runs_right());
}

TEST_CASE("a memory group shares buffers between tensors that are never needed together") {
    MemoryGroup group(std::make_shared<IMemoryManager>());
    std::array<CLTensor, 5> tensors;
    std::array<CLActivationLayer, 4> layers;
    for (CLTensor &tensor : tensors) tensor.allocator()->init(floats(8));
    for (size_t i = 0; i < layers.size(); ++i) {
        if (i + 1 < layers.size()) group.manage(&tensors[i + 1]);
        layers[i].configure(&tensors[i], &tensors[i + 1], plus_one);
        if (i == 1) CHECK_FAILS(group.acquire(), "still open");
        tensors[i].allocator()->allocate();
    }
    tensors[4].allocator()->allocate();
    write_tensor(tensors[0], counting(8));
    for (int run = 0; run < 2; ++run) {
        const MemoryGroupResourceScope scope(group);
        for (CLActivationLayer &layer : layers) layer.run();
        CHECK(read_tensor(tensors[4]) == counting(8, 4));
    }
    CHECK(tensors[1].cl_buffer() == tensors[3].cl_buffer());
    CHECK(tensors[1].cl_buffer() != tensors[2].cl_buffer());

    CLTensor twice;
    group.manage(&twice);
    CHECK_FAILS(group.manage(&twice), "managed already");
}

TEST_CASE("a memory group serves a second configuration, of the same tensors or of new ones") {
    MemoryGroup group(std::make_shared<IMemoryManager>());
    CLTensor x(floats(8)), y(floats(8));
    write_tensor(x, std::vector<float>(8, 1));
    const auto check_six_times = [&](CLTensor &twice, CLTensor &four_times) {
        std::array<CLArithmeticAddition, 3> layers;
        group.manage(&twice);
        layers[0].configure(&x, &x, &twice, ConvertPolicy::WRAP);
        group.manage(&four_times);
        layers[1].configure(&twice, &twice, &four_times, ConvertPolicy::WRAP);
        layers[2].configure(&twice, &four_times, &y, ConvertPolicy::WRAP);
        for (CLTensor *tensor : {&twice, &four_times}) tensor->allocator()->allocate();
        const MemoryGroupResourceScope scope(group);
        for (CLArithmeticAddition &layer : layers) layer.run();
        CHECK(read_tensor(y) == std::vector<float>(8, 6));
    };
    for (int round = 0; round < 2; ++round) {
        const auto a = std::make_unique<CLTensor>(), b = std::make_unique<CLTensor>();
        check_six_times(*a, *b);
        check_six_times(*b, *a);
        CLTensor moved = std::move(*a), abandoned;
        check_six_times(moved, *b);
        group.manage(&abandoned);
    }
}

TEST_CASE("misused tensors name the cause") {
    CLTensor tensor;
    CHECK_FAILS(tensor.allocator()->allocate(), "the tensor to allocate");
    tensor.allocator()->init(floats(8));
    CHECK_FAILS(tensor.map(), "allocate it first");
    tensor.allocator()->allocate();
    CHECK_FAILS(tensor.unmap(), "not mapped");
    CHECK_FAILS(tensor.allocator()->init(floats(9)), "has 32 bytes");
    CHECK_FAILS(write_tensor(tensor, counting(7)), "7 values");
    CHECK_FAILS(CLTensor(floats(CLScheduler::get().facts().max_allocation * 4)), "the largest buffer is");
}

TEST_CASE("misused functions name the cause, and work once it is mended") {
    CLActivationLayer layer;
    CHECK_FAILS(layer.run(), "call configure() first");
    CHECK_FAILS(layer.use_candidate("any"), "call configure() first");
    CLTensor src(floats(8)), dst;
    write_tensor(src, counting(8));
    layer.configure(&src, &dst, plus_one);
    CHECK_FAILS(layer.run(), "allocate it first");
    dst.allocator()->allocate();
    CHECK_FAILS(layer.use_candidate("magic"), "\"magic\" is not a candidate");
    CHECK_FAILS(layer.tune(), "has no tuner");
    src.map();
    CHECK_FAILS(layer.run(), "call unmap()");
    src.unmap();
    src.allocator()->init(floats(4));
    CHECK_FAILS(layer.run(), "differs in shape");
    src.allocator()->init(floats(8));

    CLActivationLayer moved = std::move(layer);
    moved.run();
    CHECK(read_tensor(dst) == counting(8, 1));

    CopyLayer copy;
    copy.configure(&src, &src);
    CHECK_FAILS(copy.run(), "cannot work in place");
}

TEST_CASE("a function refuses another context's tensors and programs") {
    CLScheduler other;
    other.init(scheduler_device());
    CLTensor ours(floats(8)), theirs;
    {
        const CLScheduler::Scope scope(other);
        theirs = CLTensor(floats(8));
    }
    CopyLayer copy;
    copy.configure(&theirs, &ours);
    CHECK_FAILS(copy.run(), "another context");

    CLActivationLayer layer;
    CHECK_FAILS(layer.configure(other.compile_context(), &ours, nullptr, plus_one), "another OpenCL context");
    CHECK_NOTHROW(layer.configure(&ours, nullptr, plus_one));
}

TEST_SUITE_END();
