#pragma once

#include "src/kernels/matmul/MatMulProblem.h"
#include "src/operators/Selection.h"

namespace arm_like {

/// Checks the problem, and lists the ways to run it. Floats are read as they lie, and bytes are first copied
/// by a PackOperandsKernel at every run.
Selection select_matmul(const MatMulProblem &problem, const DeviceFacts &facts);

}  // namespace arm_like
