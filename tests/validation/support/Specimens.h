#pragma once

#include <deque>

#include "tests/validation/support/Harness.h"

/// One of each kind of layer, for the tests of what all of them promise.
namespace arm_like::test {

struct SpecimenTensors {
    ICLTensor *src, *dst;
    std::vector<ICLTensor *> weights;
    std::shared_ptr<IMemoryManager> manager;
};

/// A layer that does the same to each item along one axis of its source.
struct Specimen {
    static constexpr size_t items = 3;

    std::string name;
    /// With `items` items in dst, and as many in src as those need.
    TensorInfo src, dst;
    std::vector<TensorInfo> weights;
    std::function<std::unique_ptr<CLFunction>(const SpecimenTensors &)> configure;
    /// Whether prepare() reads the weights, rather than each run.
    bool packs_weights = true;
    /// The axis of the items in both tensors, if it is not their slowest.
    std::optional<size_t> axis;

    size_t axis_of(const TensorInfo &info) const { return axis.value_or(info.num_dimensions() - 1); }
    /// The same layer with this many items in dst.
    Specimen with_items(size_t count) const;
};

struct ImageSize {
    size_t height, width, channels;
    DataType type;
};

/// Every layer, on a batch of such images.
std::vector<Specimen> specimens(const ImageSize &image);
/// Those on small images of odd sizes, whose programs many tests share.
std::vector<Specimen> small_specimens();
/// Windows that slide down one image, whose rows are the items.
std::vector<Specimen> tall_specimens(size_t width, size_t channels, DataType type);

/// The small specimen with this name.
Specimen small_specimen(const std::string &name);

/// Runs `test` on each specimen, as a subcase with its name.
void for_each_specimen(const std::vector<Specimen> &list, const std::function<void(const Specimen &)> &test);
/// The first two words of a candidate's name that hold no number, and the traits that change which code runs.
std::string kind_of(const std::string &candidate);
/// Runs `test` with the best-predicted candidate of each method and kind of kernel.
void for_each_method(CLFunction &function, const std::function<void()> &test);

/// A specimen that is configured on allocated tensors of random values.
struct Trial {
    explicit Trial(const Specimen &specimen, const std::shared_ptr<IMemoryManager> &manager = nullptr);

    /// Runs into a dst of NaN and returns it.
    std::vector<float> run();
    /// Runs, and says whether the result agrees with `expected`.
    bool gives(const std::vector<float> &expected);
    /// Reverses the values of src.
    void change_source();

    CLTensor src, dst;
    std::deque<CLTensor> weights;
    std::vector<float> src_values;
    std::vector<std::vector<float>> weight_values;
    SpecimenTensors operands;
    std::unique_ptr<CLFunction> function;
};

/// Whether two results agree as closely as two right ones must, with NaN in the same places. Even one candidate need
/// not repeat itself bit for bit: an LSTM that recovers sums in another order.
bool agree(const std::vector<float> &actual, const std::vector<float> &expected, DataType type);

/// Fills a buffer with NaN.
void poison_buffer(const cl::Buffer &buffer);

}  // namespace arm_like::test
