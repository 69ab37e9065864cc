// Prints the sums of 3x3 windows of ones and, with the ONNX importer, what it says of a missing model.
#include <iostream>

#include "arm_like/arm_like.h"
#include "arm_like/graph/OnnxModel.h"

using namespace arm_like;

int main() try {
    CLScheduler::get().default_init();
    const TensorInfo square = TensorInfo::nhwc(1, 3, 3, 1, DataType::F32);
    CLTensor src(square), weights(square), dst(square);
    CLDirectConvolutionLayer conv;
    conv.configure(&src, &weights, nullptr, &dst, PadStrideInfo(1, 1, 1, 1));
    for (CLTensor *tensor : {&src, &weights}) write_tensor(*tensor, std::vector<float>(9, 1));
    conv.run();
    for (const float sum : read_tensor(dst)) std::cout << sum << ' ';
#ifdef ARM_LIKE_ONNX
    std::cout << Status::of([] { graph::OnnxModel("absent.onnx").graph(); }).error_description();
#endif
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
