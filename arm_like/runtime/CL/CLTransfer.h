#pragma once

#include <span>
#include <vector>

#include "arm_like/core/CL/ICLTensor.h"
#include "arm_like/core/HostArray.h"

namespace arm_like {

/// Fills a tensor from one value for each element, in reading order (fastest dimension last), converting to its type.
void write_tensor(ICLTensor &tensor, std::span<const float> values);

/// Waits for the current scheduler's queue and returns a tensor's elements in reading order.
std::vector<float> read_tensor(ICLTensor &tensor);

/// As write_tensor, from as many elements of any type. Those of the tensor's own type arrive bit for bit.
void write_array(ICLTensor &tensor, const HostArray &array);

/// As read_tensor, in the tensor's own type. The shape is the tensor's, reversed, without leading ones.
HostArray read_array(ICLTensor &tensor);

/// Enqueues setting every byte of a buffer, which may be of any size.
void fill_buffer(const cl::CommandQueue &queue, const cl::Buffer &buffer, uint8_t byte);

}  // namespace arm_like
