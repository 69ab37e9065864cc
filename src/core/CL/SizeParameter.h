#pragma once

#include <string>

namespace arm_like {

/// The OpenCL C for the index-th size that a program reads at run time.
std::string run_time_size(size_t index);

/// Gives every function that reads such a size, itself or through macros and other functions, one more parameter in
/// first place: a struct of `count` ints. So a kernel is written once, as if its sizes were constants:
///
///     #define SRC_X run_time_sizes.n0
///     INLINE bool is_in_row(int x) {...}    becomes    INLINE bool is_in_row(RunTimeSizes run_time_sizes, int x) {...}
///     if (is_in_row(x))                                if (is_in_row(run_time_sizes, x))
///
/// A definition must start its line, and a call must spell out the function's name. Otherwise the build fails.
std::string with_size_parameter(const std::string &source, size_t count);

}  // namespace arm_like
