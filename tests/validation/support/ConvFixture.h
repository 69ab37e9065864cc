#pragma once

#include "reference/Convolution.h"
#include "tests/validation/support/Harness.h"

namespace arm_like::test {

/// A reference convolution's data in guarded tensors.
struct ConvFixture {
    enum class Data {
        INTEGERS,  ///< The result must be exact
        RANDOM
    };

    struct Options {
        DataType type = DataType::F32;
        Data data = Data::INTEGERS;
        bool bias = true, fast_math = false;
        ActivationLayerInfo activation{};
        GuardedTensor::Fit fit = GuardedTensor::Fit::DENSE;
    };

    ConvFixture(const reference::Convolution &shape, const Options &chosen);

    template <typename Layer>
    Layer layer(const std::shared_ptr<IMemoryManager> &manager = nullptr) {
        Layer made(manager);
        made.configure(&src, &weights, bias.get(), &dst, info);
        return made;
    }
    /// For a kernel.
    ITensorPack pack() { return {{ACL_SRC_0, &src}, {ACL_SRC_1, &weights}, {ACL_SRC_2, bias.get()}, {ACL_DST, &dst}}; }

    /// Poisons dst, runs the function and checks the result.
    void check(CLFunction &function);
    /// Checks that dst holds the result inside the window and poison elsewhere.
    void check_window(const Window &window);
    /// Checks the first candidate with this text in its name, scaled and with dst as its residual.
    void check_blended(const std::string &text);
    /// Checks each kind of candidate with an F32 destination and bias, and a residual of either type.
    void check_widened();

    Options options;
    reference::Convolution expected;
    Conv3dInfo info;
    GuardedTensor src, weights, dst;
    std::unique_ptr<GuardedTensor> bias;
};

/// @name The parts of a fixture
/// @{
bool is_volumetric(const reference::Convolution &conv);
GuardedTensor weights_of(const reference::Convolution &conv, const ConvFixture::Options &options);
Conv3dInfo info_of(const reference::Convolution &conv, const ConvFixture::Options &options);
/// @}

/// A small convolution of any rank and layout, with any window, groups and channels.
reference::Convolution random_convolution(reference::Random &random);

/// As try_candidate_with, but fails the test if there is none.
void use_candidate_with(CLFunction &function, std::initializer_list<std::string> words);

/// The test device, choosing as a desktop GPU with these tensor cores would. One that lacks them runs their twins.
PretendDevice desktop_gpu(TensorCores tensor_cores);

inline constexpr std::array matrix_units{MatrixUnit::XMX_8, MatrixUnit::XMX_16, MatrixUnit::WMMA_GFX11,
                                         MatrixUnit::WMMA_GFX12, MatrixUnit::MFMA};
/// The same with another vendor's matrix unit, or its twin.
PretendDevice with_matrix_unit(MatrixUnit unit);

}  // namespace arm_like::test
