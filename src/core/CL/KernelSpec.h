#pragma once

#include <map>
#include <optional>
#include <unordered_set>
#include <vector>

#include "arm_like/core/CL/CLBuildOptions.h"
#include "src/core/Hash.h"

namespace arm_like {

/// The constants that OpenCL C takes from the host. Each is declared once, in the file that gives it its meaning:
///
///     #pragma parameter int BLOCK, BLOCKS  // What they mean
///
/// The types are `int`, `bool`, `float` and `token`; `xyz`, for the integers NAME_X, NAME_Y and NAME_Z; and `axes`,
/// which adds NAME_C and NAME_N. `optional` may come before the type.
///
/// A program that is built for a range of sizes reads some integers at run time instead; see RunTimeSizes.h. Those that
/// it may are named again, where `xyzn` is `axes` without NAME_C:
///
///     #pragma varying xyzn SRC, DST
///
/// They must stay out of #if lines, static assertions and the sizes of arrays.
class KernelSpec {
public:
    using Names = std::unordered_set<std::string, NameHash, std::equal_to<>>;

    /// Notes a line that declares parameters, and returns the OpenCL C that fails a build without them. That is left to
    /// the driver, since the line may be under an `#if`. Any other line gives nothing.
    std::optional<std::string> declare(const std::string &line);
    /// Throws if an option is not declared, or has another type.
    void check(const CLBuildOptions &options) const;
    /// Nothing without any such line.
    const std::optional<Names> &varying() const { return _varying; }

private:
    std::multimap<std::string, CLBuildOptions::Type, std::less<>> _types;
    std::optional<Names> _varying;
};

}  // namespace arm_like
