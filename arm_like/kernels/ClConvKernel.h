#pragma once

#include <memory>
#include <optional>

#include "arm_like/core/CL/ICLKernel.h"

namespace arm_like {

struct ConvPlan;

namespace opencl::kernels {

/// Writes weights in the order that a plan's main loop reads them: into workspace, or into an image that it keeps.
class ClPackWeightsKernel : public ICLKernel {
public:
    void configure(const CLCompileContext &compile_context, const ConvPlan &plan);
    const std::shared_ptr<const ConvPlan> &plan() const { return _plan; }
    struct Image {
        cl::Image2D texels;
        cl::Buffer viewed;  ///< The packed weights that the image is a view of; null where it is a copy
        cl::Buffer bias;    ///< Null if there is none
    };
    /// Made at the first call.
    const Image &image();
    void wait_for_build() override;
    void share_results(const ICLKernel &other) override {
        _image = static_cast<const ClPackWeightsKernel &>(other)._image;
    }

private:
    void enqueue(const ITensorPack &tensors, const Window &window, cl::CommandQueue &queue) override;

    std::shared_ptr<const ConvPlan> _plan;
    CLEntryPoint _pack_bias;
    cl::Buffer _scales;  ///< Of quantised filters
    std::optional<Image> _image;
};

/// Runs one planned convolution. The kernels that users configure, such as ClDirectConv2dKernel, derive from it.
///
/// Its window covers dst element by element. The first run on a smaller window builds a variant that checks it.
class ClConvKernel : public ICLKernel {
public:
    /// `packer` has the same plan, and fills its image if it reads one. Without it, each run fills an image of its own.
    void configure(const CLCompileContext &compile_context, const ConvPlan &plan,
                   ClPackWeightsKernel *packer = nullptr);
    /// Restricts later runs to these output pixels, the first of which is then row 0 of an im2col matrix.
    /// `first` must start a tile.
    void set_pixels(int64_t first, int64_t count);
    void wait_for_build() override;

private:
    void enqueue(const ITensorPack &tensors, const Window &window, cl::CommandQueue &queue) override;

    std::shared_ptr<const ConvPlan> _plan;
    std::unique_ptr<ClPackWeightsKernel> _own_packer;
    ClPackWeightsKernel *_packer = nullptr;
    CLEntryPoint _finish, _windowed, _windowed_finish;
    int64_t _first_pixel = 0, _first_tile = 0, _end_tile = 0;
};

}  // namespace opencl::kernels
}  // namespace arm_like
