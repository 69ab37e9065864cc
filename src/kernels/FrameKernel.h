#pragma once

#include "arm_like/core/CL/ICLKernel.h"
#include "src/kernels/Defines.h"

namespace arm_like {

/// Runs frame.cl. Its pack holds the pixels in ACL_SRC_0, any chroma in ACL_SRC_1, and ACL_DST. Each spans less than
/// 2^31.
class FrameKernel : public ICLKernel {
public:
    /// As frame.cl takes them.
    struct Arguments {
        cl_int2 pitches;
        cl_int4 crop, place, sizes, steps;
        cl_float16 mix;
        cl_float4 yuv;
        cl_float2 luma;
    };

    void configure(const CLCompileContext &context, int pixel_bytes, bool swapped, DataType type) {
        CLBuildOptions options;
        define_elements(options, type, {0});
        build(context, "frame.cl", "read_frame", options.define("PIXEL_BYTES", pixel_bytes).define("SWAPPED", swapped),
              Window());
    }

    Arguments arguments{};

private:
    void enqueue(const ITensorPack &tensors, const Window &, cl::CommandQueue &queue) override {
        const Arguments &a = arguments;
        _main(argument(tensors, ACL_DST), argument(tensors, ACL_SRC_0), argument(tensors, ACL_SRC_1), a.pitches, a.crop,
              a.place, a.sizes, a.steps, a.mix, a.yuv, a.luma);
        launch_items(queue, _main, size_t(a.sizes.s[0]) * a.sizes.s[1]);
    }
};

}  // namespace arm_like
