#pragma once

#include "arm_like/function_info/ConvolutionInfo.h"
#include "arm_like/kernels/ClConvKernel.h"

namespace arm_like {

struct ConvProblem;

namespace opencl::kernels {

/// Copies the inputs of each output pixel into one row of a matrix. Pack: ACL_SRC_0 src, ACL_DST the matrix.
///
/// A row holds each group's taps in turn, channels fastest, and zeros up to a multiple of 16 bytes after each group.
/// The matrix may have fewer rows than the output has pixels: it then holds one chunk at a time.
class ClIm2ColKernel : public ICLKernel {
public:
    /// An empty `matrix` is filled in, with a row for every pixel.
    void configure(const CLCompileContext &compile_context, const TensorInfo *src, const TensorInfo *weights,
                   TensorInfo *matrix, const Conv3dInfo &info);
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *matrix,
                           const Conv3dInfo &info);
    /// Makes row 0 that of this output pixel, counted through the batch. Rows beyond the last pixel are zeros.
    void set_first_pixel(int64_t pixel) { _first_pixel = pixel; }

    /// For operators.
    void configure(const CLCompileContext &compile_context, const ConvProblem &problem, int64_t rows, int matrix_role);

private:
    void enqueue(const ITensorPack &tensors, const Window &window, cl::CommandQueue &queue) override;

    int _src_role = ACL_SRC_0, _matrix_role = ACL_DST;
    int64_t _src_shift = 0, _first_pixel = 0, _run = 1;
};

/// Multiplies a whole im2col matrix by the weights, adds the biases and activates.
/// Pack: ACL_SRC_0 the matrix, ACL_SRC_1 weights, ACL_SRC_2 biases (optional), ACL_DST dst.
class ClGemmConvKernel : public ClConvKernel {
public:
    /// `src` describes the tensor that the matrix was made from. An empty `dst` is filled in.
    void configure(const CLCompileContext &compile_context, const TensorInfo *src, const TensorInfo *weights,
                   const TensorInfo *biases, TensorInfo *dst, const Conv3dInfo &info);
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                           const TensorInfo *dst, const Conv3dInfo &info);
};

}  // namespace opencl::kernels
}  // namespace arm_like
