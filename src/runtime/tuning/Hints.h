#pragma once

#include <vector>

#include "arm_like/runtime/CL/CLTunerTypes.h"
#include "src/operators/ClOperator.h"

/// The launch hints that the tuner tries, sets and shows.
namespace arm_like {

inline constexpr int max_hinted_size = 65536, max_wbsm = 31;

/// Local sizes worth trying for a launch of these work-items.
std::vector<cl::NDRange> local_sizes_for(const cl::NDRange &items, size_t max_work_group, CLTunerMode mode);
/// Batch size modifiers worth trying besides zero.
std::vector<int> batch_size_modifiers(CLTunerMode mode);

/// A candidate's stored hints under the ids that its kernels have now. An id ends with a hash of the kernel's
/// constants, which another release of the library may spell differently.
TuningHints hints_for(const ClOperator &op, const TuningHints &stored);
/// Sets the kernel's hints if `hints` has any for it, and says whether it had.
bool set_hints(ICLKernel &kernel, const TuningHints &hints);

/// Throws for numbers that no device takes.
void require_valid_hints(const CLTuningParams &params);
/// The three sizes, or zeros where the kernel is left to choose.
std::array<size_t, 3> local_size_of(const CLTuningParams &params);
/// Such as " lws 64x2x1 wbsm -1"; nothing for the defaults.
std::string describe_hints(const CLTuningParams &params);

}  // namespace arm_like
