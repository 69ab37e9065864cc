#pragma once

#include "src/kernels/layers/IndexedCopyKernel.h"
#include "src/kernels/layers/LineKernels.h"
#include "src/kernels/layers/MapKernel.h"
#include "src/operators/Selection.h"

/// The operators whose work depends on the places of elements. None has a cost model.
namespace arm_like {

/// `first` is a pass to run before it, such as the one that fills the table of a scatter.
Selection select_indexed_copy(const IndexedCopy &copy, const std::optional<Mapping> &first = {});
Selection select_scan(const Scan &scan, const DeviceFacts &facts);
/// The values have the source's type, and the indices any integer type that holds them.
Selection select_top_k(const TopK &top, const DeviceFacts &facts);
Selection select_local_response(const LocalResponse &response, const DeviceFacts &facts);

}  // namespace arm_like
