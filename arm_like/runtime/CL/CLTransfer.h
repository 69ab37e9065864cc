#pragma once

#include <span>
#include <vector>

#include "arm_like/core/CL/ICLTensor.h"

namespace arm_like {

/// Fills a tensor from one value for each element, in reading order (fastest dimension last), converting to its type.
void write_tensor(ICLTensor &tensor, std::span<const float> values);

/// Waits for the current scheduler's queue and returns a tensor's elements in reading order.
std::vector<float> read_tensor(ICLTensor &tensor);

/// Enqueues setting every byte of a buffer, which may be of any size.
void fill_buffer(const cl::CommandQueue &queue, const cl::Buffer &buffer, uint8_t byte);

}  // namespace arm_like
