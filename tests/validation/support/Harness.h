#pragma once

#include <doctest/doctest.h>

#include <functional>

#include "arm_like/arm_like.h"
#include "reference/Data.h"

namespace arm_like::test {

/// Says that the running test cannot run on this device. Return from the test after it.
void report_skipped(const std::string &reason);

/// Whether the test device is a CPU, whatever it stands in for.
bool runs_on_cpu();

/// A tensor in the middle of a buffer full of NaN. A stray read spoils the result, and a stray write is found.
class GuardedTensor : public CLSubTensor {
public:
    enum class Fit {
        DENSE,  ///< Aligned and without gaps, as an allocated tensor is
        RAGGED  ///< At an odd offset, with a gap after every row, plane and so on
    };

    /// Every element starts as NaN, unless `values` gives them in reading order.
    explicit GuardedTensor(const TensorInfo &info, const std::vector<float> &values = {}, Fit fit = Fit::DENSE);

    /// The elements in reading order. Fails the test if anything around them was written.
    std::vector<float> read();
    /// Makes every element NaN again.
    void poison();

private:
    GuardedTensor(std::unique_ptr<CLTensor> memory, const TensorInfo &view);

    std::unique_ptr<CLTensor> _memory;
};

/// The tensor for a reference shape: 5D if `volumetric` or its depth is not 1, else 4D.
TensorInfo info_for(const reference::Shape &shape, DataType type, bool volumetric = false);

/// The largest difference from `expected(index)`, as a share of the largest expected value.
double relative_error(const std::vector<float> &actual, const std::function<double(size_t)> &expected);

/// The tolerance for results of this type without fast math.
double tolerance_for(DataType type);

/// Switches to the best-predicted candidate with all these words in its name. False if there is none.
bool try_candidate_with(CLFunction &function, std::initializer_list<std::string> words);

/// A scheduler on the test device that chooses kernels from edited facts, and is current while it lives.
class PretendDevice {
public:
    explicit PretendDevice(const std::function<void(DeviceFacts &)> &edit);

private:
    CLScheduler _scheduler;
    CLScheduler::Scope _scope;
};

/// An edit for tests of the kernels that work in local memory: a mobile GPU, which would decline them, counts as a
/// desktop one, with the limits that it reports.
void allow_local_memory(DeviceFacts &facts);

/// The facts of an H100, for testing choices without one.
DeviceFacts h100_facts();
/// Those of a phone with all that its family has.
DeviceFacts phone_facts(const std::string &profile);

/// The test device, choosing as that GPU would.
PretendDevice standing_in_for(const std::string &profile);

}  // namespace arm_like::test

/// Checks that a Status is a failure, or that a statement throws an Error, with this text in the message.
#define CHECK_REFUSED(status, text) \
    CHECK(doctest::String((status).error_description().c_str()) == doctest::Contains(text))
#define CHECK_FAILS(statement, text) CHECK_REFUSED(::arm_like::Status::of([&] { statement; }), text)
