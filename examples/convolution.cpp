// Finds the edges in a small volume with a 3D convolution in F16.
#include <iostream>

#include "arm_like/arm_like.h"

using namespace arm_like;

int main() try {
    CLScheduler::get().default_init();

    constexpr size_t side = 8;
    CLTensor src, weights, dst;
    src.allocator()->init(TensorInfo::ndhwc(1, side, side, side, 1, DataType::F16));
    weights.allocator()->init(TensorInfo(TensorShape(1, 1, 3, 3, 3), 1, DataType::F16, DataLayout::NDHWC));

    CLConv3D conv;
    conv.configure(&src, &weights, nullptr, &dst, {.padding = {1, 1, 1}, .act_info = ActivationFunction::RELU});
    for (CLTensor *tensor : {&src, &weights, &dst}) tensor->allocator()->allocate();

    // A solid cube, and a filter that counts a voxel's missing neighbours.
    write_tensor(src, std::vector<float>(side * side * side, 1));
    std::vector<float> filter(27, -1);
    filter[13] = 26;
    write_tensor(weights, filter);

    conv.run();
    const std::vector<float> edges = read_tensor(dst);

    std::cout << dst.info()->describe() << " by " << conv.method() << "\nIts middle plane:\n";
    for (size_t i = 0; i < side * side; ++i)
        std::cout << edges[side * side * side / 2 + i] << (i % side == side - 1 ? '\n' : '\t');
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
