// Many threads and many cycles. utils/thread-sanitizer.sh runs the first of these under ThreadSanitizer.
#include <malloc.h>

#include <future>
#include <latch>

#include "tests/validation/support/Specimens.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

/// Calls `work(thread)` on eight threads at once, and returns how many of them said true.
int eight_times(const std::function<bool(size_t)> &work) {
    std::array<std::future<bool>, 8> threads;
    std::latch start(threads.size());
    for (size_t i = 0; i < threads.size(); ++i)
        threads[i] = std::async(std::launch::async, [&, i] {
            start.arrive_and_wait();
            return work(i);
        });
    int passed = 0;
    for (std::future<bool> &thread : threads) passed += thread.get();
    return passed;
}

/// What the process has from malloc, which the driver's objects need too. Zero if that cannot be told.
int64_t heap_bytes() {
#ifdef __GLIBC__
    const struct mallinfo2 heap = mallinfo2();
    return int64_t(heap.uordblks + heap.hblkhd);
#else
    return 0;
#endif
}

}  // namespace

TEST_SUITE_BEGIN("Endurance");

TEST_CASE("eight threads configure and run every layer at once") {
    const std::vector<Specimen> all = small_specimens();
    std::vector<std::vector<float>> expected(all.size());
    std::ranges::transform(all, expected.begin(), [](const Specimen &specimen) { return Trial(specimen).run(); });

    // They share new programs, a manager and a tuner. Half of them share a queue too.
    CLScheduler common;
    CLTuner tuner(false);
    const auto manager = std::make_shared<IMemoryManager>();
    const auto work = [&](size_t thread) {
        common.default_init(&tuner);
        CLScheduler own;
        own.init(common.compile_context());
        const CLScheduler::Scope scope(thread % 2 == 0 ? own : common);
        bool right = true;
        for (size_t i = 0; i < all.size(); ++i) {
            const size_t which = (i + thread / 4 * 5) % all.size();
            Trial trial(all[which], manager);
            for (int run = 0; run < 4; ++run) right &= trial.gives(expected[which]);
            if (thread == 0) manager->clear();
        }
        return right;
    };
    CHECK(eight_times(work) == 8);
}

TEST_CASE("eight threads tune with one tuner") {
    const Specimen specimen = small_specimen("activation");
    const std::vector<float> expected = Trial(specimen).run();
    CLTuner tuner(true, {CLTunerMode::RAPID});
    tuner.set_observer([](const TuningProgress &) { return false; });
    const auto work = [&](size_t) {
        CLScheduler own;
        own.init(CLScheduler::get().compile_context());
        own.set_tuner(&tuner);
        const CLScheduler::Scope scope(own);
        return Trial(specimen).gives(expected);
    };
    CHECK(eight_times(work) == 8);
    CHECK(tuner.results().size() == 1);
}

TEST_CASE("ten thousand cycles of configure, run and destroy leak nothing") {
    if (heap_bytes() == 0) return report_skipped("the heap cannot be measured");
    const std::vector<Specimen> all = small_specimens();
    const CLCompileContext context = CLScheduler::get().compile_context();
    const auto manager = std::make_shared<IMemoryManager>();
    const auto cycle = [&](size_t count) {
        CLScheduler scheduler;
        const CLScheduler::Scope scope(scheduler);
        for (size_t i = 0; i < count; ++i) {
            if (i % all.size() == 0) scheduler.init(context);
            Trial trial(all[i % all.size()], manager);
            for (int run = 0; run < 3; ++run) trial.function->run();
            scheduler.sync();
        }
    };
    // Some drivers count a context's buffers, queues and events among its references.
    const auto references = [&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(200));  // For the driver's threads to let go
        return context.context().getInfo<CL_CONTEXT_REFERENCE_COUNT>();
    };
    cycle(20 * all.size());
    const cl_uint references_before = references();
    const int64_t bytes_before = heap_bytes();
    cycle(10'000);
    CHECK(references() == references_before);
    CHECK(heap_bytes() - bytes_before < 8 * 10'000);  // Less than the smallest block that malloc gives, for each cycle
    CHECK(manager->allocated_bytes() == 0);
}

TEST_CASE("ten thousand runs of a function that may be replayed leak nothing") {
    if (heap_bytes() == 0) return report_skipped("the heap cannot be measured");
    Trial trial(small_specimen("winograd"));
    const auto heap_after = [&](int runs) {
        for (int run = 1; run <= runs; ++run) {
            trial.function->run();
            if (run % 10 == 0) CLScheduler::get().sync();
        }
        return heap_bytes();
    };
    const int64_t before = heap_after(1000);
    CHECK(heap_after(10'000) - before < 8 * 10'000);
}

TEST_SUITE_END();
